package format_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// A view gets the same events whether it has the tape to itself or trails behind others.
func TestSharingChangesNothing(t *testing.T) {
	for seed := range uint64(500) {
		s := randomStory(rand.New(rand.NewPCG(seed, 7)))
		var tape format.SharedTape
		data, _ := s.Bytes()
		format.NewView(format.JSON, format.Options{Tape: &tape}).Read(data[:s.ends[int(seed)%len(s.ends)]], time.Now())
		for _, f := range []*format.Format{format.Patch, format.Snapshot, format.Text, format.AGUI} {
			alone := s.read(newView(f), 0, rand.New(rand.NewPCG(seed, 8)))
			trailing := s.read(format.NewView(f, format.Options{Stream: "S", Rate: 64 << 10, Tape: &tape}), 0, rand.New(rand.NewPCG(seed, 8)))
			if !bytes.Equal(alone.bytes(), trailing.bytes()) {
				t.Fatalf("seed %d, %s:\n%s\n%s", seed, f.Name, alone.bytes(), trailing.bytes())
			}
		}
	}
}

type discard struct{}

func (discard) Send(format.Event) {}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnotherViewCopiesNothing(t *testing.T) {
	for _, ending := range []func(*story){func(s *story) { s.done(s.value) }, func(s *story) { s.add(journal.Record{Kind: journal.Lost}) }} {
		s := &story{}
		s.answer(`{"a":["`+strings.Repeat("x", 1<<20)+`"]}`, func() int { return 100 << 10 }, false)
		ending(s)
		var tape format.SharedTape
		read := func(f *format.Format) {
			data, _ := s.Bytes()
			v := format.NewView(f, format.Options{Rate: 1 << 40, Tape: &tape, HideUpstreams: true})
			v.Start(discard{})
			for _, end := range s.ends[3:] {
				v.Read(data[:end], time.Now())
			}
		}
		read(format.JSON)
		for _, f := range []*format.Format{format.Patch, format.Snapshot, format.JSON, format.AGUI} {
			if size := allocated(func() { read(f) }); size > 64<<10 {
				t.Errorf("%s: %d bytes", f.Name, size)
			}
		}
	}
}

func TestViewWithoutMemory(t *testing.T) {
	s := &story{}
	s.answer("["+strings.Repeat("1,", 5000)+"1]", func() int { return 100 }, false)
	s.done(s.value)
	data, _ := s.Bytes()
	read := func(f *format.Format) (got events, broken bool) {
		v := format.NewView(f, format.Options{Hold: func(size int, _ bool) bool { return size == 0 }})
		v.Start(&got)
		v.Read(data[:s.ends[0]], time.Now())
		v.Read(data, time.Now())
		return got, v.Broken()
	}
	if got, broken := read(format.Patch); broken || !bytes.HasPrefix(got[2].Data, []byte(`{"ops":[{"op":"replace","path":"","value":`+string(s.final))) {
		t.Errorf("patch: broken %t, %.300s", broken, got.bytes())
	}
	s.Journal = journal.Journal{}
	s.ends = nil
	s.answer("["+strings.Repeat("1,", 5000), func() int { return 100 }, false)
	data, _ = s.Bytes()
	if got, broken := read(format.Text); !broken || len(got) != 1 {
		t.Errorf("text: broken %t after %d events", broken, len(got))
	}
}

func TestRewindsCostLinearCopying(t *testing.T) {
	var j journal.Journal
	var tape format.SharedTape
	v := format.NewView(format.Patch, format.Options{Tape: &tape})
	var got events
	v.Start(&got)
	j.Append(journal.Record{Kind: journal.Edit, Data: []byte(`[0`)})
	for kept := len(`[0`); kept < 200<<10; kept += len(`,"\\n"`) {
		for _, r := range []journal.Record{{Kind: journal.Edit, Kept: kept, Data: []byte(`,"\n`)}, {Kind: journal.Edit, Kept: kept + 2, Data: []byte(`\\n"`)}} {
			j.Append(r)
			data, _ := j.Bytes()
			v.Read(data, time.Now())
		}
	}
	data, _ := j.Bytes()
	if _, ever := tape.Footprint(); ever > 200*len(data) {
		t.Errorf("%d bytes of tapes for a journal of %d", ever, len(data))
	}
	if last := got[len(got)-1].Data; !bytes.Contains(last, []byte(`"op":"replace","path":"/34133","value":"\\n"`)) {
		t.Errorf("the last patch is %s", last)
	}
}
