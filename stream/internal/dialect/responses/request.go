// Package responses is OpenAI's Responses API.
package responses

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// Dialect is the Responses API.
var Dialect = dialect.Dialect{
	Name: "responses", Path: "/responses", Authorize: dialect.Bearer,
	Decode: decode, Unforce: unforce, Encode: encode,
	NewReader: newReader, Padding: []string{"obfuscation", "sequence_number"},
	NewRewriter: newRewriter, Failure: failure,
	JSONMode: true, ResultFiles: true, FormatField: regexp.MustCompile(`text\.format`),
}

// strictImplied is what it means here for a format or a function not to say.
const strictImplied = true

func decode(body *ordered.Value) (dialect.Request, error) {
	r := dialect.Request{Body: body, Model: body.Str("model"), Format: dialect.DecodeFormat(body.At("text", "format"), strictImplied)}
	r.Detached = body.Get("background").IsBool(true)
	decodeTools(&r)
	r.Choose(body.Str("tool_choice") == "required", body.Str("tool_choice") == "none", body.Str("tool_choice", "name"))
	if choice := body.Get("tool_choice"); choice.Str("type") == "allowed_tools" {
		r.Restrict(choice, "name")
	}
	r.Body = body.With("input", inputList(body))
	err := r.CheckLists("input", "tools")
	if r.Body = body; body.Get("prompt").Given() || body.Get("previous_response_id").Given() || body.Get("conversation").Given() {
		r.Missing = "" // the vendor has stored it
	}
	return r, err
}

// decodeTools finds the functions, also those that an item of the input has loaded. One in a
// namespace goes by "namespace.name" if its name alone is not unique.
func decodeTools(r *dialect.Request) {
	var prefixes []string
	uses, seen, entries := map[string]int{}, map[string]bool{}, r.Body.List("tools")
	own := len(entries)
	for _, item := range r.Body.List("input") {
		if kind := item.Str("type"); kind == "tool_search_output" || kind == "additional_tools" {
			entries = append(entries, item.List("tools")...)
		}
	}
	for i, entry := range entries {
		tools, prefix := []*ordered.Value{entry}, ""
		if entry.Str("type") == "namespace" {
			tools, prefix = entry.List("tools"), entry.Str("name")+"."
		}
		for _, tool := range tools {
			if tool.Str("type") != "function" {
				r.Hosted = true
				continue
			}
			if name := prefix + tool.Str("name"); i >= own && seen[name] {
				continue
			}
			seen[prefix+tool.Str("name")] = true
			r.Tools, prefixes = append(r.Tools, dialect.DecodeTool(tool, "parameters", strictImplied)), append(prefixes, prefix)
			uses[tool.Str("name")]++
		}
	}
	for i, tool := range r.Tools {
		if uses[tool.Name] > 1 {
			r.Tools[i].Name = prefixes[i] + tool.Name
		}
	}
}

// inputList returns the input as a list, which it need not be.
func inputList(body *ordered.Value) *ordered.Value {
	input := body.Get("input")
	if input.Is(ordered.String) {
		return ordered.NewArray(ordered.NewObject("role", "user", "content", input))
	}
	return input
}

func unforce(body *ordered.Value) *ordered.Value {
	choice := body.Get("tool_choice")
	if choice.Str("type") == "allowed_tools" {
		choice = choice.With("mode", "auto")
	} else if choice.Given() && choice.Str() != "none" {
		choice = nil
	}
	return body.With("tool_choice", choice)
}

func encode(r dialect.Request) *ordered.Value {
	body := r.Body.With("model", r.Model)
	if r.Aside {
		putAside(body)
	}
	if r.Format != r.Written {
		body.Put("text", body.Get("text").With("format", encodeFormat(r.Format)).OrNil())
	}
	body.Put("tools", r.EncodeTools(body.Get("tools"), declare, ordered.NewArray))
	if r.NoTools() {
		body.Put("tool_choice", nil, "parallel_tool_calls", nil)
	}
	input := ordered.NewArray(inputList(body).List()...)
	written := len(input.Items)
	for _, turn := range r.Turns {
		input.Items = append(input.Items, encodeTurn(turn)...)
	}
	var system string
	input.Items, system = r.PlaceNote(input.Items, addText)
	// JSON mode demands the word in the input: instructions do not count.
	if r.Format != nil && r.Format.Mode && (!r.Relayed || r.Format != r.Written) && !bytes.Contains(bytes.ToLower(input.JSON()), []byte("json")) {
		input.Items = slices.Insert(input.Items, 0, ordered.NewObject("role", "system", "content", "Answer in JSON."))
	}
	if len(input.Items) > written || r.Note != "" && written > 0 {
		body.Put("input", input)
	}
	if body.Put("instructions", dialect.AddText(body.Get("instructions"), system)); r.Relayed {
		return body
	}
	return body.Put("stream", true)
}

// putAside keeps a request out of what the vendor stores. A request cannot read a stored
// conversation without adding to it, so it goes without; the results of calls that are in
// there become plain text.
func putAside(body *ordered.Value) {
	if body.Put("store", false); !body.Get("conversation").Given() {
		return
	}
	input, called := slices.Clone(inputList(body).List()), map[string]bool{}
	for i, item := range input {
		if id, output := item.Str("call_id"), item.Get("output"); output == nil {
			called[id] = true
		} else if id != "" && !called[id] {
			input[i] = ordered.NewObject("role", "user", "content", "A tool returned: "+cmp.Or(output.Str(), string(output.JSON())))
		}
	}
	body.Put("conversation", nil, "input", ordered.NewArray(input...))
}

func addText(message *ordered.Value, text string) *ordered.Value {
	if parts := message.List("content"); parts != nil {
		return message.With("content", ordered.NewArray(append(parts, ordered.NewObject("type", "input_text", "text", text))...))
	}
	return dialect.AddContent(message, text)
}

func encodeFormat(f *dialect.Format) *ordered.Value {
	switch {
	case f == nil:
		return nil
	case f.Schema == nil:
		return ordered.NewObject("type", "json_object")
	}
	if f.Source == nil {
		return ordered.NewObject("type", "json_schema", "name", "answer", "schema", f.Schema, "strict", f.Strict)
	}
	return dialect.WithStrict(ordered.Merge(ordered.NewObject("type", "json_schema", "name", "answer"), f.Source).Put("schema", f.Schema), f.Strict, strictImplied)
}

func declare(t dialect.Tool) *ordered.Value {
	t.Name = cmp.Or(t.Source.Str("name"), t.Name) // without its namespace
	return t.Encode(t.Source.With("type", "function"), "parameters", strictImplied)
}

// encodeTurn returns the items of a turn. OpenAI ties reasoning to the item after it
// by their IDs, and refuses either alone; so they go all or none. Reasoning that is
// written out, as DeepSeek's is, stands by itself.
func encodeTurn(turn dialect.Turn) (items []*ordered.Value) {
	if turn.Has(dialect.File) {
		return []*ordered.Value{ordered.NewObject("role", turn.Role, "content", withFiles(turn))}
	}
	withIDs := turn.Intact && turn.Fields.Get("reusable").IsBool(true)
	for _, p := range turn.Parts {
		item := p.Fields
		switch {
		case p.Kind == dialect.Result:
			item = ordered.NewObject("type", "function_call_output", "call_id", p.ID, "output", output(p))
		case p.Kind == dialect.Call:
			name := strings.TrimPrefix(p.Name, item.Str("namespace")+".")
			if item = item.With("type", "function_call", "call_id", p.ID, "name", name, "arguments", p.Text, "status", nil); !withIDs {
				item.Delete("id")
			}
		case p.Kind == dialect.Text && withIDs:
			content := ordered.NewObject("type", "output_text", "text", p.Text, "annotations", ordered.NewArray())
			item = item.With("role", "assistant", "status", "completed", "content", ordered.NewArray(content))
		case p.Kind == dialect.Text:
			item = ordered.NewObject("role", turn.Role, "content", p.Text, "phase", ordered.Optional(item.Str("phase")))
		case !withIDs && item.Str("phase") == commentary:
			item = ordered.NewObject("role", turn.Role, "content", textOf(item, "output_text", "text"), "phase", commentary)
		case !withIDs && (p.Kind != dialect.Reasoning || len(item.List("content")) == 0):
			continue
		}
		items = append(items, item)
	}
	return items
}

func output(result dialect.Part) *ordered.Value {
	if result.Files == nil {
		return ordered.Str(result.Text)
	}
	parts := slices.Clip(result.Files)
	if result.Text != "" {
		parts = append(parts, dialect.Part{Kind: dialect.Text, Text: result.Text})
	}
	return withFiles(dialect.Turn{Parts: parts})
}

func withFiles(turn dialect.Turn) *ordered.Value {
	content := ordered.NewArray()
	for _, p := range turn.Parts {
		part := ordered.NewObject("type", "input_text", "text", p.Text)
		if p.IsImage() {
			part = ordered.NewObject("type", "input_image", "image_url", p.DataURL(), "detail", "auto")
		} else if p.Kind == dialect.File {
			part = ordered.NewObject("type", "input_file", "filename", cmp.Or(p.Name, "file"), "file_data", p.DataURL())
		}
		content.Items = append(content.Items, part)
	}
	return content
}
