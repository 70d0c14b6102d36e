package upstream

import (
	"bytes"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// responses is the dialect of OpenAI's Responses API.
type responses struct{ bearer }

func (responses) traits() traits { return traits{path: "/responses", jsonMode: true} }

func (responses) check(body *ordered.Value, more bool) error {
	if is(body.Get("input"), ordered.String) {
		return nil
	}
	stored := given(body.Get("prompt")) || given(body.Get("previous_response_id")) || given(body.Get("conversation"))
	return checkTurns(body, "input", more || stored)
}

// inputItems returns the input as a list, which it need not be.
func inputItems(body *ordered.Value) []*ordered.Value {
	input := body.Get("input")
	if is(input, ordered.String) {
		return []*ordered.Value{object("role", "user", "content", input)}
	}
	return elements(input)
}

func (responses) addTurns(body *ordered.Value, messages []Message) {
	if len(messages) == 0 {
		return
	}
	items := inputItems(body)
	for _, m := range messages {
		switch m.Role {
		case "tool":
			items = append(items, object("type", "function_call_output", "call_id", m.CallID, "output", m.Text))
		case "assistant":
			items = append(items, outputItems(m)...)
		default:
			items = append(items, object("role", m.Role, "content", m.Text))
		}
	}
	body.Set("input", array(items...))
}

// outputItems returns an assistant's turn. OpenAI ties reasoning to the item after
// it by their IDs, and refuses either alone; so they go all or none. Reasoning
// that is written out, as DeepSeek's is, stands by itself.
func outputItems(m Message) []*ordered.Value {
	blocks, intact := arrange(m, Responses)
	intact = intact && m.echo.reusable
	var items []*ordered.Value
	for _, b := range blocks {
		var item *ordered.Value
		switch {
		case b.kind == callBlock:
			item = merged(b.fields, object("type", "function_call", "call_id", b.call.ID, "name", b.call.Name, "arguments", b.call.Arguments))
			if item.Delete("status"); !intact {
				item.Delete("id")
			}
		case b.kind == textBlock && intact:
			content := array(object("type", "output_text", "text", b.text, "annotations", array()))
			item = merged(b.fields, object("role", "assistant", "status", "completed", "content", content))
		case b.kind == textBlock:
			item = object("role", "assistant", "content", b.text, "phase", optional(str(b.fields, "phase")))
		case intact || b.isReasoning() && len(elements(b.fields.Get("content"))) > 0:
			item = b.fields
		default:
			continue
		}
		items = append(items, item)
	}
	return items
}

func (responses) addSystem(body *ordered.Value, text string) {
	body.Set("instructions", paragraph(body.Get("instructions"), text))
}

// complete mentions JSON in the input, as JSON mode demands: instructions do not count.
func (d responses) complete(body *ordered.Value) {
	if str(d.format(body), "type") == "json_object" && !bytes.Contains(bytes.ToLower(raw(body.Get("input"))), []byte("json")) {
		body.Set("input", array(slices.Insert(inputItems(body), 0, object("role", "system", "content", "Answer in JSON."))...))
	}
}

func (responses) format(body *ordered.Value) *ordered.Value { return body.At("text", "format") }

func (responses) setFormat(body, format *ordered.Value) { putIn(body, "text", "format", format) }

func (responses) function(tool *ordered.Value) (*ordered.Value, string) {
	if str(tool, "type") != "function" {
		return nil, ""
	}
	return tool, "parameters"
}

// newTool says that the tool is not strict, because here that is not the default.
func (responses) newTool(name string, description, schema *ordered.Value) *ordered.Value {
	return object("type", "function", "name", name, "description", description, "parameters", schema, "strict", false)
}

func (responses) newReader(a *answer) reader {
	return &responsesReader{answer: a, items: map[int]*outputItem{}}
}
