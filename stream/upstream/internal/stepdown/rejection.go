package stepdown

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// A cause is a part of a request that a vendor may have rejected.
type cause uint8

const (
	badFormat cause = iota
	badTools
	badExtras
	unexplained // it may be any of the schemas
)

// Vendors agree on no code for these, and change their wording, so the patterns
// are loose. A dialect adds the names of its own fields.
var (
	formatWords = regexp.MustCompile(`(?i)response.?(format|mime|(json.?)?schema)|output.format|json.(object|mode)|structured.output`)
	toolWords   = regexp.MustCompile(`(?i)schema (for|of) (the )?(function|tool)|(tool|function)'?s? (parameters?|(\w+ )?schema)|(tools|declarations)\W+\d[\w\W]{0,40}?(parameters|strict|schema)|strict (tool|function)`)
	schemaWords = regexp.MustCompile(`(?i)json.schema|(invalid|unsupported|recursive|circular|in) schema|schemas? (is too|conversion|contains?|must)|too many states|grammar|type, propert(y|ies) .* not supported`)

	// otherWords name a cause that is no schema, and noRoute a gateway's lack of a provider for the request.
	otherWords = regexp.MustCompile(`(?i)context|tokens|too (long|large)|api.?key|credit|billing|quota|policy|safety|filter|support tool|(unknown|invalid|no such) model|^[a-z]+[._][\w.]+:`)
	noRoute    = regexp.MustCompile(`(?i)no endpoints found`)
	quotedName = regexp.MustCompile("['\"`]([A-Za-z_$][\\w.\\[\\]]*)['\"`]")

	lacksFormat = regexp.MustCompile(`(?i)` + lackPhrases)
	modelLacks  = regexp.MustCompile(`(?i)^(invalid parameter: |(this |the )?model |'[\w.:/@-]+' |[\w.:/@-]+ )?(` + lackPhrases + `)`)
)

const lackPhrases = `'\w+.format' of type '\w+' is not supported with|does not support (output|response).format|this response.format type is unavailable`

// causesOf returns the parts of a request that e may be about, the likeliest
// first. The place that a message names comes before any text that it quotes.
func (s *Stepper) causesOf(e *dialect.Error) (causes []cause) {
	rejected := e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity ||
		e.Status == http.StatusNotFound && noRoute.MatchString(e.Message)
	if e.Invalid != nil || !rejected && e.Status != 0 && e.Status != http.StatusInternalServerError && e.Status != http.StatusNotImplemented {
		return nil
	}
	d := s.dialect
	text := e.Labels + " " + e.Message
	first := len(text)
	for c, patterns := range [][]*regexp.Regexp{badFormat: {formatWords, d.FormatField}, badTools: {toolWords, d.ToolField}, badExtras: {d.Extras}} {
		for _, words := range patterns {
			if words == nil {
				continue
			}
			if at := words.FindStringIndex(text); at != nil && at[0] < first {
				causes, first = []cause{cause(c)}, at[0]
			}
		}
	}
	switch {
	case causes != nil:
	case schemaWords.MatchString(text):
		return []cause{badFormat, badTools}
	case rejected && !s.explained(e):
		return []cause{unexplained}
	}
	return causes
}

// explained reports whether e blames something other than a schema: in so many words,
// or by quoting a name that no schema holds.
func (s *Stepper) explained(e *dialect.Error) bool {
	prose, _, _ := strings.Cut(e.Message, "{") // the names in quoted JSON are an error's own
	schemas := s.schemas()
	return e.Param != "" || otherWords.MatchString(e.Message) || otherWords.MatchString(e.Code) ||
		slices.ContainsFunc(quotedName.FindAllStringSubmatch(prose, -1), func(name []string) bool {
			return !strings.Contains(schemas, `"`+name[1]+`"`)
		})
}

// saysModelLacksFormat reports whether e is about the model and not about this
// request. Vendors quote requests in their errors, so the words must open the
// message, and must not be the caller's.
func saysModelLacksFormat(e *dialect.Error, request []byte) bool {
	return modelLacks.MatchString(e.Message) && !lacksFormat.Match(request)
}
