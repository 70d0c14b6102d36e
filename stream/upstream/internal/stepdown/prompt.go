package stepdown

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// askForJSON returns the words that stand in for a response format. The schema may be nil.
func askForJSON(schema *ordered.Value, description string, hasTools bool) string {
	var sentences string
	answer := "JSON only."
	switch {
	case schema == nil:
	case isWord(schema):
		var words []string // with commas between them, a small model writes them all
		for _, value := range valuesOf(schema) {
			words = append(words, string(value.JSON()))
		}
		sentences, answer = schema.Str("description"), "one word: "+strings.Join(words, " or ")
	default:
		answer, sentences = notation(schema, "the answer")
		answer = "JSON only, in this form:\n" + answer
	}
	lead := "Answer with "
	if hasTools {
		lead = "Call tools as you need to. When you answer, do so with "
	}
	return strings.TrimSpace(strings.TrimSpace(description+"\n"+sentences) + "\n" + lead + answer)
}

func askForArguments(schema *ordered.Value) string {
	form, sentences := notation(schema, "the arguments")
	return strings.TrimSpace(sentences + "\nThe arguments have this form:\n" + form)
}

// isWord reports whether a schema is for one of several single words.
func isWord(schema *ordered.Value) bool { return isChoice(schema) && allWords(valuesOf(schema)) }

var scalarTypes = []string{"string", "integer", "number", "boolean"}

// isScalar reports whether a schema is for a choice, a string, a number or a boolean.
func isScalar(schema *ordered.Value) bool {
	typed := func(name string) bool { return outline.HasType(schema, name) }
	return schema.Get("enum") != nil || slices.ContainsFunc(scalarTypes, typed)
}

// needsObject reports whether a small model gives a schema's values better inside an object.
func needsObject(schema *ordered.Value) bool {
	return isScalar(schema) && !isWord(schema) || isScalar(schema.Get("items"))
}
