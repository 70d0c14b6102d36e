package proxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// signingVendors have, for each dialect, a request with a tool and room for more
// messages, and scripted events in which the model thinks, signs that, and calls the tool.
var signingVendors = map[upstream.Dialect]struct {
	request string
	events  []string
}{
	upstream.Chat: {`{"model":"m","tools":[{"type":"function","function":{"name":"weather"}}],"messages":[{"role":"user","content":"Hi"}%s]}`, []string{
		`{"choices":[{"delta":{"reasoning_content":"THOUGHT SIGNATURE"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c1","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}]},"finish_reason":"tool_calls"}]}`,
		`[DONE]`,
	}},
	upstream.Anthropic: {`{"model":"m","max_tokens":9,"tools":[{"name":"weather","input_schema":{}}],"messages":[{"role":"user","content":"Hi"}%s]}`, []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"THOUGHT"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIGNATURE"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c1","name":"weather","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"city\":\"Oslo\"}"}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
		`{"type":"message_stop"}`,
	}},
	upstream.Responses: {`{"model":"m","tools":[{"type":"function","name":"weather"}],"input":[{"role":"user","content":"Hi"}%s]}`, []string{
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIGNATURE"}}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","id":"fc_1","call_id":"c1","name":"weather","arguments":"{\"city\":\"Oslo\"}"}}`,
		`{"type":"response.completed","response":{"status":"completed"}}`,
	}},
	upstream.Gemini: {`{"model":"m","tools":[{"functionDeclarations":[{"name":"weather"}]}],"contents":[{"role":"user","parts":[{"text":"Hi"}]}%s]}`, []string{
		`{"candidates":[{"content":{"parts":[{"text":"THOUGHT","thought":true}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"weather","args":{"city":"Oslo"}},"thoughtSignature":"SIGNATURE"}]},"finishReason":"STOP"}]}`,
	}},
}

// Turn one goes to one node, and turn two to another.
func TestTheNextTurn(t *testing.T) {
	t.Parallel()
	for dialect, vendor := range signingVendors {
		requests := make(chan string, 1)
		model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			requests <- string(body)
			w.Header().Set("Content-Type", "text/event-stream")
			for _, e := range vendor.events {
				fmt.Fprintf(w, "data: %s\n\n", e)
			}
		})
		server := httptest.NewServer(model)
		t.Cleanup(server.Close)
		start := func() *node {
			const secret = "a secret of at least thirty-two bytes"
			u := &upstream.Upstream{URL: server.URL, Dialect: dialect, Transport: server.Client().Transport}
			chat := &task.Task{Upstream: u, Model: "m", Conversation: true, Tools: []upstream.Tool{{Name: "weather"}}, StateKey: secret}
			return serve(t, model, proxy.Config{
				Upstreams: map[string]*upstream.Upstream{"": {Dialect: dialect}},
				Tasks:     map[string]proxy.Task{"chat": {Prepare: chat.Prepare}}, StateKey: secret,
			})
		}
		a, b := start(), start()
		for path, request := range map[string]string{"/v1/streams": vendor.request, "/v1/tasks/chat": `{"messages":[{"role":"user","content":"Hi"}%s]}`} {
			done := a.do("POST", path+"?format=json", fmt.Sprintf(request, "")).text()
			if <-requests; !json.Valid([]byte(done)) || strings.Contains(done, "SIGNATURE") || strings.Contains(done, "THOUGHT") {
				t.Fatalf("%s %s: %s", dialect, path, done)
			}
			message := ordered.Trusted([]byte(done)).Get("message")
			more := fmt.Sprintf(`,%s,{"role":"tool","tool_call_id":%q,"content":"RAIN"}`, message.JSON(), message.Str("tool_calls", "0", "id"))
			altered := strings.Replace(more, message.Str("state"), message.Str("state")+"AAAA", 1)
			equal(t, b.do("POST", path+"?format=json", fmt.Sprintf(request, altered)).code(), "400 bad_request")
			if code := b.do("POST", path+"?format=json", fmt.Sprintf(request, more)).code(); code != "200" {
				t.Fatalf("%s %s: %s", dialect, path, code)
			}
			sent := <-requests
			for _, want := range []string{"Hi", "SIGNATURE", "Oslo", "RAIN"} {
				if strings.Count(sent, want) != 1 || strings.Contains(sent, "sp1.") {
					t.Errorf("%s %s: %s is not once in %s", dialect, path, want, sent)
				}
			}
		}
	}
}
