// Package anthropic is Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// Dialect is the Messages API.
var Dialect = dialect.Dialect{
	Name: "anthropic", Path: "/messages", Authorize: authorize,
	Decode: decode, Unforce: unforce, Encode: encode, Continues: func(string) bool { return true },
	NewReader: newReader, ClosedObjects: true, ResultFiles: true,
	NewRewriter: newRewriter, Failure: failure,
	FormatField: regexp.MustCompile(`output_config(.format|\W+[Ee]xtra)`),
	ToolField:   regexp.MustCompile(`input_schema|tools\.\d+\.custom:`),
	Extras:      regexp.MustCompile(`eager_input`),
}

// defaultMaxTokens is the room for an answer, beside any thinking budget.
const defaultMaxTokens = 8192

func authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

// clientTool matches the types of tool that the caller runs: its own, and those
// whose schema is built into the model.
var clientTool = regexp.MustCompile(`^(|custom|(bash|computer|memory|text_editor)_\d+)$`)

func decode(body *ordered.Value) (dialect.Request, error) {
	r := dialect.Request{Body: body, Model: body.Str("model"), Prefill: dialect.OwnLastTurn(body.List("messages"))}
	r.Format = dialect.DecodeFormat(cmp.Or(body.At("output_config", "format"), body.Get("output_format")), true) // its name in the beta
	for _, tool := range body.List("tools") {
		if clientTool.MatchString(tool.Str("type")) {
			r.Tools = append(r.Tools, dialect.DecodeTool(tool, "input_schema", false))
		} else {
			r.Hosted = true
		}
	}
	r.Choose(body.Str("tool_choice", "type") == "any", body.Str("tool_choice", "type") == "none", body.Str("tool_choice", "name"))
	return r, r.CheckLists("messages", "tools")
}

func unforce(body *ordered.Value) *ordered.Value {
	choice := body.Get("tool_choice")
	if choice.Given() && choice.Str("type") != "none" {
		choice = choice.With("type", "auto", "name", nil)
	}
	return body.With("tool_choice", choice)
}

func encode(r dialect.Request) *ordered.Value {
	body := r.Body.With("model", r.Model)
	if r.Format != r.Written {
		var format *ordered.Value
		if r.Format != nil {
			format = ordered.NewObject("type", "json_schema", "schema", r.Format.Schema)
		}
		body.Put("output_format", nil, "output_config", body.Get("output_config").With("format", format).OrNil())
	}
	body.Put("tools", r.EncodeTools(body.Get("tools"), func(t dialect.Tool) *ordered.Value { return declare(t, r.Plain) }, ordered.NewArray))
	if r.NoTools() {
		body.Put("tool_choice", nil)
	}
	messages, system := r.PlaceNote(appendTurns(r.History("messages"), r.Turns), dialect.AddContent)
	body.Put("messages", ordered.NewArray(messages...), "system", dialect.AddText(body.Get("system"), system))
	if r.Relayed {
		return body
	}
	if body.Put("stream", true); !body.Get("max_tokens").Given() {
		body.Put("max_tokens", defaultMaxTokens+body.Int("thinking", "budget_tokens"))
	}
	return body
}

// declare asks for the arguments of our own tools as they are written; by default
// they are buffered.
func declare(t dialect.Tool, plain bool) *ordered.Value {
	tool := t.Encode(t.Source, "input_schema", false)
	if plain {
		return tool.Put("eager_input_streaming", nil)
	} else if t.Source == nil {
		return tool.Put("eager_input_streaming", true)
	}
	return tool
}

// appendTurns puts the results of calls, and a user's text after them, in one message.
func appendTurns(messages []*ordered.Value, turns []dialect.Turn) []*ordered.Value {
	afterResults := false
	for i, turn := range turns {
		content := blocks(turn, i == len(turns)-1 || turn.Has(dialect.Call))
		switch {
		case turn.Role == "assistant":
			messages, afterResults = append(messages, ordered.NewObject("role", "assistant", "content", content)), false
		case afterResults:
			last := messages[len(messages)-1].Get("content")
			last.Items = append(last.Items, content.Items...)
		case turn.Role == "tool" || turn.Has(dialect.File):
			messages, afterResults = append(messages, ordered.NewObject("role", "user", "content", content)), turn.Role == "tool"
		default:
			messages = append(messages, ordered.NewObject("role", "user", "content", turn.Text()))
		}
	}
	return messages
}

// blocks returns the content of a turn. One that goes on may still get the results of its server's tools.
func blocks(turn dialect.Turn, goesOn bool) *ordered.Value {
	content := ordered.NewArray()
	for _, p := range turn.Parts {
		block := p.Fields
		switch {
		case p.Kind == dialect.Text:
			block = ordered.NewObject("type", "text", "text", p.Text)
		case p.Kind == dialect.Call:
			block = p.Fields.With("type", "tool_use", "id", p.ID, "name", p.Name, "input", ordered.Trusted([]byte(p.Text)))
		case p.Kind == dialect.Result:
			block = ordered.NewObject("type", "tool_result", "tool_use_id", p.ID, "content", resultContent(p))
		case p.Kind == dialect.File:
			block = encodeFile(p)
		case !goesOn && lacksResult(block, turn):
			continue
		}
		content.Items = append(content.Items, block)
	}
	return content
}

func resultContent(result dialect.Part) *ordered.Value {
	if result.Files == nil {
		return ordered.Optional(result.Text)
	}
	return dialect.AddText(blocks(dialect.Turn{Parts: result.Files}, true), result.Text)
}

func encodeFile(p dialect.Part) *ordered.Value {
	source := ordered.NewObject("type", "base64", "media_type", p.MediaType, "data", p.Text)
	if p.IsImage() {
		return ordered.NewObject("type", "image", "source", source)
	}
	if strings.HasPrefix(p.MediaType, "text/") {
		text, _ := base64.StdEncoding.DecodeString(p.Text) // it was encoded for the other dialects
		source.Put("type", "text", "media_type", "text/plain", "data", string(text))
	}
	return ordered.NewObject("type", "document", "source", source, "title", ordered.Optional(p.Name))
}

// lacksResult reports whether a block uses a server's tool, but was cut off from its result.
func lacksResult(block *ordered.Value, turn dialect.Turn) bool {
	answers := func(p dialect.Part) bool { return p.Fields.Str("tool_use_id") == block.Str("id") }
	return strings.HasSuffix(block.Str("type"), "_tool_use") && !slices.ContainsFunc(turn.Parts, answers)
}
