package dropin_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// TestStreamingCostsFewAnswers sends messy texts both ways. One that streams must give the
// value that it gives when it is held, or an error; and that error must be rare.
func TestStreamingCostsFewAnswers(t *testing.T) {
	files, _ := filepath.Glob("../testdata/*.jsonl")
	more, _ := filepath.Glob("../../partialjson/testdata/*.jsonl")
	read, lost := 0, 0
	for _, file := range append(files, more...) {
		lines, _ := os.ReadFile(file)
		for line := range bytes.Lines(lines) {
			var e struct {
				ID, Input string
				Schema    json.RawMessage
			}
			if err := json.Unmarshal(line, &e); err != nil {
				t.Fatal(err)
			}
			a, once := apis[0], stream.Options{Attempts: 1}
			body := a.body(true, a.mode)
			if e.Schema != nil {
				body = a.body(true, a.asks(string(e.Schema)))
			}
			held := post(t, a, replay.Script(replay.Answer{Text: e.Input}), dropin.Options{Options: once, Hold: dropin.HoldAll}, body)
			got := post(t, a, replay.Script(replay.Answer{Text: e.Input}), dropin.Options{Options: once}, body)
			switch text := []byte(got.joined("text")); {
			case got.err != nil && json.Valid(text), got.err == nil && (held.err != nil || !ordered.Trusted(text).Equal(ordered.Trusted([]byte(held.joined("text"))))):
				t.Errorf("%s gave %s, but held it gives %s", e.ID, text, held.raw)
			case held.err == nil && got.err != nil:
				t.Logf("%s is lost by streaming: %q", e.ID, e.Input)
				lost++
			}
			if held.err == nil {
				read++
			}
		}
	}
	if t.Logf("%d of %d are lost", lost, read); read < 100 || lost*25 > read { // the texts are hard on purpose
		t.Fail()
	}
}
