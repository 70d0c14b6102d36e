package stream_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
)

// An example is a line of a file in testdata. One without Want must be refused.
type example struct {
	ID, Input    string
	Schema, Want json.RawMessage
	MayRefuse    bool   `json:"may_refuse"`
	Fix          string // a kind that must be among the fixes
}

func examples(t *testing.T, file string) (list []example) {
	t.Helper()
	lines, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var e example
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		list = append(list, e)
	}
	return list
}

func parseResult(text io.Reader, schema json.RawMessage, o stream.Options) (result *stream.Result, err error) {
	for event, failure := range stream.Parse(text, schema, o) {
		if err = failure; event.Kind == stream.Done {
			result = event.Result
		}
	}
	return result, err
}

// exactValue parses JSON with one spelling for each number, so that 1.50 equals 1.5.
func exactValue(text []byte) *ordered.Value {
	var respell func(*ordered.Value)
	respell = func(v *ordered.Value) {
		if n, ok := new(big.Rat).SetString(v.Text); ok && v.Kind == ordered.Number {
			v.Text = n.String()
		}
		for _, item := range v.Items {
			respell(item)
		}
	}
	v := ordered.Trusted(text)
	respell(v)
	return v
}

// read parses e whole and bytewise, and fails the test if that gives a wrong value.
func (e example) read(t *testing.T, o stream.Options) (*stream.Result, error) {
	t.Helper()
	whole, err := parseResult(strings.NewReader(e.Input), e.Schema, o)
	bytewise, _ := parseResult(iotest.OneByteReader(strings.NewReader(e.Input)), e.Schema, o)
	switch {
	case (whole == nil) != (bytewise == nil), whole != nil && (!bytes.Equal(whole.Value, bytewise.Value) || whole.FixCount != bytewise.FixCount):
		t.Errorf("%s: %q gives %+v whole, and %+v bytewise", e.ID, e.Input, whole, bytewise)
	case whole != nil && (e.Want == nil || !exactValue(whole.Value).Equal(exactValue(e.Want))):
		t.Errorf("%s: %q gives the wrong value %s", e.ID, e.Input, whole.Value)
	}
	return whole, err
}

// No text of the corpus gives a wrong value, and nine in ten of the readable ones are read.
func TestCorpus(t *testing.T) {
	for _, file := range []string{"../../partialjson/testdata/model-text.jsonl", "schema-text.jsonl"} {
		read, refused := 0, []string{}
		for _, e := range examples(t, file) {
			switch _, err := e.read(t, stream.Options{}); {
			case e.Want == nil || e.MayRefuse:
			case err == nil:
				read++
			default:
				refused = append(refused, e.ID)
			}
		}
		if t.Logf("%s: %d read; refused %v", file, read, refused); read < 9*len(refused) {
			t.Errorf("%s: only %d of %d were read", file, read, read+len(refused))
		}
	}
}

// Each rule reads its examples, with or without coercion, and refuses their near misses.
// Strict mode reads no text that is not JSON, and changes none that is.
func TestReadingRules(t *testing.T) {
	for _, e := range examples(t, "reading.jsonl") {
		for _, o := range []stream.Options{{}, {NoCoercion: true}} {
			switch result, err := e.read(t, o); {
			case e.Want == nil:
			case err != nil:
				t.Errorf("%s: %q is refused: %v", e.ID, e.Input, err)
			case e.Fix != "" && !slices.ContainsFunc(result.Fixes, func(fix partialjson.Fix) bool { return fix.Kind == e.Fix }):
				t.Errorf("%s: %q has the fixes %v", e.ID, e.Input, result.Fixes)
			}
		}
		if e.Want = nil; json.Valid([]byte(e.Input)) {
			e.Want = json.RawMessage(e.Input)
		}
		_, _ = e.read(t, stream.Options{Strict: true})
	}
}

// Only a repeated key, or the end of reasoning that had no known start, takes settled bytes back.
func TestCorpusKeepsWhatIsSettled(t *testing.T) {
	const parser = "../../partialjson/testdata/"
	for _, file := range []string{parser + "model-text.jsonl", parser + "smollm2.jsonl", parser + "rules.jsonl", "schema-text.jsonl", "reading.jsonl"} {
		read, streamed := 0, 0
		for _, e := range examples(t, file) {
			var sent []byte
			for event, err := range stream.Parse(iotest.OneByteReader(strings.NewReader(e.Input)), e.Schema, settle) {
				switch {
				case err != nil:
				case event.Kind == stream.Done:
					unforeseen := func(fix partialjson.Fix) bool {
						return fix.Kind == "repeated_key" || fix.Kind == partialjson.FixReasoning
					}
					if read++; !bytes.HasPrefix(event.Value, sent) && !slices.ContainsFunc(event.Result.Fixes, unforeseen) {
						t.Errorf("of %q, %s was settled", e.Input, sent)
					} else if 2*len(sent) >= len(event.Value) {
						streamed++
					}
				case event.Settled > len(sent) && bytes.HasPrefix(event.Value, sent):
					sent = bytes.Clone(event.Value[:event.Settled])
				}
			}
		}
		if streamed < read*6/10 {
			t.Errorf("%s: of %d, only %d were half settled before their end", file, read, streamed)
		}
	}
}
