package upstream

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// sendable returns messages as every vendor accepts them: no turn is empty,
// every call has a legal name, an object for arguments and a result.
func sendable(messages []Message, tools []Tool) ([]Message, error) {
	var out []Message
	var unanswered []Call
	for _, m := range messages {
		if m.Role != "tool" {
			for _, c := range unanswered {
				out = append(out, Message{Role: "tool", CallID: c.ID, Text: "The call was not run."})
			}
			unanswered = nil
		}
		switch m.Role {
		case "tool":
			unanswered = slices.DeleteFunc(unanswered, func(c Call) bool { return c.ID == m.CallID })
		case "assistant":
			m = sendableAnswer(m, tools)
			unanswered = slices.Clone(m.Calls)
		case "user":
		default:
			return nil, fmt.Errorf("a message has the role %q: use user, assistant or tool", m.Role)
		}
		out = append(out, m)
	}
	return out, nil
}

var illegalInName = regexp.MustCompile(`[^\w-]`)

func sendableAnswer(m Message, tools []Tool) Message {
	if blank(m.Text) {
		m.Text = ""
		if len(m.Calls) == 0 {
			m.Text = "(no answer)"
		}
	}
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		c := &m.Calls[i]
		if !slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == c.Name }) {
			c.Name = cmp.Or(illegalInName.ReplaceAllString(c.Name, "_"), "unnamed")
			c.Name = c.Name[:min(len(c.Name), 64)]
		}
		if blank(c.Arguments) {
			c.Arguments = "{}"
		} else if v, _ := ordered.Parse([]byte(c.Arguments)); !is(v, ordered.Object) {
			c.Arguments = string(object("invalid_arguments", c.Arguments).JSON())
		}
	}
	return m
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
