package upstream

import (
	"net/http"
	"regexp"
)

// A cause is a part of a request that a vendor may have rejected.
type cause uint8

const (
	badFormat cause = iota
	badTools
	badUsage
)

const usageOption = "stream_options"

// Vendors agree on no code for these, and change their wording, so the patterns
// are loose. They must still name a schema: most 400s have other causes.
var (
	usageWords  = regexp.MustCompile(`(?i)stream_?options|include_?usage`)
	formatWords = regexp.MustCompile(`(?i)response.?(format|mime|(json.?)?schema)|text\.format|output.(config.)?format|output_config\W+extra|json.(object|mode)|structured.output`)
	toolWords   = regexp.MustCompile(`(?i)schema (for|of) (the )?(function|tool)|input_schema|eager_input|(tool|function)'?s? (parameters?|(\w+ )?schema)|(tools|function_?declarations)\W+\d[\w\W]{0,40}?(parameters|strict)|strict (tool|function)`)
	schemaWords = regexp.MustCompile(`(?i)json.schema|(invalid|unsupported|recursive|circular|in) schema|schemas? (is too|conversion|contains?|must)|too many states|grammar|type, propert(y|ies) .* not supported`)

	lacksFormat = regexp.MustCompile(`(?i)` + lackPhrases)
	modelLacks  = regexp.MustCompile(`(?i)^(invalid parameter: |(this |the )?model |'[\w.:/@-]+' |[\w.:/@-]+ )?(` + lackPhrases + `)`)
)

const lackPhrases = `'(response_format|text\.format)' of type '\w+' is not supported with|` +
	`does not support (output|response)[ _]format|this response_format type is unavailable`

// causesOf returns the parts of a request that e may be about, the likeliest
// first. The place that a message names comes before any text that it quotes.
func causesOf(e *Error) []cause {
	switch e.Status {
	case 0, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented:
	default:
		return nil
	}
	text := e.labels + " " + e.Message
	var causes []cause
	first := len(text)
	for c, words := range []*regexp.Regexp{badFormat: formatWords, badTools: toolWords, badUsage: usageWords} {
		if at := words.FindStringIndex(text); at != nil && at[0] < first {
			causes, first = []cause{cause(c)}, at[0]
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
func saysModelLacksFormat(e *Error, request []byte) bool {
	return modelLacks.MatchString(e.Message) && !lacksFormat.Match(request)
}
