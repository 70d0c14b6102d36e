package upstream_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// BenchmarkRead reads a response from memory, framing included. Its events have
// the fields and sizes of the vendors' own.
func BenchmarkRead(b *testing.B) {
	const (
		events   = 4000
		chatHead = `data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1800000000,` +
			`"model":"gpt-4o-mini-2024-07-18","service_tier":"default","system_fingerprint":"fp_0123456789","choices":[{"index":0,"delta":`
		chatTail = `,"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"PAD"}` + "\n\n"
	)
	tokens := []string{`{\"`, "title", `\":\"`, "Lemon", " and", " butter", " gnocchi", `\",\"`, "minutes", `\":`, "25", `,\n`}
	for _, shape := range []struct {
		name               string
		dialect            upstream.Dialect
		first, event, last string
	}{
		{"chat", upstream.Chat, "", chatHead + `{"content":"TOKEN"}` + chatTail, done},
		{"chat-tool", upstream.Chat, delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"}}]}`),
			chatHead + `{"tool_calls":[{"index":0,"function":{"arguments":"TOKEN"}}]}` + chatTail, done},
		{"responses", upstream.Responses, "", "event: response.output_text.delta\n" +
			`data: {"type":"response.output_text.delta","content_index":0,"delta":"TOKEN","item_id":"msg_0123456789abcdef0123456789abcdef0123456789abcdef01",` +
			`"logprobs":[],"obfuscation":"PAD","output_index":0,"sequence_number":NUMBER}` + "\n\n", completed},
		{"anthropic", upstream.Anthropic, "", "event: content_block_delta\n" +
			`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"TOKEN"}   }` + "\n\n", messageStop},
		{"gemini", upstream.Gemini, "", `data: {"candidates": [{"content": {"parts": [{"text": "TOKEN"}],"role": "model"},"index": 0}],` +
			`"usageMetadata": {"promptTokenCount": 40,"candidatesTokenCount": NUMBER},"modelVersion": "gemini-2.5-flash","responseId": "0123456789abcdefghijklm"}` + "\r\n\r\n",
			`data: {"candidates": [{"finishReason": "STOP"}]}` + "\r\n\r\n"},
	} {
		body := []byte(shape.first)
		for i := range events {
			fill := strings.NewReplacer("TOKEN", tokens[i%len(tokens)], "PAD", "0123456789abcdefghij"[i%7:][:1+i%11], "NUMBER", fmt.Sprint(i))
			body = append(body, fill.Replace(shape.event)...)
		}
		u := canned(shape.dialect, string(body)+shape.last, nil)
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reply, err := u.Call(b.Context(), hello, nil, func(upstream.Delta) bool { return true })
				if err != nil || reply.Finish != upstream.Stop {
					b.Fatal(reply.Finish, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}
