package upstream_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// eachFraming reads body in all the ways that must not change its meaning.
func eachFraming(t *testing.T, d upstream.Dialect, body string, check func(*testing.T, result)) {
	for name, text := range map[string]string{
		"as is":   body,
		"CRLF":    strings.ReplaceAll(body, "\n", "\r\n"),
		"CR":      strings.ReplaceAll(body, "\n", "\r"),
		"BOM":     "\uFEFF" + body,
		"unended": strings.TrimRight(body, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, wrap := range []func(io.Reader) io.Reader{nil, iotest.OneByteReader, iotest.DataErrReader} {
				u := canned(d, text, wrap)
				u.Backoff = 1
				check(t, call(t, u, hello))
			}
		})
	}
}

// A recording is an entry of a corpus's index.
type recording struct {
	File     string
	Dialect  upstream.Dialect
	Status   int
	Expected struct {
		Content, Refusal, Error string
		Calls                   []upstream.Call `json:"tool_calls"`
		Reason                  string          `json:"finish_reason"`
		NativeReason            string          `json:"native_finish_reason"`
		BlockReason             string          `json:"block_reason"`
		OtherItems              []string        `json:"other_items"`
		Signatures              int
		Usage                   *upstream.Usage
	}
}

func TestRecordings(t *testing.T) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	for _, folder := range []string{"recordings", "more-recordings"} {
		read := func(name string) []byte {
			text, err := os.ReadFile(filepath.Join(corpus, folder, name))
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
		var index []recording
		if err := json.Unmarshal(read("index.json"), &index); err != nil || len(index) == 0 {
			t.Fatal("no recordings:", err)
		}
		for _, r := range index {
			t.Run(r.File, func(t *testing.T) {
				body := string(read(r.File))
				if r.Status == 0 {
					eachFraming(t, r.Dialect, body, r.check)
					return
				}
				u := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, r.Status) })
				u.Dialect = r.Dialect
				reply, err := u.Generate(t.Context(), hello, func(upstream.Delta) bool { return true })
				r.check(t, result{Reply: reply, err: err})
			})
		}
	}
}

func (r recording) check(t *testing.T, got result) {
	want, finish := r.Expected, upstream.Stop
	switch reason := cmp.Or(want.NativeReason, want.Reason); {
	case slices.Contains([]string{"length", "max_output_tokens", "MAX_TOKENS"}, reason):
		finish = upstream.Length
	case want.Refusal != "" || want.BlockReason != "" || reason == "refusal" || reason == "SAFETY":
		finish = upstream.Refused
	case want.Error != "" || want.OtherItems != nil:
		finish = upstream.Cut
	}
	failure, _ := errors.AsType[*upstream.Error](got.err)
	if failure = cmp.Or(failure, &upstream.Error{}); want.OtherItems != nil {
		if failure.Code != "action_required" || failure.Temporary || !strings.Contains(failure.Message, want.OtherItems[0]) {
			t.Errorf("error %+v for %s", failure, want.OtherItems)
		}
	} else if failure.Message != want.Error || (got.err == nil) != (want.Error == "") || failure.Status != r.Status {
		t.Errorf("error %v, want %q", got.err, want.Error)
	}
	sameCall := func(got, want upstream.Call) bool { // an index has arguments that came as an object in its own spacing
		a, _ := ordered.Parse([]byte(cmp.Or(got.Arguments, "{}")))
		b, _ := ordered.Parse([]byte(cmp.Or(want.Arguments, "{}")))
		return got.ID == cmp.Or(want.ID, got.ID) && got.Name == want.Name && (got.Arguments == want.Arguments || a != nil && a.Equal(b))
	}
	if got.commentary+got.Text != want.Content || !strings.HasPrefix(got.Refusal, want.Refusal) || !slices.EqualFunc(got.Calls, want.Calls, sameCall) ||
		got.Finish != finish || got.retries > 0 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if u := got.Usage; want.Usage != nil && (u.InputTokens != want.Usage.InputTokens || u.OutputTokens != want.Usage.OutputTokens || u.Estimated) {
		t.Errorf("usage %+v, want %+v", u, want.Usage)
	}
	if n := strings.Count(string(got.State), `"thoughtSignature"`); n != want.Signatures {
		t.Errorf("%d signatures, want %d", n, want.Signatures)
	}
}
