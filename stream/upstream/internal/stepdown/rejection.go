package stepdown

import (
	"net/http"
	"regexp"

	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect"
)

// A cause is a part of a request that a vendor may have rejected.
type cause uint8

const (
	badFormat cause = iota
	badTools
	badExtras
)

// Vendors agree on no code for these, and change their wording, so the patterns
// are loose. A dialect adds the names of its own fields.
var (
	formatWords = regexp.MustCompile(`(?i)response.?(format|mime|(json.?)?schema)|output.format|json.(object|mode)|structured.output`)
	toolWords   = regexp.MustCompile(`(?i)schema (for|of) (the )?(function|tool)|(tool|function)'?s? (parameters?|(\w+ )?schema)|(tools|declarations)\W+\d[\w\W]{0,40}?(parameters|strict|schema)|strict (tool|function)`)
	schemaWords = regexp.MustCompile(`(?i)json.schema|(invalid|unsupported|recursive|circular|in) schema|schemas? (is too|conversion|contains?|must)|too many states|grammar|type, propert(y|ies) .* not supported`)

	lacksFormat = regexp.MustCompile(`(?i)` + lackPhrases)
	modelLacks  = regexp.MustCompile(`(?i)^(invalid parameter: |(this |the )?model |'[\w.:/@-]+' |[\w.:/@-]+ )?(` + lackPhrases + `)`)
)

const lackPhrases = `'\w+.format' of type '\w+' is not supported with|does not support (output|response).format|this response.format type is unavailable`

// causesOf returns the parts of a request that e may be about, the likeliest
// first. The place that a message names comes before any text that it quotes.
func causesOf(d *dialect.Dialect, e *dialect.Error) (causes []cause) {
	switch e.Status {
	case 0, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented:
	default:
		return nil
	}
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
	if causes == nil && schemaWords.MatchString(text) {
		return []cause{badFormat, badTools}
	}
	return causes
}

// saysModelLacksFormat reports whether e is about the model and not about this
// request. Vendors quote requests in their errors, so the words must open the
// message, and must not be the caller's.
func saysModelLacksFormat(e *dialect.Error, request []byte) bool {
	return modelLacks.MatchString(e.Message) && !lacksFormat.Match(request)
}
