package stream

import (
	"fmt"
	"strings"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// All that is said to the model. Each conversation ends with a user turn, since
// some models refuse to go on from their own.

// maxListed is how many problems a request for a new answer lists.
const maxListed = 20

// feedbackOn returns the turns that ask for a new answer, or nil if the model was
// not at fault.
func (g *generation) feedbackOn(o outcome) []upstream.Message {
	if o.reply.Role == "" {
		return nil
	}
	turns := []upstream.Message{o.reply}
	if g.tools == nil {
		turns[0].Calls = nil
	}
	for _, call := range turns[0].Calls {
		turns = append(turns, upstream.Message{Role: "tool", CallID: call.ID, Text: "Not run. See the next message."})
	}
	request := "Answer again with the complete, corrected JSON and nothing else. Keep everything that was right."
	if g.tools != nil {
		request = "A path starts with the position of a text or tool call in your answer, from 0. " +
			"No tool was run. Answer again in full, with every call, corrected."
	}
	text := "Your answer has errors:\n" + list(o.problems, maxListed) + request
	return append(turns, upstream.Message{Role: "user", Text: text})
}

// patchRequest returns the request for a patch to o.value.
func (g *generation) patchRequest(o outcome) upstream.Request {
	text := "Your answer has errors:\n" + list(o.problems, maxProblems)
	if g.tools == nil && len(g.question.Schema) > 0 { // this request's own schema takes its place
		text += "It must fit this JSON Schema:\n" + string(g.question.Schema) + "\n"
	}
	text += `Do not repeat the answer. Reply only with a JSON Patch that corrects these errors, in this form:
{"patch":[{"op":"replace","path":"/path/from/the/error","value":"the corrected value"}]}
Use "add" for what is missing and "remove" for a property that is not allowed. Change nothing else, and drop no list item.`

	r := g.question
	r.Schema, r.NoTools = []byte(patchSchema), true
	r.Messages = append(r.Messages[:len(r.Messages):len(r.Messages)],
		upstream.Message{Role: "assistant", Text: string(o.value)}, upstream.Message{Role: "user", Text: text})
	return r
}

const patchSchema = `{"type":"object","properties":{"patch":{"type":"array","items":{"type":"object",` +
	`"properties":{"op":{"type":"string","enum":["add","replace","remove"]},"path":{"type":"string"},"value":{}},` +
	`"required":["op","path"],"additionalProperties":false}}},"required":["patch"],"additionalProperties":false}`

func list(problems []schema.Problem, most int) string {
	var b strings.Builder
	for _, problem := range problems[:min(len(problems), most)] {
		fmt.Fprintf(&b, "- %s\n", describe(problem))
	}
	if len(problems) > most {
		fmt.Fprintf(&b, "- and %d more\n", len(problems)-most)
	}
	return b.String()
}

func describe(p schema.Problem) string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}
