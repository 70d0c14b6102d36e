package stream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// The request for a new answer. Each conversation ends with a user turn, since
// some models refuse to go on from their own.

// maxListed is how many problems a request for a new answer lists.
const maxListed = 20

// askAgain prepares the request for a new answer after o. If the model was not at
// fault, the last request stands.
func (g *generation) askAgain(o *outcome) {
	if o.reply.Role == "" {
		return
	}
	g.request = g.question
	g.request.Model, g.request.Describe = cmp.Or(g.RepairModel, g.question.Model), true
	g.request.Aside = true
	if g.repeats(o) {
		// Small models copy an answer that they are shown, whatever is said of it.
		g.request.System = strings.TrimSpace(g.question.System + "\n\nAn earlier answer was rejected. Avoid its errors:\n" +
			list(o.problems, maxListed) + wrapperNote(o))
		return
	}
	g.request.Messages = slices.Concat(g.question.Messages, g.feedbackOn(o))
}

// feedbackOn returns the turns that show the model its answer and the errors.
func (g *generation) feedbackOn(o *outcome) []upstream.Message {
	answer := o.reply // package upstream answers each of its calls as not run
	if g.tools == nil {
		answer.Calls = nil
	}
	request := "Answer again with the complete, corrected JSON and nothing else. Keep everything that was right."
	if g.tools != nil && g.question.NoCalls {
		request = "No tool was run. Answer again in full, and call no tool."
	} else if g.tools != nil {
		request = "A path starts with the position of a text or tool call in your answer, from 0. " +
			"No tool was run. Answer again in full, with every call, corrected."
	}
	text := "Your answer has errors:\n" + list(o.problems, maxListed) + wrapperNote(o) + request
	return []upstream.Message{answer, {Role: "user", Text: text}}
}

func wrapperNote(o *outcome) string {
	if !o.wrapped {
		return ""
	}
	return `The answer goes in {"value": ...}, and these errors are about what is inside it.` + "\n"
}

func list(problems []schema.Problem, most int) string {
	var b strings.Builder
	for _, problem := range problems[:min(len(problems), most)] {
		fmt.Fprintf(&b, "- %s\n", problem)
	}
	if len(problems) > most {
		fmt.Fprintf(&b, "- and %d more\n", len(problems)-most)
	}
	return b.String()
}
