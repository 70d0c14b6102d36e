package partialjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
)

func exactly(t *testing.T, text []byte) (v any) {
	t.Helper()
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

// readBytewise checks each snapshot of text, and that one write gives the same ending.
func readBytewise(t *testing.T, text []byte) (*partialjson.Parser, error) {
	t.Helper()
	var p partialjson.Parser
	for i := range text {
		_, _ = p.Write(text[i : i+1])
		var whole partialjson.Parser
		_, _ = whole.Write(text[:i+1])
		snapshot := p.Snapshot()
		if snapshot != nil && (!json.Valid(snapshot) || !utf8.Valid(snapshot)) || !bytes.Equal(snapshot, whole.Snapshot()) {
			t.Fatalf("after %q: snapshot %q bytewise, %q whole", text[:i+1], snapshot, whole.Snapshot())
		}
	}
	err := p.Close()
	value, wholeErr := partialjson.Repair(text)
	if !reflect.DeepEqual(err, wholeErr) || err == nil && !bytes.Equal(value, p.Snapshot()) {
		t.Fatalf("bytewise %q, %v; whole %q, %v", p.Snapshot(), err, value, wholeErr)
	}
	return &p, err
}

func TestModelText(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.jsonl")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(data) {
			var c struct {
				ID, Input, Refuse string
				Want              json.RawMessage
			}
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			t.Run(c.ID, func(t *testing.T) {
				p, err := readBytewise(t, []byte(c.Input))
				var syntax *partialjson.SyntaxError
				right := map[string]bool{
					"":          err == nil && reflect.DeepEqual(exactly(t, p.Snapshot()), exactly(t, append(c.Want, " 0"...))),
					"truncated": errors.Is(err, partialjson.ErrTruncated),
					"no-json":   errors.Is(err, partialjson.ErrNoJSON),
					"ambiguous": errors.As(err, &syntax),
					"any":       err != nil,
				}
				if !right[c.Refuse] {
					t.Errorf("%s\n got %s, %v\nwant %s%s", c.Input, p.Snapshot(), err, c.Want, c.Refuse)
				}
				if err == nil && json.Valid([]byte(c.Input)) != (p.FixCount() == 0) {
					t.Errorf("%s: fixes %v", c.Input, p.Fixes())
				}
			})
		}
	}
}

func TestJSONTestSuite(t *testing.T) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	files, _ := filepath.Glob(filepath.Join(corpus, "json-test-suite", "*.json"))
	if len(files) == 0 {
		t.Fatal("no files in the suite")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			p, err := readBytewise(t, text)
			if err != nil || p.FixCount()+p.Resets() > 0 || !reflect.DeepEqual(exactly(t, p.Snapshot()), exactly(t, text)) {
				t.Fatalf("%s read as %s, %v, fixes %v", text, p.Snapshot(), err, p.Fixes())
			}
			final := bytes.Clone(p.Snapshot())
			p.Reset()
			for i := range text {
				_, _ = p.Write(text[i : i+1])
				if s := p.Snapshot(); s != nil && !tape.Extends(s, final) && !bytes.Contains([]byte(file), []byte("duplicated_key")) {
					t.Fatalf("%s does not lead to %s", s, final)
				}
			}
		})
	}
}
