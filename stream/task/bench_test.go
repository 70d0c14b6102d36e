package task_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// BenchmarkAttachment times a task with a file of 4 MB, through the proxy to a scripted model.
func BenchmarkAttachment(b *testing.B) {
	script := replay.Func(func([]byte) replay.Answer { return replay.Answer{Text: `{"total":7}`} })
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		r.Body = io.NopCloser(strings.NewReader(`{"stream":true}`))
		script.ServeHTTP(w, r)
	}))
	defer model.Close()
	read := &task.Task{Upstream: &upstream.Upstream{URL: model.URL}, Model: "m", Prompt: "Read it.", Attachments: []task.Attachment{{Input: "scan"}}}
	p, err := proxy.New(proxy.Config{
		Tasks:  map[string]proxy.Task{"read": {Prepare: read.Prepare, Attachments: read.AttachmentBytes(), Files: read.AttachedBytes}},
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		b.Fatal(err)
	}
	input := []byte(`{"scan":` + dataURL("application/pdf", pdf+strings.Repeat("scanned ", 500_000)) + `}`)
	for b.Loop() {
		request, response := httptest.NewRequest(http.MethodPost, "http://localhost/v1/tasks/read?format=json", bytes.NewReader(input)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		request.RemoteAddr = "127.0.0.1:1"
		if p.ServeHTTP(response, request); response.Code != http.StatusOK {
			b.Fatal(response.Body)
		}
	}
}
