package upstream

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// A Message is one turn of a conversation. All of it survives encoding/json.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Files  []File `json:",omitempty"` // what a user attached, a tool returned or an assistant made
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
	}
	return nil
}

// turns returns messages as every vendor accepts them: no turn is empty, and every
// call has a legal name, an object for arguments and a result.
func turns(messages []Message, tools []Tool, d *dialect.Dialect) []dialect.Turn {
	h := history{dialect: d}
	for i, m := range messages {
		switch m.Role {
		case "tool":
			h.addResult(m)
		case "user":
			h.endRound(m)
		default:
			h.endRound(Message{})
			m = sendable(m, tools, i == len(messages)-1)
			h.turns, h.unanswered = append(h.turns, restore(m, d)), m.Calls
			h.carry(m.Files, "the assistant's last turn")
		}
	}
	if n := len(messages); n > 0 && messages[n-1].Role == "tool" || h.carried.Files != nil {
		h.endRound(Message{})
	}
	return h.turns
}

// A history is the turns so far, and what the last of them leave to be sent.
type history struct {
	dialect    *dialect.Dialect
	turns      []dialect.Turn
	unanswered []Call

	// Files that their own turn cannot hold go in the user's next, with a note of whose they are.
	carried Message
}

func (h *history) addResult(m Message) {
	if len(h.turns) == 0 || h.turns[len(h.turns)-1].Role != "tool" {
		h.turns = append(h.turns, dialect.Turn{Role: "tool"})
	}
	result := dialect.Part{Kind: dialect.Result, ID: m.CallID, Text: m.Text}
	if i := slices.IndexFunc(h.unanswered, func(c Call) bool { return c.ID == m.CallID }); i >= 0 {
		result.Name = h.unanswered[i].Name
		h.unanswered = slices.Delete(h.unanswered, i, i+1)
	}
	if h.dialect.ResultFiles {
		result.Files = fileParts(m.Files)
	} else if len(m.Files) > 0 {
		result.Text = dialect.Paragraph(m.Text, "(The files of this result are in the next message.)")
		h.carry(m.Files, "the result of the call "+strings.TrimSpace(result.Name+" "+result.ID))
	}
	last := &h.turns[len(h.turns)-1]
	last.Parts = append(last.Parts, result)
}

func (h *history) carry(files []File, source string) {
	for _, f := range files {
		h.carried.Files = append(h.carried.Files, f)
		h.carried.Text += fmt.Sprintf("File %d is not the user's: it is from %s.\n", len(h.carried.Files), source)
	}
}

// endRound answers the calls that have no result, and adds the user's turn, if
// there is a message or a file for it.
func (h *history) endRound(user Message) {
	for len(h.unanswered) > 0 {
		h.addResult(Message{CallID: h.unanswered[0].ID, Text: "The call was not run."})
	}
	if user.Role == "" && h.carried.Files == nil {
		return
	}
	// Files go first, which is how vendors advise that they be shown.
	parts := fileParts(slices.Concat(h.carried.Files, user.Files))
	if text := dialect.Paragraph(strings.TrimSpace(h.carried.Text), user.Text); text != "" || parts == nil {
		parts = append(parts, dialect.Part{Kind: dialect.Text, Text: text})
	}
	h.turns, h.carried = append(h.turns, dialect.Turn{Role: "user", Parts: parts}), Message{}
}

func fileParts(files []File) (parts []dialect.Part) {
	for _, f := range files {
		parts = append(parts, dialect.Part{Kind: dialect.File, Name: f.Name, MediaType: f.MediaType, Text: base64.StdEncoding.EncodeToString(f.Data)})
	}
	return parts
}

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
			c.Name = cmp.Or(dialect.LegalName(c.Name), "unnamed")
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
