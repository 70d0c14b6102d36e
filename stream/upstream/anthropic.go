package upstream

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// defaultMaxTokens is the room for an answer, beside any thinking budget.
const defaultMaxTokens = 8192

// anthropic is the dialect of Anthropic's Messages API.
type anthropic struct{}

func (anthropic) traits() traits {
	return traits{path: "/messages", continues: true, closedObjects: true}
}

func (anthropic) authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (anthropic) check(body *ordered.Value, more bool) error {
	return checkTurns(body, "messages", more)
}

// addTurns puts the results of calls, and a user's text after them, in one turn.
func (anthropic) addTurns(body *ordered.Value, messages []Message) {
	var results *ordered.Value
	for _, m := range messages {
		switch {
		case m.Role == "assistant":
			push(body, "messages", object("role", m.Role, "content", contentBlocks(m)))
			results = nil
		case m.Role == "tool":
			if results == nil {
				results = object("role", "user")
				push(body, "messages", results)
			}
			push(results, "content", object("type", "tool_result", "tool_use_id", m.CallID, "content", optional(m.Text)))
		case results != nil:
			push(results, "content", object("type", "text", "text", m.Text))
		default:
			push(body, "messages", object("role", m.Role, "content", m.Text))
		}
	}
}

func contentBlocks(m Message) *ordered.Value {
	blocks, _ := arrange(m, Anthropic)
	content := array()
	for _, b := range blocks {
		item := b.fields
		switch {
		case b.kind == textBlock:
			item = object("type", "text", "text", b.text)
		case b.kind == callBlock:
			input := ordered.Trusted([]byte(b.call.Arguments))
			item = merged(b.fields, object("type", "tool_use", "id", b.call.ID, "name", b.call.Name, "input", input))
		case len(m.Calls) == 0 && lacksResult(b, blocks):
			continue
		}
		content.Items = append(content.Items, item)
	}
	return content
}

// lacksResult reports whether b uses a server's tool, but was cut off from its result.
func lacksResult(b block, blocks []block) bool {
	answers := func(other block) bool { return str(other.fields, "tool_use_id") == str(b.fields, "id") }
	return strings.HasSuffix(str(b.fields, "type"), "_tool_use") && !slices.ContainsFunc(blocks, answers)
}

func (anthropic) addSystem(body *ordered.Value, text string) {
	body.Set("system", paragraph(body.Get("system"), text))
}

func (anthropic) complete(body *ordered.Value) {
	if !given(body.Get("max_tokens")) {
		body.Set("max_tokens", number(defaultMaxTokens+integer(body, "thinking", "budget_tokens")))
	}
}

// format also reads output_format, the field's name during its beta.
func (anthropic) format(body *ordered.Value) *ordered.Value {
	return cmp.Or(body.At("output_config", "format"), body.Get("output_format"))
}

func (anthropic) setFormat(body, format *ordered.Value) {
	if format != nil {
		format = object("type", "json_schema", "schema", format.Get("schema"))
	}
	body.Delete("output_format")
	putIn(body, "output_config", "format", format)
}

// clientTool matches the types of tool that the caller runs: its own, and those
// whose schema is built into the model.
var clientTool = regexp.MustCompile(`^(|custom|(bash|computer|memory|text_editor)_\d+)$`)

func (anthropic) function(tool *ordered.Value) (*ordered.Value, string) {
	if tool.Kind != ordered.Object || !clientTool.MatchString(str(tool, "type")) {
		return nil, ""
	}
	return tool, "input_schema"
}

// newTool asks for arguments as they are written; by default they are buffered.
func (anthropic) newTool(name string, description, schema *ordered.Value) *ordered.Value {
	return object("name", name, "description", description, "input_schema", schema, "eager_input_streaming", true)
}

func (anthropic) newReader(a *answer) reader {
	return &anthropicReader{answer: a, open: map[int]*contentBlock{}}
}
