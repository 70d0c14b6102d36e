package upstream_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const (
	strictSchema = `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"integer"}},"required":["z","a"],"additionalProperties":false}`
	openSchema   = `{"type":"object","properties":{"patch":{"type":"array"}}}`
)

func TestRequestShapes(t *testing.T) {
	r := upstream.Request{
		Body: []byte("\uFEFF" + `{"seed":12345678901234567890,"stream":false}`), Model: "m", System: "Be brief.",
		Schema: []byte(strictSchema), Tools: []upstream.Tool{{Name: "f", Description: "Does f."}},
		Messages: []upstream.Message{
			{Role: "user", Text: "hi"},
			{Role: "assistant", Calls: []upstream.Call{{ID: "a", Name: "f", Arguments: `{"x":`}, {ID: "b", Name: "no.such"}}},
			{Role: "tool", CallID: "a", Text: "1"},
			{Role: "user", Text: "again"},
			{Role: "assistant", Text: " "},
			{Role: "user", Text: "and again"},
		},
	}
	const head, anyObject = `{"seed":12345678901234567890,"stream":true,"model":"m",`, `{"type":"object","properties":{}}`
	const tail = `{"role":"user","content":"and again"}]`
	for _, c := range []struct {
		dialect                  upstream.Dialect
		path, header, auth, want string
	}{
		{upstream.Chat, "/v1/chat/completions", "Authorization", "Bearer key", head + `
			"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + strictSchema + `,"strict":true}},
			"tools":[{"type":"function","function":{"name":"f","description":"Does f.","parameters":` + anyObject + `}}],
			"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"},
				{"role":"assistant","content":null,"tool_calls":[
					{"id":"a","type":"function","function":{"name":"f","arguments":"{\"invalid_arguments\":\"{\\\"x\\\":\"}"}},
					{"id":"b","type":"function","function":{"name":"no_such","arguments":"{}"}}]},
				{"role":"tool","content":"1","tool_call_id":"a"},{"role":"tool","content":"The call was not run.","tool_call_id":"b"},
				{"role":"user","content":"again"},{"role":"assistant","content":"(no answer)"},` + tail + `,
			"stream_options":{"include_usage":true}}`},
		{upstream.Responses, "/v1/responses", "Authorization", "Bearer key", head + `
			"text":{"format":{"type":"json_schema","name":"answer","schema":` + strictSchema + `,"strict":true}},
			"tools":[{"type":"function","name":"f","description":"Does f.","parameters":` + anyObject + `,"strict":false}],
			"input":[{"role":"user","content":"hi"},
				{"type":"function_call","call_id":"a","name":"f","arguments":"{\"invalid_arguments\":\"{\\\"x\\\":\"}"},
				{"type":"function_call","call_id":"b","name":"no_such","arguments":"{}"},
				{"type":"function_call_output","call_id":"a","output":"1"},{"type":"function_call_output","call_id":"b","output":"The call was not run."},
				{"role":"user","content":"again"},{"role":"assistant","content":"(no answer)"},` + tail + `,
			"instructions":"Be brief."}`},
		{upstream.Anthropic, "/v1/messages", "X-Api-Key", "key", head + `
			"output_config":{"format":{"type":"json_schema","schema":` + strictSchema + `}},
			"tools":[{"name":"f","description":"Does f.","input_schema":` + anyObject + `,"eager_input_streaming":true}],
			"messages":[{"role":"user","content":"hi"},
				{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{"invalid_arguments":"{\"x\":"}},{"type":"tool_use","id":"b","name":"no_such","input":{}}]},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"1"},
					{"type":"tool_result","tool_use_id":"b","content":"The call was not run."},{"type":"text","text":"again"}]},
				{"role":"assistant","content":[{"type":"text","text":"(no answer)"}]},` + tail + `,
			"system":"Be brief.","max_tokens":8192}`},
	} {
		t.Run(string(c.dialect), func(t *testing.T) {
			v := newVendor(t, c.dialect, nil)
			v.URL, v.Key, v.Header = v.URL+"/?api-version=1", "key\n", http.Header{"x-title": {"app"}}
			body, _ := v.sent(t, r)
			wantJSON(t, body, c.want)
			h := v.last.Header
			versioned := h.Get("Anthropic-Version") != ""
			if v.last.RequestURI != c.path+"?api-version=1" || h.Get(c.header) != c.auth || h.Get("X-Title") != "app" || versioned != (c.dialect == upstream.Anthropic) {
				t.Errorf("sent to %s with %v", v.last.RequestURI, h)
			}
		})
	}
}

func TestDecodedBodyIsSentAsWritten(t *testing.T) {
	for d, body := range map[upstream.Dialect]string{
		upstream.Chat: `{"model":"m","messages":[{"role":"user","content":"hi"}],"n":1,"stream":true,"stream_options":{"x":1,"include_usage":true},
			"response_format":{"type":"json_schema","json_schema":{"name":"mine","strict":true,"schema":` + strictSchema + `}},
			"tools":[{"type":"web_search"},{"type":"function","function":{"name":"f","strict":true,"parameters":` + openSchema + `}}],"tool_choice":"auto"}`,
		upstream.Responses: `{"model":"m","input":"hi","stream":true,"text":{"verbosity":"low","format":{"type":"json_schema","name":"mine","strict":true,"schema":` + strictSchema + `}},
			"tools":[{"type":"web_search"},{"type":"function","name":"f","strict":true,"parameters":` + openSchema + `}],"tool_choice":"auto"}`,
		upstream.Anthropic: `{"model":"m","messages":[{"role":"user","content":"hi"}],"max_tokens":5,"stream":true,
			"output_config":{"effort":"low","format":{"type":"json_schema","schema":` + strictSchema + `}},
			"tools":[{"type":"web_search_20250305","name":"web_search"},{"name":"f","strict":true,"input_schema":` + openSchema + `}],"tool_choice":{"type":"auto"}}`,
	} {
		t.Run(string(d), func(t *testing.T) {
			v := newVendor(t, d, nil)
			r, err := v.Decode(upstream.Request{Body: []byte(body)})
			if err != nil || r.Model != "m" || string(r.Schema) != strictSchema || len(r.Tools) != 1 || string(r.Tools[0].Schema) != openSchema {
				t.Fatalf("got %+v, %v", r, err)
			}
			sent, _ := v.sent(t, r)
			wantJSON(t, sent, body)

			r.Schema, r.NoTools = []byte(openSchema), true
			sent, _ = v.sent(t, r)
			text := string(sent.JSON())
			if !strings.Contains(text, openSchema) || strings.Contains(text, `"strict":true`) || strings.Contains(text, "tool") ||
				strings.Contains(text, "low") != strings.Contains(body, "low") {
				t.Errorf("with another schema and no tools, sent %s", text)
			}
		})
	}
}

func TestBadRequests(t *testing.T) {
	const ok = `"model":"m","messages":[{"role":"user","content":"hi"}]`
	for want, r := range map[string]upstream.Request{
		"request is not JSON":     {Body: []byte(`{`)},
		"must be a JSON object":   {Body: []byte(`[]`)},
		"names no model":          {Body: []byte(`{"model":5}`)},
		"has no messages":         {Model: "m", System: "only"},
		"messages must be a list": {Body: []byte(`{"model":"m","messages":["hi"]}`)},
		"n must be 1":             {Body: []byte(`{` + ok + `,"n":2}`)},
		"tools must be a list":    {Body: []byte(`{` + ok + `,"tools":{}}`)},
		"has no schema":           {Body: []byte(`{` + ok + `,"response_format":{"type":"json_schema"}}`)},
		"schema is not JSON":      {Body: []byte(`{` + ok + `}`), Schema: []byte(`{`)},
		"has no name":             {Body: []byte(`{` + ok + `}`), Tools: []upstream.Tool{{}}},
		"two tools":               {Body: []byte(`{` + ok + `}`), Tools: []upstream.Tool{{Name: "f"}, {Name: "f"}}},
		`the role "robot"`:        {Model: "m", Messages: []upstream.Message{{Role: "robot"}}},
	} {
		if _, err := new(upstream.Upstream).Decode(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSystemJoinsTheBodys(t *testing.T) {
	body, _ := newVendor(t, upstream.Chat, nil).sent(t, upstream.Request{System: "Two.", Body: []byte(
		`{"model":"m","messages":[{"role":"developer","content":"One."},{"role":"user","content":"hi"}]}`)})
	wantJSON(t, body.At("messages", "0"), `{"role":"developer","content":"One.\n\nTwo."}`)

	body, _ = newVendor(t, upstream.Anthropic, nil).sent(t, upstream.Request{System: "Two.", Model: "m", Messages: hello.Messages, Body: []byte(
		`{"system":[{"type":"text","text":"One."}],"thinking":{"type":"enabled","budget_tokens":10000}}`)})
	wantJSON(t, body.Get("system"), `[{"type":"text","text":"One."},{"type":"text","text":"Two."}]`)
	wantJSON(t, body.Get("max_tokens"), `18192`)
}

func TestTheVendorsStateGoesBack(t *testing.T) {
	thinking := sse(`
		{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
		{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"h"}}
		{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"m"}}
		{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}
		{"type":"content_block_stop","index":0}
		{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"One."}}
		{"type":"content_block_start","index":2,"content_block":{"type":"server_tool_use","id":"s","name":"search","input":{}}}
		{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"q\":1}"}}
		{"type":"content_block_stop","index":2}`)
	claude := thinking + sse(`
		{"type":"content_block_start","index":3,"content_block":{"type":"search_tool_result","tool_use_id":"s"}}
		{"type":"content_block_stop","index":3}
		{"type":"content_block_start","index":4,"content_block":{"type":"text","text":"Two."}}
		{"type":"content_block_start","index":5,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`) + messageStop
	const (
		thought  = `{"type":"thinking","thinking":"hm","signature":"sig"},`
		searched = `{"type":"server_tool_use","id":"s","name":"search","input":{"q":1}},{"type":"search_tool_result","tool_use_id":"s"},`
	)
	items := sse(`
		{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs","summary":[]}}
		{"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg","status":"in_progress","content":[]}}
		{"type":"response.output_text.delta","output_index":1,"delta":"One."}
		{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc","call_id":"a","name":"f","status":"in_progress"}}`)
	const withoutIDs = `[{"role":"assistant","content":"One."},{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}]`
	mend := func(m *upstream.Message) { m.Text, m.Calls[0].Arguments = "New.", `{"x":1}` }

	for _, c := range []struct {
		name     string
		dialect  upstream.Dialect
		response string
		change   func(*upstream.Message)
		want     string // between the first turn and the last
	}{
		{"chat", upstream.Chat, sse(`
			{"choices":[{"delta":{"reasoning_content":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0}]}}]}
			{"choices":[{"delta":{"reasoning_content":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0,"signature":"s"}]}}]}`) +
			toolCalls(`{"id":"a","function":{"name":"f","arguments":"{"},"extra_content":{"google":{"thought_signature":"sig"}}}`) + done, mend,
			`[{"role":"assistant","content":"New.","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{\"x\":1}"},
			"extra_content":{"google":{"thought_signature":"sig"}}}],"reasoning_content":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm","index":0,"signature":"s"}]}]`},
		{"chat, as Ollama names it", upstream.Chat, delta(`{"reasoning":"hm"}`) + toolCalls(`{"id":"a","function":{"name":"f"}}`) + done, nil,
			`[{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}],"reasoning":"hm"}]`},
		{"responses, commentary", upstream.Responses, sse(`{"type":"response.output_item.done","output_index":1,"item":`+
			`{"type":"message","id":"m","phase":"commentary","content":[{"type":"output_text","text":"Hm."}]}}`) + outputText("1"), nil,
			`[{"role":"assistant","content":"Hm.","phase":"commentary"},{"role":"assistant","content":"1"}]`},
		{"chat without tools", upstream.Chat, delta(`{"reasoning_content":"hm"}`) + content("1") + done, nil, `[{"role":"assistant","content":"1"}]`},
		{"anthropic", upstream.Anthropic, claude, nil, `[{"role":"assistant","content":[` + thought + `{"type":"text","text":"One."},` + searched +
			`{"type":"text","text":"Two."},{"type":"tool_use","id":"a","name":"f","input":{}}]}]`},
		{"anthropic, changed", upstream.Anthropic, claude, mend, `[{"role":"assistant","content":[` + thought + searched +
			`{"type":"text","text":"New."},{"type":"tool_use","id":"a","name":"f","input":{"x":1}}]}]`},
		{"anthropic, cut", upstream.Anthropic, thinking, nil, `[{"role":"assistant","content":[` + thought + `{"type":"text","text":"One."}]}]`},
		{"responses", upstream.Responses, items + completed, mend, `[{"type":"reasoning","id":"rs","summary":[]},
			{"type":"message","id":"msg","status":"completed","content":[{"type":"output_text","text":"New.","annotations":[]}],"role":"assistant"},
			{"type":"function_call","id":"fc","call_id":"a","name":"f","arguments":"{\"x\":1}"}]`},
		{"responses, not stored", upstream.Responses, items + sse(`{"type":"response.completed","response":{"store":false}}`), nil, withoutIDs},
		{"responses, cut", upstream.Responses, items, nil, withoutIDs},
		{"responses, call removed", upstream.Responses, items + completed, func(m *upstream.Message) { m.Calls = nil }, `[{"role":"assistant","content":"One."}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := call(t, canned(c.dialect, c.response, nil), hello).Message
			stored, _ := json.Marshal(m)
			if m = (upstream.Message{}); json.Unmarshal(stored, &m) != nil {
				t.Fatalf("stored as %s", stored)
			}
			if c.change != nil {
				c.change(&m)
			}
			last := upstream.Message{Role: "user", Text: "again"}
			if len(m.Calls) > 0 {
				last = upstream.Message{Role: "tool", CallID: "a", Text: "1"}
			}
			body, _ := newVendor(t, c.dialect, nil).sent(t, upstream.Request{Model: "m", Messages: append(slices.Clone(hello.Messages), m, last)})
			turns := body.Get("messages")
			if turns == nil {
				turns = body.Get("input")
			}
			wantJSON(t, &ordered.Value{Kind: ordered.Array, Items: turns.Items[1 : len(turns.Items)-1]}, c.want)
		})
	}
}

func TestFiles(t *testing.T) {
	r := upstream.Request{Model: "m", Messages: []upstream.Message{{Role: "user", Text: "hi", Files: []upstream.File{
		{MediaType: "image/png", Data: []byte("a")}, {Name: "a.pdf", MediaType: "application/pdf", Data: []byte("b")}}}}}
	const png, pdf = `"data:image/png;base64,YQ=="`, `"filename":"a.pdf","file_data":"data:application/pdf;base64,Yg=="`
	for d, want := range map[upstream.Dialect]string{
		upstream.Chat:      `[{"type":"image_url","image_url":{"url":` + png + `}},{"type":"file","file":{` + pdf + `}},{"type":"text","text":"hi"}]`,
		upstream.Responses: `[{"type":"input_image","image_url":` + png + `,"detail":"auto"},{"type":"input_file",` + pdf + `},{"type":"input_text","text":"hi"}]`,
		upstream.Anthropic: `[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YQ=="}},
			{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"Yg=="},"title":"a.pdf"},{"type":"text","text":"hi"}]`,
	} {
		body, _ := newVendor(t, d, nil).sent(t, r)
		wantJSON(t, cmp.Or(body.Get("messages"), body.Get("input")).At("0", "content"), want)
	}
}

func TestFunctionsInANamespace(t *testing.T) {
	const find = `{"type":"function","name":"find","parameters":{"type":"object"}}`
	r := upstream.Request{Body: []byte(`{"model":"m","input":"hi","tools":[` + find +
		`,{"type":"namespace","name":"crm","tools":[` + find + `,{"type":"function","name":"add"}]}]}`)}
	u := canned(upstream.Responses, sse(`
		{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","call_id":"a","namespace":"crm","name":"find"}}
		{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"b","namespace":"crm","name":"add"}}`)+completed, nil)
	decoded, err := u.Decode(r)
	got := call(t, u, r)
	if err != nil || len(decoded.Tools) != 3 || len(got.Calls) != 2 || got.Calls[0].Name != "crm.find" || decoded.Tools[1].Name != "crm.find" || got.Calls[1].Name != "add" {
		t.Fatalf("tools %+v, calls %+v, %v", decoded.Tools, got.Calls, err)
	}
	r.Messages = []upstream.Message{got.Message}
	body, _ := newVendor(t, upstream.Responses, nil).sent(t, r)
	wantJSON(t, body.Get("tools"), string(ordered.Trusted(r.Body).Get("tools").JSON()))
	wantJSON(t, body.At("input", "1"), `{"type":"function_call","call_id":"a","namespace":"crm","name":"find","arguments":"{}"}`)
}
