package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

var (
	dialectNames = []upstream.Dialect{upstream.Chat, upstream.Responses, upstream.Anthropic, upstream.Gemini}
	dialectHello = upstream.Request{Model: "m", Messages: []upstream.Message{{Role: "user", Text: "hi"}}}
)

// A dialectVendor answers from memory. It fails the test on a request that is not JSON.
type dialectVendor struct {
	t       *testing.T
	respond func() (status int, body io.Reader)
}

func (v dialectVendor) RoundTrip(r *http.Request) (*http.Response, error) {
	if sent, _ := io.ReadAll(r.Body); !json.Valid(sent) {
		v.t.Fatalf("sent %s", sent)
	}
	status, body := v.respond()
	return &http.Response{StatusCode: status, Body: io.NopCloser(body)}, nil
}

func dialectUpstream(t *testing.T, which uint8, respond func() (int, io.Reader)) *upstream.Upstream {
	return &upstream.Upstream{URL: "http://model.invalid", Dialect: dialectNames[int(which)%len(dialectNames)], Transport: dialectVendor{t, respond}}
}

// dialectRead reads a response, and checks that its deltas add up to its reply.
func dialectRead(t *testing.T, which uint8, r upstream.Request, body io.Reader) (upstream.Reply, error) {
	var text []byte
	var calls []upstream.Call
	u := dialectUpstream(t, which, func() (int, io.Reader) { return http.StatusOK, body })
	reply, err := u.Call(t.Context(), r, nil, func(d upstream.Delta) bool {
		switch d.Kind {
		case upstream.Text:
			text = append(text, d.Text...)
		case upstream.CallStart:
			if d.Index != len(calls) || d.ID == "" || slices.ContainsFunc(calls, func(c upstream.Call) bool { return c.ID == d.ID }) {
				t.Fatalf("%+v follows %v", d, calls)
			}
			calls = append(calls, upstream.Call{ID: d.ID, Name: d.Name})
		case upstream.Arguments:
			calls[d.Index].Arguments += string(d.Text)
		}
		return true
	})
	if string(text) != reply.Text || !slices.Equal(calls, reply.Calls) {
		t.Fatalf("the deltas gave %q %v, and the reply %+v", text, calls, reply)
	}
	if _, ok := errors.AsType[*upstream.Error](err); err != nil && (!ok || reply.Finish == upstream.Stop) || reply.Finish == "" {
		t.Fatalf("finish %q with error %v", reply.Finish, err)
	}
	return reply, err
}

// dialectOutcome is all that must not depend on how a response was read. IDs are
// left out, as they may be made up.
func dialectOutcome(reply upstream.Reply, err error) string {
	s := fmt.Sprintf("%q %q %s %v %v", reply.Text, reply.Refusal, reply.Finish, reply.Usage, err)
	for _, c := range reply.Calls {
		s += fmt.Sprintf(" %q(%q)", c.Name, c.Arguments)
	}
	return s
}

func dialectEvents(lines ...string) []byte {
	return []byte("data: " + strings.Join(lines, "\n\ndata: ") + "\n\n")
}

var dialectChatSeed = []string{
	`{"choices":[{"index":0,"delta":{"reasoning_content":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm"}]}}]}`,
	`{"choices":[{"index":0,"delta":{"content":"<think>a</think>\ud83d"}}],"obfuscation":"x"}`,
	`{"choices":[{"index":0,"delta":{"content":"\ude00"}}],"obfuscation":"yy"}`,
	`{"choices":[{"delta":{"content":[{"type":"text","text":"b"}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"},"extra_content":{"s":1}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]}}]}`,
	`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]}}]}`,
	`{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"completion_tokens":2},"error":null}`,
}

var dialectGeminiSeed = []string{
	`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"a","thoughtSignature":"s"}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":"b"}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"text":"c"}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","willContinue":true}}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$.a[0]['b']","stringValue":"x","willContinue":true}],"willContinue":true}}]}}]}`,
	`{"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$.c","numberValue":1}]}},{"functionCall":{"name":"g","args":{"a":1}}}]}}]}`,
	`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1,"thoughtsTokenCount":2}}`,
}

// FuzzDialectResponse checks that any bytes give one sound outcome wherever the
// reads split, and a reply that can be sent back.
func FuzzDialectResponse(f *testing.F) {
	f.Add(uint8(0), dialectEvents(append(dialectChatSeed, "[DONE]")...))
	f.Add(uint8(0), []byte("\uFEFF: hi\r\nevent: error\r\ndata: {\"error\":{\"message\":\"no\"}}"))
	f.Add(uint8(0), append(dialectEvents(dialectChatSeed[3]), "error: {\"code\":500}\n\ndata: [DONE]\n\nmore\n"...))
	f.Add(uint8(0), []byte(`{"choices":[{"message":{"content":"1","tool_calls":[{"function":{"name":"f","arguments":{}}}]}}]}`))
	f.Add(uint8(1), dialectEvents(
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"r"}}`,
		`{"type":"response.output_item.added","output_index":1,"item":{"type":"message"}}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"a"}`,
		`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"a","name":"f"}}`,
		`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{}"}`,
		`{"type":"response.completed","response":{"status":"completed","store":false,"usage":{"input_tokens":1}}}`))
	f.Add(uint8(1), []byte(`{"output":[{"type":"message","content":[{"type":"output_text","text":"1"}]},{"type":"function_call","arguments":"{"}]}`))
	f.Add(uint8(2), dialectEvents(
		`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"thinking":"hm","signature":"s"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"a"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f"}}`,
		`{"type":"content_block_delta","index":2,"delta":{"partial_json":"{}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`))
	f.Add(uint8(3), dialectEvents(dialectGeminiSeed...))
	f.Add(uint8(2), []byte(`{"content":[{"type":"text","text":"1"},{"type":"tool_use","input":{"a":1}}],"stop_reason":"end_turn"}`))

	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		reply, err := dialectRead(t, which, dialectHello, bytes.NewReader(body))
		whole := dialectOutcome(reply, err)
		if bytewise := dialectOutcome(dialectRead(t, which, dialectHello, iotest.OneByteReader(bytes.NewReader(body)))); bytewise != whole {
			t.Fatalf("whole:    %s\nbytewise: %s", whole, bytewise)
		}
		again := upstream.Request{Model: "m", Messages: []upstream.Message{reply.Message, {Role: "user", Text: "again"}}}
		for next := range uint8(len(dialectNames)) {
			if _, err := dialectRead(t, next, again, strings.NewReader("data: [DONE]")); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// FuzzDialectLikeChunks checks the short path for a chunk that resembles the last
// against the general one, which a space in every other chunk forces.
func FuzzDialectLikeChunks(f *testing.F) {
	f.Add(uint8(0), strings.Join(dialectChatSeed, "\n"))
	f.Add(uint8(1), `{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"a","name":"f"}}
{"type":"response.function_call_arguments.delta","sequence_number":9,"output_index":0,"delta":"{","obfuscation":"x"}
{"type":"response.function_call_arguments.delta","sequence_number":10,"output_index":0,"delta":"}","obfuscation":"yy"}`)
	f.Add(uint8(2), `{"type":"content_block_delta","index":0,"delta":{"text":"a"} }
{"type":"content_block_delta","index":0,"delta":{"text":"b"}   }`)
	f.Add(uint8(3), strings.Join(dialectGeminiSeed, "\n"))
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		var alike, unlike []string
		for line := range strings.SplitSeq(text, "\n") {
			if strings.HasPrefix(line, `{"`) && json.Valid([]byte(line)) && !strings.Contains(line, "\r") {
				alike, unlike = append(alike, line), append(unlike, "{"+strings.Repeat(" ", len(unlike)%2)+line[1:])
			}
		}
		outcome := func(lines []string) string {
			reply, err := dialectRead(t, which, dialectHello, bytes.NewReader(dialectEvents(lines...)))
			return fmt.Sprint(dialectOutcome(reply, nil), err != nil) // an error may quote its chunk
		}
		if short, general := outcome(alike), outcome(unlike); short != general {
			t.Fatalf("short:   %s\ngeneral: %s", short, general)
		}
	})
}

// FuzzDialectText checks that text arrives exactly, wherever a vendor splits it,
// even between the halves of a surrogate pair.
func FuzzDialectText(f *testing.F) {
	for which := range uint8(len(dialectNames)) {
		f.Add(which, "{\"a\":\"😀\\ud83d 杭州\n\"}", uint64(0xF0F0F5FF))
	}
	events := []string{
		`{"choices":[{"delta":{"content":"%s"}}]}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":"%s"}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}}`,
		`{"candidates":[{"content":{"parts":[{"text":"%s"}]}}]}`,
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, cuts uint64) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "<[◁") /* which may open reasoning */ {
			return
		}
		var lines []string
		piece := ""
		units := utf16.Encode([]rune(text))
		for i, unit := range units {
			switch {
			case unit == '\\':
				piece += `\\`
			case unit >= '0' && unit <= 'z':
				piece += string(rune(unit))
			default:
				piece += fmt.Sprintf(`\u%04x`, unit)
			}
			if cuts>>(i%64)&1 == 1 || i == len(units)-1 {
				lines, piece = append(lines, fmt.Sprintf(events[int(which)%len(events)], piece)), ""
			}
		}
		reply, err := dialectRead(t, which, dialectHello, bytes.NewReader(dialectEvents(append(lines, "[DONE]")...)))
		if err != nil || reply.Text != text {
			t.Fatalf("got %q, %v", reply.Text, err)
		}
	})
}

// FuzzDialectRequest takes any request down every step. What Decode accepts
// must always be sent as JSON, and end in the vendor's error.
func FuzzDialectRequest(f *testing.F) {
	const schema = `{"type":"array","prefixItems":[{"$ref":"#"},{"const":"a"}],"items":{"allOf":[{"$ref":"#/$defs/a"},{"required":["b"]}]},` +
		`"$defs":{"a":{"type":"object","properties":{"b":{"oneOf":[true,{"format":"x"}]}},"additionalProperties":false}}}`
	f.Add(uint8(0), []byte(`{"messages":[{"role":"system","content":[]}],"response_format":{"type":"json_schema","json_schema":{"schema":{}}},"tools":[{"function":{"name":"f","strict":true,"parameters":`+schema+`}}]}`), []byte(schema))
	f.Add(uint8(1), []byte(`{"input":"hi","instructions":"x","text":{"format":{"type":"json_object"}},"tools":[{"type":"function","name":"f","parameters":{}}]}`), []byte{})
	f.Add(uint8(2), []byte(`{"messages":[{}],"system":[{}],"output_config":{"format":{"schema":`+schema+`}},"tools":[{"name":"f","input_schema":{}}]}`), []byte{})
	f.Add(uint8(3), []byte(`{"contents":{"parts":{"text":"hi"}},"generation_config":{"response_schema":{"type":"ARRAY","nullable":true,"max_items":"2"}},"tools":{"function_declarations":[{"name":"f","parameters":{"type":"OBJECT"}}]}}`), []byte{})
	f.Fuzz(func(t *testing.T, which uint8, body, schema []byte) {
		u := dialectUpstream(t, which, func() (int, io.Reader) { return http.StatusBadRequest, strings.NewReader("invalid schema") })
		r, err := u.Decode(upstream.Request{Model: "m", System: "s", Body: body, Schema: schema})
		if err != nil {
			return
		}
		retries := 10
		_, err = u.Call(t.Context(), r, &retries, func(upstream.Delta) bool { return true })
		if _, ok := errors.AsType[*upstream.Error](err); !ok || retries < 5 {
			t.Fatalf("got %v with %d retries left", err, retries)
		}
	})
}
