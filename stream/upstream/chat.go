package upstream

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// chat is the dialect of Chat Completions.
type chat struct{ bearer }

func (chat) traits() traits { return traits{path: "/chat/completions", jsonMode: true} }

func (chat) check(body *ordered.Value, more bool) error { return checkTurns(body, "messages", more) }

func (chat) addTurns(body *ordered.Value, messages []Message) {
	for _, m := range messages {
		turn := object("role", m.Role, "content", m.Text, "tool_call_id", optional(m.CallID))
		var saved echo
		if m.echo != nil {
			saved = *m.echo
		}
		for _, c := range m.Calls {
			push(turn, "tool_calls", object("id", c.ID, "type", "function",
				"function", object("name", c.Name, "arguments", c.Arguments), "extra_content", saved.extras[c.ID]))
		}
		if len(m.Calls) > 0 && m.Text == "" {
			turn.Set("content", &ordered.Value{})
		}
		turn = merged(turn, saved.fields)
		if len(m.Calls) == 0 && !given(body.Get("tools")) {
			// DeepSeek needs its reasoning around tools. Elsewhere some models refuse it.
			turn.Delete("reasoning_content")
		}
		push(body, "messages", turn)
	}
}

// addSystem extends the first message if it can: many chat templates allow only
// one system message.
func (chat) addSystem(body *ordered.Value, text string) {
	turns := body.Get("messages")
	if role := str(turns, "0", "role"); role != "system" && role != "developer" {
		turns.Items = slices.Insert(turns.Items, 0, object("role", "system"))
	}
	first := turns.Items[0]
	first.Set("content", paragraph(first.Get("content"), text))
}

func (chat) complete(body *ordered.Value) {
	putIn(body, "stream_options", "include_usage", boolean(true))
}

func (chat) format(body *ordered.Value) *ordered.Value {
	format := body.Get("response_format")
	if !given(format) {
		return nil
	}
	return without(merged(format.Get("json_schema"), format), "json_schema")
}

func (chat) setFormat(body, format *ordered.Value) {
	if format.Get("schema") != nil {
		format = object("type", "json_schema", "json_schema", merged(object("name", "answer"), without(format, "type")))
	}
	put(body, "response_format", format)
}

func (chat) function(tool *ordered.Value) (*ordered.Value, string) {
	if fields := tool.Get("function"); is(fields, ordered.Object) {
		return fields, "parameters"
	}
	return nil, ""
}

func (chat) newTool(name string, description, schema *ordered.Value) *ordered.Value {
	return object("type", "function", "function", object("name", name, "description", description, "parameters", schema))
}

func (chat) newReader(a *answer) reader { return &chatReader{answer: a} }
