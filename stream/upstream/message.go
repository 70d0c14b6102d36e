package upstream

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// A Message is one turn of a conversation. All of it survives encoding/json.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Files  []File `json:",omitempty"` // what a user attached
	Calls  []Call // the tools that an assistant called
	CallID string // the call whose result a tool message holds

	// State is what the vendor that wrote this turn needs to see again, such as
	// signatures and reasoning. Another dialect ignores it.
	State json.RawMessage `json:",omitempty"`
}

// A File is an image or a document.
type File struct {
	Name      string // optional
	MediaType string // such as "image/png" or "application/pdf"
	Data      []byte
}

// A Call is a model's use of a tool.
type Call struct {
	ID, Name  string
	Arguments string // as the model wrote them; empty means {}
}

func callsOf(turn dialect.Turn) (calls []Call) {
	for _, p := range turn.Parts {
		if p.Kind == dialect.Call {
			calls = append(calls, Call{p.ID, p.Name, p.Text})
		}
	}
	return calls
}

func checkMessages(messages []Message) error {
	for _, m := range messages {
		if m.Role != "user" && m.Role != "assistant" && m.Role != "tool" {
			return fmt.Errorf("a message has the role %q: use user, assistant or tool", m.Role)
		}
		if len(m.Files) > 0 && m.Role != "user" {
			return fmt.Errorf("a message of the role %s has files; only a user's may", m.Role)
		}
	}
	return nil
}

// turns returns messages as every vendor accepts them: no turn is empty, and every
// call has a legal name, an object for arguments and a result.
func turns(messages []Message, tools []Tool, d *dialect.Dialect) (out []dialect.Turn) {
	var unanswered []Call
	answer := func(id, text string) {
		if len(out) == 0 || out[len(out)-1].Role != "tool" {
			out = append(out, dialect.Turn{Role: "tool"})
		}
		result := dialect.Part{Kind: dialect.Result, ID: id, Text: text}
		if i := slices.IndexFunc(unanswered, func(c Call) bool { return c.ID == id }); i >= 0 {
			result.Name = unanswered[i].Name
			unanswered = slices.Delete(unanswered, i, i+1)
		}
		out[len(out)-1].Parts = append(out[len(out)-1].Parts, result)
	}
	for i, m := range messages {
		if m.Role == "tool" {
			answer(m.CallID, m.Text)
			continue
		}
		for len(unanswered) > 0 {
			answer(unanswered[0].ID, "The call was not run.")
		}
		if m.Role == "user" {
			out = append(out, userTurn(m))
		} else {
			m = sendable(m, tools, i == len(messages)-1)
			out, unanswered = append(out, restore(m, d)), m.Calls
		}
	}
	return out
}

// userTurn puts files first, which is how vendors advise that they be shown.
func userTurn(m Message) dialect.Turn {
	turn := dialect.Turn{Role: m.Role}
	for _, f := range m.Files {
		turn.Parts = append(turn.Parts, dialect.Part{Kind: dialect.File, Name: f.Name, MediaType: f.MediaType, Text: base64.StdEncoding.EncodeToString(f.Data)})
	}
	if m.Text != "" || turn.Parts == nil {
		turn.Parts = append(turn.Parts, dialect.Part{Kind: dialect.Text, Text: m.Text})
	}
	return turn
}

var illegalInName = regexp.MustCompile(`[^\w-]`)

// sendable mends an assistant's turn. The last of a conversation may be one that was
// paused before it had any text.
func sendable(m Message, tools []Tool, last bool) Message {
	if blank(m.Text) {
		m.Text = ""
		if len(m.Calls) == 0 && (!last || m.State == nil) {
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
		} else if v, _ := ordered.Parse([]byte(c.Arguments)); !v.Is(ordered.Object) {
			c.Arguments = string(ordered.NewObject("invalid_arguments", c.Arguments).JSON())
		}
	}
	return m
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
