package upstream_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// parts makes an event of each part.
func parts(each ...string) (events string) {
	for _, part := range each {
		events += sse(`{"candidates":[{"content":{"role":"model","parts":[` + part + `]}}]}`)
	}
	return events
}

func geminiEnd(reason string) string {
	return sse(`{"candidates":[{"finishReason":"` + reason + `"}]}`)
}

func TestGeminiRequest(t *testing.T) {
	v := newVendor(t, upstream.Gemini, nil)
	v.Key = "key"
	body, _ := v.sent(t, upstream.Request{
		Body: []byte(`{"model":"gemini-3","generationConfig":{"temperature":0}}`), System: "Be brief.",
		Schema: []byte(strictSchema), Tools: []upstream.Tool{{Name: "f"}},
		Messages: []upstream.Message{
			{Role: "user", Text: "hi", Files: []upstream.File{{MediaType: "image/png", Data: []byte("a")}}},
			{Role: "assistant", Calls: []upstream.Call{{ID: "a", Name: "f", Arguments: `{"x":1}`}, {ID: "b", Name: "f"}}},
			{Role: "tool", CallID: "b", Text: "2"},
			{Role: "tool", CallID: "a", Text: "1"},
		},
	})
	wantJSON(t, body, `{"generationConfig":{"temperature":0,"responseMimeType":"application/json","responseJsonSchema":`+strictSchema+`},
		"tools":[{"functionDeclarations":[{"name":"f","parametersJsonSchema":{"type":"object","properties":{}}}]}],
		"systemInstruction":{"parts":[{"text":"Be brief."}]},
		"contents":[{"role":"user","parts":[{"inlineData":{"mimeType":"image/png","data":"YQ=="}},{"text":"hi"}]},
			{"role":"model","parts":[{"functionCall":{"name":"f","args":{"x":1}},"thoughtSignature":"skip_thought_signature_validator"},{"functionCall":{"name":"f","args":{}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":"1"}}},{"functionResponse":{"name":"f","response":{"output":"2"}}}]}]}`)
	if key := v.last.Header.Get("X-Goog-Api-Key"); key != "key" || v.last.Header.Get("Authorization") != "" {
		t.Errorf("sent with %v", v.last.Header)
	}
	for model, want := range map[string]string{
		"gemini-3": "models/gemini-3", "models/a": "models/a", "tunedModels/a": "tunedModels/a", "models/../../files?a=#": "models/..%2F..%2Ffiles%3Fa=%23",
	} {
		if v.sent(t, upstream.Request{Model: model, Messages: hello.Messages}); v.last.RequestURI != "/v1/"+want+":streamGenerateContent?alt=sse" {
			t.Errorf("%s: sent to %s", model, v.last.RequestURI)
		}
	}
}

func TestGeminiSchemasInEverySpelling(t *testing.T) {
	const older = `{"type":"OBJECT","properties":{"a_b":{"type":"ARRAY","max_items":"2","items":{"type":"INTEGER","enum":["1"],"nullable":true}}}}`
	const meant = `{"type":"object","properties":{"a_b":{"type":"array","maxItems":2,"items":{"anyOf":[{"type":"integer","enum":[1]},{"type":"null"}]}}}}`
	v := newVendor(t, upstream.Gemini, nil)
	r, err := v.Decode(upstream.Request{Body: []byte(`{"model":"m","contents":{"parts":{"text":"hi"}},"generation_config":{"response_schema":` + older + `},
		"tools":[{"google_search":{}},{"function_declarations":[{"name":"f","parameters":` + older + `},{"name":"g"}]}],
		"tool_config":{"function_calling_config":{"mode":"any","allowed_function_names":["f"]}}}`)})
	if err != nil || string(r.Schema) != meant || len(r.Tools) != 2 || string(r.Tools[0].Schema) != meant || !slices.Equal(r.Forced, []string{"f"}) {
		t.Fatalf("got %s, %s, %v, %v", r.Schema, r.Tools, r.Forced, err)
	}
	body, _ := v.sent(t, r)
	wantJSON(t, body.Get("generationConfig"), `{"responseSchema":`+older+`}`)
	wantJSON(t, body.Get("tools"), `[{"googleSearch":{}},{"functionDeclarations":[{"name":"f","parameters":`+older+`},{"name":"g"}]}]`)

	body, _ = newVendor(t, upstream.Gemini, rejecting("OBJECT", "Request contains an invalid argument.")).sent(t, r)
	if system := body.Str("systemInstruction", "parts", "0", "text"); body.Get("generationConfig") != nil || !strings.Contains(system, "a_b") {
		t.Errorf("after a bare rejection, sent %s", body.JSON())
	}
	r, _ = v.Decode(upstream.Request{Model: "m", Messages: hello.Messages, Body: []byte(`{"generationConfig":{"responseFormat":[{"text":{"schema":` + meant + `}}]}}`)})
	if string(r.Schema) != meant {
		t.Errorf("from responseFormat, got %s", r.Schema)
	}
	if _, err := v.Decode(upstream.Request{Model: "m", Messages: hello.Messages, Body: []byte(`{"generationConfig":{"candidateCount":2}}`)}); err == nil {
		t.Error("two candidates are accepted")
	}
}

func TestGeminiSignaturesGoBackWhereTheyCame(t *testing.T) {
	for _, c := range [][2]string{
		{`{"text":"a"}|{"text":"b"}|{"text":"","thoughtSignature":"s"}`, `[{"text":"ab"},{"text":"","thoughtSignature":"s"}]`},
		{`{"text":"hm","thought":true}|{"text":"a","thoughtSignature":"s"}|{"text":"b"}|{"text":""}`, `[{"thoughtSignature":"s","text":"ab"}]`},
		{`{"text":"a"}|{"executableCode":{"code":"1"}}|{"text":"b"}`, `[{"text":"a"},{"executableCode":{"code":"1"}},{"text":"b"}]`},
		{`{"functionCall":{"id":"a","name":"f","args":{"x":1}},"thoughtSignature":"s"}|{"functionCall":{"name":"g"}}`,
			`[{"functionCall":{"id":"a","name":"f","args":{"x":1}},"thoughtSignature":"s"},{"functionCall":{"name":"g","args":{}}}]`},
	} {
		answer := call(t, canned(upstream.Gemini, parts(strings.Split(c[0], "|")...)+geminiEnd("STOP"), nil), hello).Message
		body, _ := newVendor(t, upstream.Gemini, nil).sent(t, upstream.Request{Model: "m", Messages: []upstream.Message{answer, hello.Messages[0]}})
		wantJSON(t, body.At("contents", "0", "parts"), c[1])
		if len(answer.Calls) > 0 {
			wantJSON(t, body.At("contents", "1", "parts", "0", "functionResponse"), `{"id":"a","name":"f","response":{"output":"The call was not run."}}`)
		}
	}
}

func TestGeminiStreamedArguments(t *testing.T) {
	const more = `,"willContinue":true`
	for _, c := range []struct {
		values       []string // the path, and the rest of its entry
		finish, want string   // no want means a broken response
	}{
		{[]string{`$.a[0].b","stringValue":"\"\ud83d"` + more, `$.a[0].b","stringValue":"\ude00"`, `$.a[1].b","boolValue":false`,
			`$.a[2][0]","nullValue":null`, `$['c.\\'d']","numberValue":1.50`, `$.e","stringValue":""`}, "STOP",
			`{"a":[{"b":"\"\ud83d\ude00"},{"b":false},[null]],"c.'d":1.50,"e":""}`},
		{[]string{`$.a","stringValue":"x"` + more, `$.b","nullValue":"NULL_VALUE"`}, "STOP", `{"a":"x","b":null}`},
		{[]string{`$.a","stringValue":"x"` + more}, "STOP", `{"a":"x`},
		{[]string{`$.a[0]","numberValue":1`}, "MAX_TOKENS", `{"a":[1`},
		{[]string{`$.a[0]","numberValue":1`, `$.a[2]","numberValue":3`}, "STOP", ""},
		{[]string{`$.a.x","numberValue":1`, `$.b","numberValue":2`, `$.a.y","numberValue":3`}, "STOP", ""},
		{[]string{`$.a","numberValue":1`, `$.a.b","numberValue":2`}, "STOP", ""},
		{[]string{`$.a[0]","numberValue":1`, `$.a.b","numberValue":2`}, "STOP", ""},
		{[]string{`$..a","numberValue":1`}, "STOP", ""},
	} {
		body := parts(`{"functionCall":{"name":"f"` + more + `}}`)
		for _, value := range c.values {
			body += parts(`{"functionCall":{"partialArgs":[{"jsonPath":"` + value + `}]` + more + `}}`)
		}
		got := call(t, canned(upstream.Gemini, body+geminiEnd(c.finish), nil), hello)
		if e, _ := errors.AsType[*upstream.Error](got.err); c.want == "" && (e == nil || !e.Temporary) || c.want != "" && (got.err != nil || got.Calls[0].Arguments != c.want) {
			t.Errorf("%s: got %+v, %v", c.values, got.Calls, got.err)
		}
	}
}
