package stream

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
)

// A model may be repeating a call that it has read, as in a fetched page. Such a call stays text.

// perWordByte is the memory that [textCall.quotes] takes for each byte of a call.
const perWordByte = 16

var word = regexp.MustCompile(`[A-Za-z\d]+`)

// quotable returns the texts of the request that a user or a tool wrote.
func (c *rules) quotable() (texts []string) {
	if body, err := payload.Parse(bytes.TrimPrefix(c.question.Body, []byte("\uFEFF"))); err == nil {
		texts = leaves(body)
	}
	for _, m := range c.question.Messages {
		if m.Role != "assistant" {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// quotes reports whether the call stands in one of the texts, however it is spelt there:
// whether one has the tool's name, every word of the arguments, and a word such as "arguments".
func (call textCall) quotes(texts []string) bool {
	words := word.FindAllString(strings.Join(leaves(call.arguments), " "), -1)
	return slices.ContainsFunc(texts, func(text string) bool {
		has := func(s string) bool { return strings.Contains(text, s) }
		return has(call.name) && (has("arguments") || has("parameter") || has("tool_call")) && !slices.ContainsFunc(words, func(w string) bool { return !has(w) })
	})
}

// leaves returns the scalars in v as text, but for those in the model's own turns and the
// system prompt. A result that a tool gave as an object counts as one text too.
func leaves(v *ordered.Value) (texts []string) {
	if slices.Contains([]string{"assistant", "model", "system", "developer"}, v.Str("role")) {
		return nil
	}
	if v.Kind < ordered.Array {
		return []string{v.Text}
	}
	if v.Get("role") != nil {
		texts = []string{string(v.JSON())}
	}
	for _, item := range v.Items {
		texts = append(texts, leaves(item)...)
	}
	return texts
}
