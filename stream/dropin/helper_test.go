package dropin_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const (
	contact = `{"type":"object","required":["name","age"],"additionalProperties":false,"properties":{"name":{"type":"string"},"age":{"type":"integer","minimum":0},"tags":{"type":"array","uniqueItems":true,"items":{"type":"string","maxLength":5}}}}`
	city    = `{"type":"object","required":["city","days"],"properties":{"city":{"type":"string"},"days":{"type":"integer"}}}`
)

// An api is a wire format, as its SDKs use it.
type api struct {
	name, path                                   string
	question, schema, mode, tool, anyTool, named string // members of a request
}

var apis = []api{
	{
		"chat", "/v1/chat/completions", `"messages":[{"role":"user","content":"Go."}]`,
		`"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":%s}}`, `"response_format":{"type":"json_object"}`,
		`{"type":"function","function":{"name":%q,"parameters":%s}}`, `"tool_choice":"required"`, `"tool_choice":{"type":"function","function":{"name":"weather"}}`,
	},
	{
		"responses", "/v1/responses", `"input":"Go, in JSON."`,
		`"text":{"format":{"type":"json_schema","name":"a","strict":false,"schema":%s}}`, `"text":{"format":{"type":"json_object"}}`,
		`{"type":"function","strict":false,"name":%q,"parameters":%s}`, `"tool_choice":"required"`, `"tool_choice":{"type":"function","name":"weather"}`,
	},
	{
		"anthropic", "/v1/messages", `"max_tokens":99,"messages":[{"role":"user","content":"Go."}]`,
		`"output_config":{"format":{"type":"json_schema","schema":%s}}`, "",
		`{"name":%q,"input_schema":%s}`, `"tool_choice":{"type":"any"}`, `"tool_choice":{"type":"tool","name":"weather"}`,
	},
}

func (a api) asks(schema string) string { return fmt.Sprintf(a.schema, schema) }

func (a api) tools() string {
	return `"tools":[` + fmt.Sprintf(a.tool, "weather", city) + "," + fmt.Sprintf(a.tool, "save", contact) + "]"
}

func (a api) body(streamed bool, members ...string) string {
	return "{" + strings.Join(append([]string{`"model":"m"`, a.question, fmt.Sprint(`"stream":`, streamed)}, members...), ",") + "}"
}

// eachWay runs a test in each format, streamed and not.
func eachWay(t *testing.T, test func(t *testing.T, a api, streamed bool)) {
	for _, a := range apis {
		t.Run(a.name+"/streamed", func(t *testing.T) { test(t, a, true) })
		t.Run(a.name+"/whole", func(t *testing.T) { test(t, a, false) })
	}
}

// A vendor serves a handler with no network, one event to a read, so that what streams
// does not depend on timing.
type vendor struct{ http.Handler }

func (v vendor) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	v.ServeHTTP(w, r)
	response := w.Result()
	var events []io.Reader
	for event := range bytes.SplitAfterSeq(w.Body.Bytes(), []byte("\n\n")) {
		events = append(events, bytes.NewReader(event))
	}
	response.Body = io.NopCloser(io.MultiReader(events...))
	return response, nil
}

// post sends a request through a Transport, and returns what an SDK would gather.
func post(t *testing.T, a api, model http.Handler, o dropin.Options, body string) gathered {
	t.Helper()
	client := http.Client{Transport: &dropin.Transport{Base: vendor{model}, Options: o}}
	response, err := client.Post("http://vendor.test"+a.path, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return gather(t, a, response)
}

// serve sends a request as a server would.
func serve(t *testing.T, a api, u *upstream.Upstream, o dropin.Options, body string) (gathered, dropin.Ending) {
	t.Helper()
	x, err := dropin.Prepare(u, httptest.NewRequest(http.MethodPost, strings.TrimPrefix(a.path, "/v1"), nil), []byte(body), o)
	if err != nil {
		t.Fatal(err)
	}
	w := httptest.NewRecorder()
	ending := x.Serve(t.Context(), w, nil)
	return gather(t, a, w.Result()), ending
}

func upstreamOf(model http.Handler) *upstream.Upstream {
	return &upstream.Upstream{URL: "http://vendor.test/v1", Transport: vendor{model}, Backoff: 1}
}

func calls(namesAndArguments ...string) (a replay.Answer) {
	for i := 0; i < len(namesAndArguments); i += 2 {
		a.Calls = append(a.Calls, upstream.Call{Name: namesAndArguments[i], Arguments: namesAndArguments[i+1]})
	}
	return a
}

// gathered is what a strict client makes of a response.
type gathered struct {
	status  int
	header  http.Header
	raw     string
	blocks  []*block
	pieces  int // events that added to the text or to arguments
	reason  string
	usage   *ordered.Value
	summary *ordered.Value
	err     *ordered.Value
	ended   bool
}

type block struct{ kind, id, name, text string }

func (g *gathered) joined(kind string) (text string) {
	for _, b := range g.blocks {
		if b.kind == kind {
			text += b.text
		}
	}
	return text
}

// calls returns them as id name(arguments).
func (g *gathered) calls() string {
	var all []string
	for _, b := range g.blocks {
		if b.kind == "call" {
			all = append(all, fmt.Sprintf("%s %s(%s)", b.id, b.name, b.text))
		}
	}
	return strings.Join(all, "; ")
}

func (g *gathered) add(b *block, text string) {
	if b.text += text; text != "" && b.kind != "reasoning" {
		g.pieces++
	}
}

func gather(t *testing.T, a api, response *http.Response) gathered {
	t.Helper()
	defer func() { _ = response.Body.Close() }()
	raw, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	g := gathered{status: response.StatusCode, header: response.Header, raw: string(raw)}
	check := func(ok bool, fault string) {
		if !ok {
			t.Helper()
			t.Fatalf("%s, in:\n%s", fault, raw)
		}
	}
	if !strings.HasPrefix(g.header.Get("Content-Type"), "text/event-stream") {
		body, err := ordered.Parse(raw)
		check(err == nil, "the body is not JSON")
		if g.summary, g.usage, g.ended = body.Get("streamproxy"), body.Get("usage"), true; body.Get("error").Given() {
			g.err = body.Get("error")
		}
		g.blocks, g.reason = blocksOf(body)
		return g
	}
	read, number := map[string]func(*ordered.Value, func(bool, string)){"chat": g.chunk, "responses": g.responseEvent, "anthropic": g.messageEvent}[a.name], -1
	for frame := range strings.SplitSeq(g.raw, "\n\n") {
		head, data, isEvent := strings.Cut(frame, "data: ")
		if !isEvent {
			continue
		}
		check(g.err == nil, "an event follows an error")
		if data == "[DONE]" {
			g.ended = true
			continue
		}
		event, err := ordered.Parse([]byte(data))
		check(err == nil && !g.ended, "an event is not JSON, or follows the end")
		check(a.name == "chat" || head == "event: "+event.Str("type")+"\n", "an event is misnamed")
		if g.summary = event.Get("streamproxy"); event.Get("error").Given() {
			g.err = event.Get("error")
			continue
		}
		if event.Get("sequence_number") != nil {
			check(event.Int("sequence_number") > number, "sequence numbers do not rise")
			number = event.Int("sequence_number")
		}
		read(event, check)
	}
	return g
}

// blocksOf reads a whole response of any format.
func blocksOf(body *ordered.Value) (blocks []*block, reason string) {
	message := body.At("choices", "0", "message")
	for _, b := range []*block{{kind: "reasoning", text: message.Str("reasoning_content")}, {kind: "text", text: message.Str("content")}, {kind: "refusal", text: message.Str("refusal")}} {
		if b.text != "" {
			blocks = append(blocks, b)
		}
	}
	for _, call := range message.List("tool_calls") {
		blocks = append(blocks, &block{"call", call.Str("id"), call.Str("function", "name"), call.Str("function", "arguments")})
	}
	for _, item := range append(body.List("content"), body.List("output")...) {
		blocks = append(blocks, blockOf(item))
	}
	return blocks, cmp.Or(body.Str("choices", "0", "finish_reason"), body.Str("stop_reason"), body.Str("status"))
}

func blockOf(item *ordered.Value) *block {
	switch item.Str("type") {
	case "text", "message":
		if refusal := item.Str("content", "0", "refusal"); refusal != "" {
			return &block{kind: "refusal", text: refusal}
		}
		return &block{kind: "text", text: item.Str("text") + item.Str("content", "0", "text")}
	case "tool_use":
		call := &block{"call", item.Str("id"), item.Str("name"), ""}
		if input := item.Get("input").OrNil(); input != nil {
			call.text = string(input.JSON())
		}
		return call
	case "function_call":
		return &block{"call", item.Str("call_id"), item.Str("name"), item.Str("arguments")}
	case "thinking", "reasoning":
		return &block{kind: "reasoning", id: item.Str("signature") + item.Str("encrypted_content"), text: item.Str("thinking") + item.Str("summary", "0", "text")}
	}
	return &block{kind: item.Str("type")}
}

func (g *gathered) chunk(chunk *ordered.Value, check func(bool, string)) {
	choice := chunk.At("choices", "0")
	nth := func(kind string, n int) *block {
		for _, b := range g.blocks {
			if b.kind == kind {
				if n--; n < 0 {
					return b
				}
			}
		}
		check(n == 0, "an index is skipped")
		g.blocks = append(g.blocks, &block{kind: kind})
		return g.blocks[len(g.blocks)-1]
	}
	before := g.pieces
	for key, kind := range map[string]string{"content": "text", "reasoning_content": "reasoning", "refusal": "refusal"} {
		if text := choice.Str("delta", key); text != "" {
			g.add(nth(kind, 0), text)
		}
	}
	for _, fragment := range choice.List("delta", "tool_calls") {
		call := nth("call", fragment.Int("index"))
		call.id, call.name = call.id+fragment.Str("id"), call.name+fragment.Str("function", "name")+fragment.Str("custom", "name")
		g.add(call, fragment.Str("function", "arguments")+fragment.Str("custom", "input"))
	}
	check(g.reason == "" || g.pieces == before, "text follows the reason for finishing")
	g.reason, g.usage = cmp.Or(choice.Str("finish_reason"), g.reason), cmp.Or(chunk.Get("usage").OrNil(), g.usage)
}

func (g *gathered) messageEvent(event *ordered.Value, check func(bool, string)) {
	switch index, delta := event.Int("index"), event.Get("delta"); event.Str("type") {
	case "content_block_start":
		check(index == len(g.blocks), "an index is skipped")
		g.blocks = append(g.blocks, blockOf(event.Get("content_block")))
	case "content_block_delta":
		check(index == len(g.blocks)-1, "a delta is not of the open block")
		g.blocks[index].id += delta.Str("signature")
		g.add(g.blocks[index], delta.Str("text")+delta.Str("partial_json")+delta.Str("thinking"))
	case "message_delta":
		g.reason, g.usage = delta.Str("stop_reason"), event.Get("usage")
	case "message_stop":
		g.ended = true
	}
}

func (g *gathered) responseEvent(event *ordered.Value, check func(bool, string)) {
	name, index := event.Str("type"), event.Int("output_index")
	switch {
	case name == "response.output_item.added":
		check(index == len(g.blocks), "an index is skipped")
		g.blocks = append(g.blocks, blockOf(event.Get("item")))
	case name == "response.output_item.done":
		item := blockOf(event.Get("item"))
		check(item.text == g.blocks[index].text && item.name == g.blocks[index].name, "an item is not its deltas")
		g.blocks[index] = item
	case strings.HasSuffix(name, ".delta"):
		g.add(g.blocks[index], event.Str("delta"))
	case strings.HasSuffix(name, ".done"):
		whole := cmp.Or(event.Get("part"), event)
		check(whole.Str("text")+whole.Str("arguments")+whole.Str("refusal") == g.blocks[index].text, "a closing event is not its deltas")
	case name == "response.completed", name == "response.incomplete":
		var blocks []*block
		blocks, g.reason = blocksOf(event.Get("response"))
		check(len(blocks) == len(g.blocks), "the response is not its items")
		for i, b := range blocks {
			check(*b == *g.blocks[i], "the response is not its items")
		}
		g.usage, g.ended = event.At("response", "usage"), true
	}
}
