package stream

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// An emitter yields events, and knows what the caller has been shown across resets
// and attempts.
type emitter struct {
	yield func(Event, error) bool
	gone  bool // the caller has left the loop
	doc   tape.Doc

	parts   bool     // the value is a list of parts
	settled int      // bytes of doc that events have told of as settled
	invalid []string // the pointers that they have told of

	// While reason is set, the tapes that arrive belong to another value than doc's, and
	// doc stays on show until one of them has enough bytes to take its place.
	reason string
	enough int
	resets int
}

// Each reset costs a reader the whole value again. After this many, the value has
// to double between them, which keeps the total linear.
const freeResets = 8

// The reasons for a reset.
const (
	reasonText   = "later text changed the reading"
	reasonAnswer = "the model gave a new answer"
)

func (s *emitter) emit(e Event) { s.gone = s.gone || !s.yield(e, nil) }

// emitText emits some of the model's own words. It keeps an Event, which is large, out of
// the frame of its caller, which every token passes through.
func (s *emitter) emitText(kind Kind, text []byte) {
	if len(text) > 0 {
		s.emit(Event{Kind: kind, Text: string(text)})
	}
}

// hold keeps the last partial on show until a new answer has caught up with it.
func (s *emitter) hold() { s.reason, s.enough = reasonAnswer, len(s.doc.Tape()) }

// show emits what is new in p.
func (s *emitter) show(p *progress) {
	shown, kept := len(s.doc.Tape()), p.kept
	if s.reason != "" || p.reset || kept < shown || len(p.text) == 0 {
		if kept = s.rewind(p); kept < 0 {
			return
		}
	}
	if kept == shown && kept == len(p.text) && len(p.invalid) == len(s.invalid) || s.gone {
		return
	}
	s.doc.Edit(kept, p.text[kept:])
	s.settled = max(s.settled, p.settled)
	var invalid []string
	if len(p.invalid) > len(s.invalid) {
		invalid = slices.Clone(p.invalid[len(s.invalid):])
		s.invalid = append(s.invalid, invalid...)
	}
	value := s.doc.Snapshot()
	s.gone = !s.yield(Event{Kind: Partial, Value: value, Kept: kept, Stable: len(p.text), Settled: s.settled, Invalid: invalid, Parts: s.parts, doc: &s.doc}, nil)
}

// rewind prepares to show p, which may not extend doc, and returns how many bytes of
// doc it keeps. That is negative if p is not to be shown yet.
func (s *emitter) rewind(p *progress) (kept int) {
	if s.reason == "" && (p.reset || len(p.text) == 0) {
		s.reason, s.enough = reasonText, 0
		if s.resets++; s.resets > freeResets {
			s.enough = 2 * len(s.doc.Tape())
		}
	}
	switch {
	case s.reason != "" && len(p.text) < max(s.enough, 1):
		return -1
	case s.reason != "":
		return s.replace(p)
	case p.kept < s.settled && !bytes.HasPrefix(p.text[p.kept:], s.doc.Tape()[p.kept:s.settled]):
		s.reset()
		return 0
	}
	return p.kept
}

// replace prepares to show p, which is of another value than doc, and returns how many
// bytes it keeps. It announces a reset unless p is a repaired form that only adds to doc.
func (s *emitter) replace(p *progress) (kept int) {
	defer func() { s.reason = "" }()
	if len(p.invalid) < len(s.invalid) || !slices.Equal(s.invalid, p.invalid[:len(s.invalid)]) {
		s.reset()
		return 0
	}
	if s.doc.Leads(p.text) {
		return len(s.doc.Tape())
	}
	var next tape.Doc
	if next.Edit(0, p.text); s.reason == reasonText || !s.extendedBy(next.Snapshot()) {
		s.reset()
	}
	return 0
}

// extendedBy reports whether a value only adds to what is shown. That takes a tree of each,
// so a long one is taken not to.
func (s *emitter) extendedBy(value []byte) bool {
	const long = 32 << 10
	return max(len(value), len(s.doc.Tape())) < long && s.stands(value) && tape.Extends(s.doc.Snapshot(), value)
}

// stands reports whether a value starts with all that was told as settled.
func (s *emitter) stands(value []byte) bool { return bytes.HasPrefix(value, s.doc.Tape()[:s.settled]) }

func (s *emitter) reset() {
	s.settled, s.invalid = 0, nil
	s.emit(Event{Kind: Reset, Text: cmp.Or(s.reason, reasonText)})
}

// finish shows the result. Changes that were made in place were announced by their
// repair event, and need no reset.
func (s *emitter) finish(result *Result, inPlace bool) {
	value := result.Value
	if !s.stands(value) || !inPlace && !s.doc.Leads(value) && (s.reason == reasonText || !s.extendedBy(value)) {
		s.reset()
	}
	s.emit(Event{Kind: Done, Value: value, Result: result})
}
