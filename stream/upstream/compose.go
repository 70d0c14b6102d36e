package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

var byteOrderMark = []byte("\uFEFF")

// Inspect checks r and returns it with Model, Schema and Tools filled in from
// Body where they were empty. An error is the request's fault. As long as those
// fields stay as they are, [Upstream.Call] sends Body's own schema and tools as
// they were written.
func (u *Upstream) Inspect(r Request) (Request, error) {
	d, err := u.dialect()
	if err != nil {
		return r, err
	}
	body, err := compose(d, r)
	if err != nil {
		return r, err
	}
	r.Model = str(body, "model")
	if len(r.Schema) == 0 {
		r.Schema = raw(d.format(body).Get("schema"))
	}
	if len(r.Tools) == 0 {
		r.Tools = toolsOf(d, body)
	}
	r.Forced = forced(body, r.Tools)
	return r, nil
}

// forced lists the tools of which body's tool_choice demands a call.
func forced(body *ordered.Value, tools []Tool) (names []string) {
	choice := body.Get("tool_choice")
	named := cmp.Or(str(choice, "name"), str(choice.Get("function"), "name"))
	// A tool that the vendor runs would meet a demand for any, unseen.
	all := (str(choice) == "required" || str(choice, "type") == "any") && len(tools) == len(elements(body.Get("tools")))
	for _, tool := range tools {
		if all || tool.Name == named {
			names = append(names, tool.Name)
		}
	}
	return names
}

// prefill returns the start of the answer, if body's last turn is one for the model to go on from.
func prefill(d dialect, body *ordered.Value) (text string) {
	turns := elements(body.Get("messages"))
	if len(turns) == 0 {
		return ""
	}
	last := turns[len(turns)-1]
	if str(last, "role") != "assistant" {
		return ""
	}
	for _, block := range elements(last.Get("content")) {
		text += str(block, "text")
	}
	text = cmp.Or(text, str(last, "content"))
	_, err := partialjson.Repair([]byte(text))
	if d.traits().continues || boolean(true).Equal(last.Get("prefix")) || errors.Is(err, partialjson.ErrTruncated) {
		return text
	}
	return ""
}

// compose lays r's fields over its Body, and checks the result.
func compose(d dialect, r Request) (*ordered.Value, error) {
	body, err := parseBody(r.Body)
	if err != nil {
		return nil, err
	}
	if r.Model != "" {
		body.Set("model", ordered.Str(r.Model))
	}
	if str(body, "model") == "" {
		return nil, errors.New("the request names no model")
	}
	if err := setSchema(d, body, r.Schema); err != nil {
		return nil, err
	}
	if err := setTools(d, body, r); err != nil {
		return nil, err
	}
	messages, err := sendable(r.Messages, toolsOf(d, body))
	if err != nil {
		return nil, err
	}
	if err := d.check(body, len(messages) > 0); err != nil {
		return nil, err
	}
	if turns := body.Get("messages"); len(messages) > 0 && messages[0].Role == "assistant" && prefill(d, body) != "" {
		turns.Items = turns.Items[:len(turns.Items)-1] // the answer that follows holds it
	}
	d.addTurns(body, messages)
	if r.System != "" {
		d.addSystem(body, r.System)
	}
	return body, nil
}

func parseBody(text []byte) (*ordered.Value, error) {
	if len(text) == 0 {
		return object(), nil
	}
	body, err := parse(text, "the request")
	if err != nil {
		return nil, err
	}
	if body.Kind != ordered.Object {
		return nil, errors.New("the request must be a JSON object")
	}
	if n := body.Get("n"); given(n) {
		if count, _ := strconv.ParseFloat(n.Text, 64); count != 1 {
			return nil, errors.New("n must be 1: a stream carries one answer")
		}
	}
	if given(body.Get("functions")) {
		return nil, errors.New("functions is not supported: use tools")
	}
	if tools := body.Get("tools"); given(tools) && tools.Kind != ordered.Array {
		return nil, errors.New("tools must be a list")
	}
	return body, nil
}

func parse(text []byte, what string) (*ordered.Value, error) {
	v, err := ordered.Parse(bytes.TrimPrefix(text, byteOrderMark))
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", what, err)
	}
	return v, nil
}

func raw(v *ordered.Value) json.RawMessage {
	if !given(v) {
		return nil
	}
	return v.JSON()
}

// setSchema replaces body's response format, unless that has this schema already.
func setSchema(d dialect, body *ordered.Value, text json.RawMessage) error {
	format := d.format(body)
	if len(text) == 0 {
		if str(format, "type") == "json_schema" && !given(format.Get("schema")) {
			return errors.New("the response format is json_schema but has no schema")
		}
		return nil
	}
	written := raw(format.Get("schema"))
	if bytes.Equal(text, written) { // as Inspect leaves it
		return nil
	}
	schema, err := parse(text, "the schema")
	if err == nil && !bytes.Equal(schema.JSON(), written) {
		format = object("type", "json_schema", "name", "answer", "schema", schema)
		if fitsStrict(schema) {
			format.Set("strict", boolean(true))
		}
		d.setFormat(body, format)
	}
	return err
}

// toolsOf lists the tools in body that the caller runs.
func toolsOf(d dialect, body *ordered.Value) []Tool {
	var tools []Tool
	for _, entry := range elements(body.Get("tools")) {
		if fields, schemaKey := d.function(entry); fields != nil {
			tools = append(tools, Tool{str(fields, "name"), str(fields, "description"), raw(fields.Get(schemaKey))})
		}
	}
	return tools
}

// setTools replaces body's tools by r's, unless they are the same.
func setTools(d dialect, body *ordered.Value, r Request) error {
	if r.NoTools {
		for _, key := range []string{"tools", "tool_choice", "parallel_tool_calls"} {
			body.Delete(key)
		}
		return nil
	}
	if len(r.Tools) > 0 && !slices.EqualFunc(r.Tools, toolsOf(d, body), sameTool) {
		body.Delete("tools")
		for _, tool := range r.Tools {
			schema := anyObject()
			if len(tool.Schema) > 0 {
				var err error
				if schema, err = parse(tool.Schema, fmt.Sprintf("the schema of tool %q", tool.Name)); err != nil {
					return err
				}
			}
			push(body, "tools", d.newTool(tool.Name, optional(tool.Description), schema))
		}
	}
	named := map[string]bool{}
	for _, tool := range toolsOf(d, body) {
		if tool.Name == "" {
			return errors.New("a tool has no name")
		}
		if named[tool.Name] {
			return fmt.Errorf("two tools are named %q", tool.Name)
		}
		named[tool.Name] = true
	}
	return nil
}

func sameTool(a, b Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

func anyObject() *ordered.Value { return object("type", "object", "properties", object()) }

// checkTurns refuses a list of turns that is misshapen, or empty with no more to come.
func checkTurns(body *ordered.Value, key string, more bool) error {
	turns := body.Get(key)
	notObject := func(turn *ordered.Value) bool { return turn.Kind != ordered.Object }
	if given(turns) && (turns.Kind != ordered.Array || slices.ContainsFunc(turns.Items, notObject)) {
		return fmt.Errorf("%s must be a list of objects", key)
	}
	if len(elements(turns)) == 0 && !more {
		return fmt.Errorf("the request has no %s", key)
	}
	return nil
}
