package format_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// A story is a journal, and what a reader should make of it.
type story struct {
	journal.Journal
	ends    []int          // where each record ends
	values  map[int][]byte // the value at each of those offsets
	value   []byte
	invalid map[int][]string // and the pointers that are known to fail in it
	failing []string
	faulty  func() bool // whether the next edit comes with such a pointer; nil for never
	reset   bool        // there has been a reset, and no edit since
	notices []string
	final   []byte // nil if the stream failed
}

func (s *story) add(r journal.Record) {
	end := s.Append(r)
	if s.values == nil {
		s.values, s.invalid = map[int][]byte{}, map[int][]string{}
	}
	s.ends, s.values[end], s.invalid[end] = append(s.ends, end), s.value, s.failing
}

func (s *story) notice(kind journal.Kind) {
	data := fmt.Sprintf(`{"n":%d}`, len(s.notices))
	s.notices = append(s.notices, data)
	r := journal.Record{Kind: kind, Data: []byte(data)}
	if kind == journal.Note {
		r.Kept = journal.Reasoning
	}
	s.add(r)
	s.reset = s.reset || kind == journal.Reset
}

// edit records an edit, at times with a pointer that fails and a note of a later release.
func (s *story) edit(kept int, more []byte) {
	if s.reset {
		s.failing, s.reset = nil, false
	}
	if s.faulty != nil && s.faulty() {
		pointer := fmt.Sprint("/", len(s.ends))
		s.failing = append(slices.Clip(s.failing), pointer)
		s.Append(journal.Record{Kind: journal.Note, Kept: journal.Invalid, Data: []byte(`"` + pointer + `"`)}, journal.Record{Kind: journal.Note, Kept: 99})
	}
	s.add(journal.Record{Kind: journal.Edit, Kept: kept, Data: more})
}

// answer records a model's text, which arrives in pieces of a few bytes.
func (s *story) answer(text string, pieceSize func() int, raw bool) {
	var p partialjson.Parser
	for text != "" {
		n := min(len(text), pieceSize())
		_, _ = p.WriteString(text[:n])
		if text = text[n:]; raw {
			s.notice([]journal.Kind{journal.Raw, journal.Note}[len(text)%2])
		}
		if tape, kept := p.Stable(); kept < len(tape) {
			more := bytes.Clone(tape[kept:])
			s.value = bytes.Clone(p.Snapshot())
			s.edit(kept, more)
		}
	}
}

func (s *story) done(value []byte) {
	s.final, s.value = value, value
	s.add(journal.Record{Kind: journal.Final, Data: value})
	s.Append(journal.Record{Kind: journal.Done, Data: []byte(`{"attempts":1}`)})
	data, _ := s.Bytes()
	delete(s.invalid, s.ends[len(s.ends)-1])
	s.ends[len(s.ends)-1] = len(data) // the two come together
}

func (s *story) fail() {
	s.add(journal.Record{Kind: journal.Failed, Data: []byte(`{"code":"invalid","message":"a \"b\"\nc"}`)})
}

// randomStory has up to three answers, whole or cut, with repairs and resets
// between them, and then fails, or ends with the last answer or another value.
func randomStory(rng *rand.Rand) *story {
	s, root, raw := &story{}, rng.IntN(12), rng.IntN(3) == 0
	s.faulty = func() bool { return rng.IntN(5) == 0 }
	var text string
	for attempt := range 1 + rng.IntN(3) {
		if attempt > 0 {
			s.notice(journal.Repair)
		}
		if attempt > 0 && rng.IntN(3) > 0 { // a tape may also start again unannounced
			s.notice(journal.Reset)
		}
		if rng.IntN(8) == 0 {
			root = rng.IntN(12)
		}
		text = randomJSON(rng, root, 3)
		s.answer(text[:min(len(text), rng.IntN(3*len(text)))], func() int { return 1 + rng.IntN(6) }, raw)
	}
	switch final, err := partialjson.Repair([]byte(text)); {
	case rng.IntN(4) == 0 || err != nil:
		s.fail()
	case rng.IntN(3) == 0 && !strings.Contains(text, `\d`):
		s.done(ordered.Trusted([]byte(randomJSON(rng, root, 3))).JSON())
	default:
		s.done(final)
	}
	return s
}

func randomJSON(rng *rand.Rand, kind, depth int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	switch {
	case kind == 0 || depth == 0:
		return pick("1", "12", "-0.5", "true", "null", `""`)
	case kind <= 2:
		return pick(`"plain text"`, `"\n\ndata: x\r\n"`, `"你好 😀"`, `"a\"b\\"`, `"}],"`)
	}
	items := make([]string, rng.IntN(5))
	for i := range items {
		items[i] = randomJSON(rng, rng.IntN(7), depth-1)
		if kind > 4 {
			items[i] = pick(`"a"`, `"b"`, `"c"`, `"a/~b"`, `"\"\n"`) + ":" + items[i]
		}
	}
	if kind > 4 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// events is a sink that keeps all.
type events []format.Event

func (list *events) Send(e format.Event) {
	if e.Data != nil {
		e.Data, e.More = slices.Concat(e.Data, slices.Concat(e.More...)), nil
	}
	*list = append(*list, e)
}

func (list *events) bytes() []byte {
	var all []byte
	for _, e := range *list {
		all = append(all, e.Data...)
	}
	return all
}

func newView(f *format.Format) *format.View {
	return format.NewView(f, format.Options{Stream: "S", Rate: 64 << 10})
}

// read shows a story to a view that wakes at random, from the offset from on.
func (s *story) read(v *format.View, from int, rng *rand.Rand) (got events) {
	data, _ := s.Bytes()
	v.Start(&got)
	now, sleepiness := time.Now(), 1+rng.IntN(5)
	first, _ := slices.BinarySearch(s.ends, from)
	for _, end := range s.ends[first:] {
		if end < len(data) && rng.IntN(sleepiness) > 0 {
			continue
		}
		now = now.Add(time.Duration(rng.IntN(1000)) * time.Microsecond)
		if v.Read(data[:end], now); end < len(data) && rng.IntN(20) == 0 {
			v.Heartbeat()
		}
	}
	return got
}
