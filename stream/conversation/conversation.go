// Package conversation lets a client that is not trusted keep a conversation. The server
// sends it each of the assistant's turns as JSON, and the client posts them all back,
// with its own turns and the results of tools between them:
//
//	{"role": "user", "content": "Is it raining in Oslo?"}
//	{"role": "assistant", "content": "", "state": "sp1.…", "tool_calls": [
//		{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\":\"Oslo\"}"}}]}
//	{"role": "tool", "tool_call_id": "c1", "content": "Rain."}
//
// The state is what the vendor needs to see again, such as reasoning and its signature.
// It is encrypted, so the client can neither read nor forge it.
package conversation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Write returns a result as the assistant's turn. All that a client can read in it is
// taken from the result's value, since the model's own text may hold its reasoning.
func Write(result *stream.Result, key Key) json.RawMessage {
	content, calls := string(result.Value), ordered.NewArray()
	if result.Parts {
		var text strings.Builder
		for _, part := range ordered.Trusted(result.Value).Items {
			switch part.Str("type") {
			case "text":
				text.WriteString(part.Str("text"))
			case "json":
				text.Write(part.Get("value").JSON())
			case "tool_call":
				function := ordered.NewObject("name", part.Str("name"), "arguments", string(part.Get("arguments").JSON()))
				calls.Items = append(calls.Items, ordered.NewObject("id", part.Str("id"), "type", "function", "function", function))
			}
		}
		content = text.String()
	}
	state := ordered.Optional(key.seal(result.Message.State))
	return ordered.NewObject("role", "assistant", "content", content, "tool_calls", calls.OrNil(), "state", state).JSON()
}

// Read reads a list of messages, in the form above or in AG-UI's. It leaves out other
// roles, so a client cannot add to the system prompt; and calls and their results, unless
// the model has tools. An error's text is meant for the client.
func Read(messages json.RawMessage, key Key, tools bool) ([]upstream.Message, error) {
	list, err := payload.Parse(messages)
	if err != nil || !list.Is(ordered.Array) {
		return nil, errors.New(`"messages" must be a list of {"role", "content"}`)
	}
	r := reader{key: key, tools: tools}
	for i, message := range list.Items {
		if err := r.add(message); err != nil {
			return nil, fmt.Errorf(`"messages.%d" %w`, i, err)
		}
	}
	switch {
	case len(r.turns) == 0:
		return nil, errors.New(`"messages" must be a list with text from the user`)
	case len(r.waiting) > 0:
		id := slices.Min(slices.Collect(maps.Keys(r.waiting)))
		return nil, fmt.Errorf(`"messages" ends without the result of a call: add {"role": "tool", "tool_call_id": %.100q, "content"}`, id)
	}
	return r.turns, nil
}

// StateBytes returns how many bytes of a list of messages are states that key encrypted, so
// that a server need not count them against its client. A state that is repeated counts once.
func StateBytes(messages json.RawMessage, key Key) (size int) {
	list, _ := payload.Parse(messages) // what is not JSON has none
	seen := map[string]bool{}
	for _, message := range list.List() {
		text := stateOf(message)
		if state, _ := key.open(text); state != nil && !seen[string(state)] {
			size, seen[string(state)] = size+len(text), true
		}
	}
	return size
}

func stateOf(message *ordered.Value) string {
	return cmp.Or(message.Str("state"), message.Str("encryptedValue"))
}

type reader struct {
	key     Key
	tools   bool
	turns   []upstream.Message
	waiting map[string]bool // the ids of the last turn's calls that have no result yet
}

func (r *reader) add(message *ordered.Value) error {
	switch role := message.Str("role"); {
	case role == "":
		return errors.New(`must be {"role", "content"}`)
	case role == "user" || role == "assistant":
		return r.addTurn(role, message)
	case role == "tool" && r.tools:
		return r.addResult(message)
	}
	return nil
}

func (r *reader) addTurn(role string, message *ordered.Value) (err error) {
	content := message.Get("content")
	text, ok := textOf(content)
	if !ok && (content.Given() || role == "user") {
		return errors.New("must have text as its content")
	}
	turn := upstream.Message{Role: role, Text: text}
	if role == "assistant" {
		if turn.State, err = r.key.open(stateOf(message)); err == nil && r.tools {
			turn.Calls, err = callsOf(cmp.Or(message.Get("tool_calls"), message.Get("toolCalls")))
		}
	}
	if err != nil || turn.Text == "" && turn.Calls == nil {
		return err
	}
	r.turns, r.waiting = append(r.turns, turn), map[string]bool{}
	for _, call := range turn.Calls {
		r.waiting[call.ID] = true
	}
	if len(r.waiting) < len(turn.Calls) {
		return errors.New("has two calls with one id")
	}
	return nil
}

func (r *reader) addResult(message *ordered.Value) error {
	id := cmp.Or(message.Str("tool_call_id"), message.Str("toolCallId"))
	if !r.waiting[id] {
		return fmt.Errorf("has the tool_call_id %.100q, but the assistant's turn before it has no such call that awaits a result", id)
	}
	content := message.Get("content")
	if content == nil {
		return errors.New("must have the tool's result as its content")
	}
	text, ok := textOf(content)
	if !ok || slices.ContainsFunc(content.List(), holdsData) {
		text = string(content.JSON())
	}
	if failure := message.Str("error"); text == "" {
		text = failure
	} else if failure != "" {
		text += "\nError: " + failure
	}
	delete(r.waiting, id)
	r.turns = append(r.turns, upstream.Message{Role: "tool", CallID: id, Text: text})
	return nil
}

// holdsData reports whether an element of a tool's result has more than a text part does.
// It is then a row that happens to have a member named text.
func holdsData(part *ordered.Value) bool {
	return slices.ContainsFunc(part.Keys, func(key string) bool { return key != "type" && key != "text" })
}

var errCalls = errors.New(`must have its calls as a list of {"id", "function": {"name", "arguments"}}`)

func callsOf(list *ordered.Value) (calls []upstream.Call, err error) {
	if list.Given() && !list.Is(ordered.Array) {
		return nil, errCalls
	}
	for _, item := range list.List() {
		function := cmp.Or(item.Get("function"), item) // or a part of the value, as it is
		call := upstream.Call{ID: item.Str("id"), Name: function.Str("name"), Arguments: function.Str("arguments")}
		if arguments := function.Get("arguments"); arguments.Given() && !arguments.Is(ordered.String) {
			call.Arguments = string(arguments.JSON())
		}
		if call.ID == "" || call.Name == "" {
			return nil, errCalls
		}
		calls = append(calls, call)
	}
	return calls, nil
}

var textTypes = []string{"text", "input_text", "output_text"}

// textOf reads a string, or a list of text parts.
func textOf(content *ordered.Value) (text string, ok bool) {
	if !content.Is(ordered.Array) {
		return content.Str(), content.Is(ordered.String)
	}
	var parts []string
	for _, part := range content.Items {
		if !part.Get("text").Is(ordered.String) || len(part.Keys) > 1 && !slices.Contains(textTypes, part.Str("type")) {
			return "", false
		}
		parts = append(parts, part.Str("text"))
	}
	return strings.Join(parts, "\n"), parts != nil
}
