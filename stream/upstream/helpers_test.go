package upstream_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

var hello = upstream.Request{Model: "m", Messages: []upstream.Message{{Role: "user", Text: "hi"}}}

const (
	done        = "data: [DONE]\n\n"
	completed   = `data: {"type":"response.completed","response":{"status":"completed"}}` + "\n\n"
	messageStop = `data: {"type":"message_stop"}` + "\n\n"
)

// sse makes an event of each line.
func sse(lines string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		b.WriteString("data: " + strings.TrimSpace(line) + "\n\n")
	}
	return b.String()
}

func delta(fields string) string { return sse(`{"choices":[{"index":0,"delta":` + fields + `}]}`) }

// content makes a chunk of each piece, which is already escaped.
func content(pieces ...string) (events string) {
	for _, piece := range pieces {
		events += delta(`{"content":"` + piece + `"}`)
	}
	return events
}

func finish(reason string) string {
	return sse(`{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`)
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// canned returns an upstream that answers with body from memory, through wrap if given.
func canned(d upstream.Dialect, body string, wrap func(io.Reader) io.Reader) *upstream.Upstream {
	return &upstream.Upstream{URL: "http://model.invalid/v1", Dialect: d, Transport: transport(func(*http.Request) (*http.Response, error) {
		var r io.Reader = strings.NewReader(body)
		if wrap != nil {
			r = wrap(r)
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(r)}, nil
	})}
}

// A result is the outcome of one Call.
type result struct {
	upstream.Reply
	err        error
	wrapped    bool
	commentary string
	retries    int // used
}

// call allows five retries, and checks that the deltas add up to the reply.
func call(t *testing.T, u *upstream.Upstream, r upstream.Request) (res result) {
	t.Helper()
	var text []byte
	var calls []upstream.Call
	retries := 5
	res.Reply, res.err = u.Call(t.Context(), r, &retries, func(d upstream.Delta) bool {
		switch d.Kind {
		case upstream.Begin:
			res.wrapped = d.Wrapped
		case upstream.Text:
			text = append(text, d.Text...)
		case upstream.Commentary:
			res.commentary += string(d.Text)
		case upstream.CallStart:
			calls = append(calls, upstream.Call{ID: d.ID, Name: d.Name})
		case upstream.Arguments:
			calls[d.Index].Arguments += string(d.Text)
		}
		return true
	})
	res.retries = 5 - retries
	if string(text) != res.Text || !slices.Equal(calls, res.Calls) {
		t.Errorf("deltas gave %q %v, but the reply has %q %v", text, calls, res.Text, res.Calls)
	}
	return res
}

// A vendor is a server that notes each request, and rejects those for which it
// is given a message.
type vendor struct {
	*upstream.Upstream
	mu     sync.Mutex
	bodies []*ordered.Value
	last   *http.Request
}

func newVendor(t *testing.T, d upstream.Dialect, reject func(body string) string) *vendor {
	v := &vendor{}
	v.Upstream = serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		tree, err := ordered.Parse(body)
		if err != nil {
			t.Errorf("the request is not JSON: %s", body)
		}
		v.mu.Lock()
		v.bodies, v.last = append(v.bodies, tree), r
		v.mu.Unlock()
		if reject != nil {
			if message := reject(string(body)); message != "" {
				w.WriteHeader(http.StatusBadRequest)
				_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": message}})
				return
			}
		}
		_, _ = io.WriteString(w, done)
	})
	v.Dialect = d
	return v
}

// sent makes a call that must succeed, and returns the body that did.
func (v *vendor) sent(t *testing.T, r upstream.Request) (*ordered.Value, result) {
	t.Helper()
	res := call(t, v.Upstream, r)
	if res.err != nil {
		t.Fatal(res.err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.bodies[len(v.bodies)-1], res
}

func serve(t *testing.T, h http.HandlerFunc) *upstream.Upstream {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return &upstream.Upstream{URL: s.URL + "/v1", Backoff: time.Millisecond}
}

// wantJSON compares the order of members too.
func wantJSON(t *testing.T, got *ordered.Value, want string) {
	t.Helper()
	w, err := ordered.Parse([]byte(want))
	if err != nil {
		t.Fatal(err)
	}
	if got == nil {
		got = &ordered.Value{}
	}
	if !bytes.Equal(got.JSON(), w.JSON()) {
		t.Errorf("\n got %s\nwant %s", got.JSON(), w.JSON())
	}
}
