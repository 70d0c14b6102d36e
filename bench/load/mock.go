//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/internal/ordered"
)

// chunksHeader tells a direct caller how many tokens a document has.
const chunksHeader = "Chunks"

// mock is a scripted Chat Completions upstream. It sends each o200k token in its
// own write, in an envelope like OpenAI's.
type mock struct{ scripts sync.Map }

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/traces" {
		_, _ = io.Copy(io.Discard, r.Body)
		return
	}
	var request struct {
		Model          string
		Messages       []json.RawMessage
		ResponseFormat json.RawMessage `json:"response_format"`
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	d, badModel := parseModel(request.Model)
	if _, ok := d.known(); !ok || err != nil || badModel != nil {
		http.Error(w, "no such document", http.StatusBadRequest)
		return
	}
	var chunks [][]byte
	switch {
	case d.shape == clock:
		chunks = make([][]byte, d.size)
		chunks[0], chunks[d.size-1] = d.chunk([]byte(`{"path":"","code":"`)), d.chunk([]byte(`"}`))
	case d.shape != flawed:
		chunks = m.script(d)
	case len(request.Messages) == 1:
		chunks = d.split(bytes.Replace(d.text(), []byte(`"id":1,`), []byte(`"id":0,`), 1))
	case bytes.Contains(request.ResponseFormat, []byte(`"required":["id"]`)):
		chunks = d.split([]byte(`{"id":1}`))
	default:
		chunks = m.script(d)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set(chunksHeader, strconv.Itoa(len(chunks)))
	d.send(w, chunks)
}

func (m *mock) script(d document) [][]byte {
	cached, _ := m.scripts.LoadOrStore(d, sync.OnceValue(func() [][]byte { return d.split(d.text()) }))
	return cached.(func() [][]byte)()
}

func (d document) split(text []byte) (chunks [][]byte) {
	for _, token := range shapes.Deltas(text) {
		chunks = append(chunks, d.chunk(token))
	}
	return chunks
}

func (d document) chunk(token []byte) []byte {
	delta := `{"content":%s}`
	if d.tool {
		delta = `{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}`
	}
	return envelope(fmt.Sprintf(delta, ordered.AppendQuote(nil, token)), "null", "null")
}

func envelope(delta, finish, usage string) []byte {
	return fmt.Appendf(nil, `data: {"id":"chatcmpl-00000000000000000000000000000","object":"chat.completion.chunk","created":1767225600,`+
		`"model":"scripted-2026-01-01","service_tier":"default","system_fingerprint":"fp_0000000000",`+
		`"choices":[{"index":0,"delta":%s,"logprobs":null,"finish_reason":%s}],"usage":%s}`+"\n\n", delta, finish, usage)
}

// send writes the chunks at the document's pace. A nil one stands for the time.
func (d document) send(w http.ResponseWriter, chunks [][]byte) {
	opening, finish := `{"role":"assistant","content":""}`, `"stop"`
	if d.tool {
		opening, finish = `{"role":"assistant","tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"save","arguments":""}}]}`, `"tool_calls"`
	}
	_, _ = w.Write(envelope(opening, "null", "null"))
	control, began := http.NewResponseController(w), time.Now()
	for i, chunk := range chunks {
		if d.rate > 0 {
			time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / time.Duration(d.rate))))
		}
		if chunk == nil {
			chunk = d.chunk(fmt.Appendf(nil, "@%d;", time.Now().UnixMicro()))
		}
		if _, err := w.Write(chunk); err != nil || control.Flush() != nil {
			return
		}
	}
	usage := fmt.Sprintf(`{"prompt_tokens":10,"completion_tokens":%d,"total_tokens":%d}`, len(chunks), 10+len(chunks))
	_, _ = w.Write(append(envelope("{}", finish, usage), "data: [DONE]\n\n"...))
}
