// Package chat is OpenAI's Chat Completions API, which most vendors and engines speak.
package chat

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// Dialect is Chat Completions.
var Dialect = dialect.Dialect{
	Name: "chat", Path: "/chat/completions", Authorize: dialect.Bearer,
	Decode: decode, Unforce: unforce, Encode: encode, Continues: unfinished,
	NewReader: newReader, Padding: []string{"obfuscation", "p"}, // OpenAI's and Mistral's
	NewRewriter: newRewriter, Failure: failure,
	JSONMode: true, Extras: regexp.MustCompile(`(?i)stream_?options|include_?usage`),
}

// unfinished reports whether text is the start of a JSON value. Engines go on from
// such a turn, though the API has no word for it.
func unfinished(text string) bool {
	_, err := partialjson.Repair([]byte(text))
	return errors.Is(err, partialjson.ErrTruncated)
}

func decode(body *ordered.Value) (dialect.Request, error) {
	r := dialect.Request{Body: body, Model: body.Str("model")}
	if n := body.Get("n"); n.Given() {
		if count, _ := strconv.ParseFloat(n.Text, 64); count != 1 {
			return r, errors.New("n must be 1: a stream carries one answer")
		}
	}
	if body.Get("functions").Given() {
		return r, errors.New("functions is not supported: use tools")
	}
	format := body.Get("response_format")
	r.Format = dialect.DecodeFormat(ordered.Merge(format.Get("json_schema"), format).With("json_schema", nil), false)
	for _, entry := range body.List("tools") {
		if function := entry.Get("function"); function.Is(ordered.Object) {
			r.Tools = append(r.Tools, dialect.DecodeTool(function, "parameters", false))
		} else {
			r.Hosted = true
		}
	}
	r.Choose(body.Str("tool_choice") == "required", body.Str("tool_choice") == "none", body.Str("tool_choice", "function", "name"))
	if allowed := body.At("tool_choice", "allowed_tools"); allowed.Given() {
		r.Restrict(allowed, "function", "name")
	}
	turns := body.List("messages")
	if text := dialect.OwnLastTurn(turns); text != "" && (turns[len(turns)-1].Get("prefix").IsBool(true) || unfinished(text)) {
		r.Prefill = text
	}
	return r, r.CheckLists("messages", "tools")
}

func unforce(body *ordered.Value) *ordered.Value {
	choice := body.Get("tool_choice")
	if allowed := choice.Get("allowed_tools"); allowed != nil {
		choice = choice.With("allowed_tools", allowed.With("mode", "auto"))
	} else if choice.Given() && choice.Str() != "none" {
		choice = nil
	}
	return body.With("tool_choice", choice)
}

func encode(r dialect.Request) *ordered.Value {
	body := r.Body.With("model", r.Model)
	if r.Format != r.Written {
		body.Put("response_format", encodeFormat(r.Format))
	}
	body.Put("tools", r.EncodeTools(body.Get("tools"), declare, listTools))
	if r.NoTools() {
		body.Put("tool_choice", nil, "parallel_tool_calls", nil)
	}
	messages := r.History("messages")
	for _, turn := range r.Turns {
		messages = append(messages, encodeTurn(turn, body.Get("tools").Given())...)
	}
	messages, system := r.PlaceNote(messages, dialect.AddContent)
	body.Put("messages", ordered.NewArray(withSystem(messages, system)...))
	if r.Aside && body.Get("store").IsBool(true) {
		body.Put("store", false)
	}
	if r.Relayed {
		return body
	}
	if body.Put("stream", true); r.Plain {
		return body.Put("stream_options", nil)
	}
	return body.Put("stream_options", body.Get("stream_options").With("include_usage", true))
}

func encodeFormat(f *dialect.Format) *ordered.Value {
	switch {
	case f == nil:
		return nil
	case f.Schema == nil:
		return ordered.NewObject("type", "json_object")
	}
	fields := ordered.Merge(ordered.NewObject("name", "answer"), f.Source).Put("type", nil, "schema", f.Schema)
	return ordered.NewObject("type", "json_schema", "json_schema", dialect.WithStrict(fields, f.Strict, false))
}

func declare(t dialect.Tool) *ordered.Value { return t.Encode(t.Source, "parameters", false) }

func listTools(functions ...*ordered.Value) *ordered.Value {
	for i, function := range functions {
		functions[i] = ordered.NewObject("type", "function", "function", function)
	}
	return ordered.NewArray(functions...)
}

func encodeTurn(turn dialect.Turn, hasTools bool) (messages []*ordered.Value) {
	var calls, files []*ordered.Value
	for _, p := range turn.Parts {
		switch p.Kind {
		case dialect.Result:
			messages = append(messages, ordered.NewObject("role", "tool", "content", p.Text, "tool_call_id", p.ID))
		case dialect.File:
			files = append(files, encodeFile(p))
		case dialect.Call:
			function := ordered.NewObject("name", p.Name, "arguments", p.Text)
			calls = append(calls, ordered.Merge(ordered.NewObject("id", p.ID, "type", "function", "function", function), p.Fields))
		}
	}
	if messages != nil {
		return messages
	}
	content := ordered.Str(turn.Text())
	if files != nil {
		content = dialect.AddText(ordered.NewArray(files...), content.Text)
	} else if calls != nil && content.Text == "" {
		content = &ordered.Value{}
	}
	message := ordered.Merge(ordered.NewObject("role", turn.Role, "content", content, "tool_calls", ordered.NewArray(calls...).OrNil()), turn.Fields)
	if calls == nil && !hasTools { // DeepSeek needs its reasoning around tools. Elsewhere some models refuse it.
		message.Put("reasoning_content", nil, "reasoning", nil)
	}
	return []*ordered.Value{message}
}

func encodeFile(p dialect.Part) *ordered.Value {
	if p.IsImage() {
		return ordered.NewObject("type", "image_url", "image_url", ordered.NewObject("url", p.DataURL()))
	}
	return ordered.NewObject("type", "file", "file", ordered.NewObject("filename", cmp.Or(p.Name, "file"), "file_data", p.DataURL()))
}

// withSystem extends the first message if it can: many chat templates allow only
// one system message.
func withSystem(messages []*ordered.Value, text string) []*ordered.Value {
	if text == "" {
		return messages
	}
	first := ordered.NewObject("role", "system")
	if len(messages) > 0 && slices.Contains([]string{"system", "developer"}, messages[0].Str("role")) {
		first, messages = messages[0], messages[1:]
	}
	return append([]*ordered.Value{dialect.AddContent(first, text)}, messages...)
}
