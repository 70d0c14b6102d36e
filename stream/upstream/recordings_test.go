package upstream_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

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

func TestRecordings(t *testing.T) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(corpus, "recordings", name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	var index []struct {
		File     string
		Dialect  upstream.Dialect
		Expected struct {
			Content, Refusal, Error string
			Calls                   []upstream.Call `json:"tool_calls"`
			Reason                  string          `json:"finish_reason"`
		}
	}
	if err := json.Unmarshal(read("index.json"), &index); err != nil || len(index) == 0 {
		t.Fatal("no recordings:", err)
	}
	for _, recording := range index {
		want, finish := recording.Expected, upstream.Stop
		switch {
		case want.Reason == "length":
			finish = upstream.Length
		case want.Refusal != "":
			finish = upstream.Refused
		case want.Error != "":
			finish = upstream.Cut
		}
		t.Run(recording.File, func(t *testing.T) {
			eachFraming(t, recording.Dialect, string(read(recording.File)), func(t *testing.T, got result) {
				failure, _ := errors.AsType[*upstream.Error](got.err)
				if cmp.Or(failure, &upstream.Error{}).Message != want.Error || (got.err == nil) != (want.Error == "") || got.retries > 0 {
					t.Errorf("error %v after %d retries, want %q", got.err, got.retries, want.Error)
				}
				if got.Text != want.Content || got.Refusal != want.Refusal || !slices.Equal(got.Calls, want.Calls) || got.Finish != finish {
					t.Errorf("got %+v, want %+v", got.Reply, want)
				}
			})
		})
	}
}
