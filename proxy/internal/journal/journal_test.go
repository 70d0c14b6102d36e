package journal_test

import (
	"bytes"
	"testing"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

func TestOneEnding(t *testing.T) {
	var j journal.Journal
	size := j.Append(journal.Record{Kind: journal.Edit, Kept: 300, Data: []byte("[")}, journal.Record{Kind: journal.Lost})
	if j.Append(journal.Record{Kind: journal.Done}) != size {
		t.Error("the journal grew after its ending")
	}
	data, ended := j.Bytes()
	if r, _ := journal.Next(data); !ended || r.Kind != journal.Edit || r.Kept != 300 || string(r.Data) != "[" {
		t.Errorf("first record %+v, ended %t", r, ended)
	}
}

func TestCopy(t *testing.T) {
	var source journal.Journal
	var ends []int
	for _, text := range []string{"one", "two", "three"} {
		ends = append(ends, source.Append(journal.Record{Kind: journal.Raw, Data: []byte(text)}))
	}
	data, _ := source.Bytes()
	var replica journal.Journal
	for _, step := range []struct {
		name     string
		from, to int
		ok       bool
	}{
		{"a gap", ends[0], ends[1], false},
		{"half a record", 0, ends[0] - 1, false},
		{"the first", 0, ends[0], true},
		{"an overlap", 0, ends[2], true},
		{"a repeat", ends[0], ends[1], true},
	} {
		if ok := replica.Copy(step.to, data[step.from:step.to]); ok != step.ok {
			t.Errorf("%s: got %t", step.name, ok)
		}
	}
	if got, _ := replica.Bytes(); !bytes.Equal(got, data) {
		t.Errorf("copied %q, want %q", got, data)
	}
}

// These bytes are in users' stores, and nodes of other releases read them.
func TestEncodingOfV1(t *testing.T) {
	var j journal.Journal
	j.Append(
		journal.Record{Kind: journal.Note, Kept: journal.Invalid, Data: []byte(`"/a"`)},
		journal.Record{Kind: journal.Note, Kept: journal.Reasoning},
		journal.Record{Kind: journal.Note, Kept: journal.Parts},
	)
	for _, kind := range []journal.Kind{journal.Edit, journal.Raw, journal.Reset, journal.Repair, journal.Final, journal.Done} {
		j.Append(journal.Record{Kind: kind})
	}
	const want = "\x00\x01\x04\"/a\"" + "\x00\x02\x00\x00\x03\x00" + "\x01\x00\x00\x02\x00\x00\x03\x00\x00\x04\x00\x00\x05\x00\x00\x06\x00\x00"
	if data, _ := j.Bytes(); string(data) != want || journal.Failed != 7 || journal.Version != "v1" {
		t.Errorf("%s: %q", journal.Version, data)
	}
}
