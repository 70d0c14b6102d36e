package stream_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const (
	contactSchema = `{"type":"object","properties":{"name":{"type":"string"},"email":{"type":"string","format":"email"},` +
		`"age":{"type":"integer"}},"required":["name","email"],"additionalProperties":false}`
	tableSchema = `{"type":"object","properties":{"rows":{"type":"array","items":` + contactSchema + `},"note":{"type":"string"}}}`
	goodContact = `{"name":"Ada","email":"ada@example.org"}`
	badContact  = `{"name":"Ada","email":"ada at example"}`
	pace        = 200 * time.Microsecond // enough for pieces to arrive apart, as a rule
)

// table returns n contacts, of which those listed have a bad email.
func table(n int, bad ...int) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"name":"Person %d","email":"p%d@example.org"}`, i, i)
	}
	for _, i := range bad {
		rows[i] = strings.Replace(rows[i], "@", " at ", 1)
	}
	return `{"rows":[` + strings.Join(rows, ",") + `],"note":"end"}`
}

// A session is all that one stream did.
type session struct {
	partials []string
	settled  []string       // of each
	invalid  []string       // since the last reset
	notices  []stream.Event // resets and repairs
	raw      string
	result   *stream.Result
	failure  *stream.Failure
	requests []string
}

func client(t *testing.T, answers ...replay.Answer) (stream.Client, *replay.Server) {
	script := replay.Script(answers...)
	server := httptest.NewServer(script)
	t.Cleanup(server.Close)
	return stream.Client{Upstream: &upstream.Upstream{URL: server.URL, Backoff: time.Millisecond}}, script
}

func play(t *testing.T, r stream.Request, answers ...replay.Answer) session {
	t.Helper()
	c, script := client(t, answers...)
	r.Model, r.Prompt, r.Settle = "first", "Go.", true
	s := watch(t, c.Stream(t.Context(), r))
	for _, body := range script.Requests() {
		s.requests = append(s.requests, string(body))
	}
	return s
}

// watch records a stream, and checks what must hold for every stream.
func watch(t *testing.T, events iter.Seq2[stream.Event, error]) (s session) {
	t.Helper()
	var last, settled []byte
	announced := false
	for e, err := range events {
		if s.result != nil || s.failure != nil {
			t.Fatalf("%+v, %v after the ending", e, err)
		}
		if err != nil && !errors.As(err, &s.failure) {
			t.Fatal(err)
		}
		switch e.Kind {
		case stream.Partial, stream.Done:
			if !json.Valid(e.Value) {
				t.Fatalf("invalid JSON: %s", e.Value)
			}
			patched := e.Result != nil && slices.ContainsFunc(e.Result.Fixes, func(f partialjson.Fix) bool { return strings.HasPrefix(f.Kind, "patch_") })
			if last != nil && (!announced && !patched && !tape.Extends(last, e.Value) || !bytes.HasPrefix(last, e.Value[:e.Kept])) {
				t.Fatalf("%s became %s, keeping %d", last, e.Value, e.Kept)
			}
			if !bytes.HasPrefix(e.Value, settled) || e.Kind == stream.Partial && (e.Settled < len(settled) || e.Settled > e.Stable) {
				t.Fatalf("%s was settled, but became %s", settled, e.Value)
			}
			if e.Kind == stream.Partial {
				settled, s.invalid = bytes.Clone(e.Value[:e.Settled]), append(s.invalid, e.Invalid...)
				s.settled = append(s.settled, string(settled))
			}
			last, announced, s.result = bytes.Clone(e.Value), false, e.Result
			if e.Kind == stream.Partial {
				s.partials = append(s.partials, string(e.Value))
			}
		case stream.Reset, stream.Repair:
			s.notices, announced = append(s.notices, e), announced || e.Kind == stream.Reset
			if e.Kind == stream.Reset {
				settled, s.invalid = nil, nil
			}
		case stream.Raw:
			s.raw += e.Text
		}
	}
	if s.result == nil && s.failure == nil {
		t.Fatal("no ending")
	}
	return s
}

func (s session) wantDone(t *testing.T, value string, attempts int) {
	t.Helper()
	if s.result == nil {
		t.Fatalf("failed: %v", s.failure)
	}
	if string(s.result.Value) != value || s.result.Attempts != attempts {
		t.Fatalf("after %d attempts, want %d:\n got %s\nwant %s", s.result.Attempts, attempts, s.result.Value, value)
	}
}

func (s session) wantFailed(t *testing.T, code stream.Code, attempts int) {
	t.Helper()
	if s.failure == nil {
		t.Fatalf("done: %s", s.result.Value)
	}
	if s.failure.Code != code || s.failure.Attempts != attempts {
		t.Fatalf("%v after %d attempts, want %s after %d", s.failure, s.failure.Attempts, code, attempts)
	}
}

func wantIn(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in %s", piece, text)
		}
	}
}

func withSchema(schema string) stream.Request { return stream.Request{Schema: []byte(schema)} }
