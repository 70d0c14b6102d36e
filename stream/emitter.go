package stream

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// An emitter yields events, and knows what the caller has been shown across resets
// and attempts.
type emitter struct {
	yield func(Event, error) bool
	gone  bool // the caller has left the loop
	doc   tape.Doc

	// While reason is set, the tapes that arrive belong to another value than doc's.
	// They take its place once they are as long as enough.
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

// hold keeps the last partial on show until a new answer has caught up with it.
func (s *emitter) hold() { s.reason, s.enough = reasonAnswer, len(s.doc.Tape()) }

// show takes the result of answerReader.update.
func (s *emitter) show(text []byte, kept int, reset bool) {
	shown := len(s.doc.Tape())
	if s.reason == "" && (reset || len(text) == 0) {
		s.reason, s.enough = reasonText, 0
		if s.resets++; s.resets > freeResets {
			s.enough = 2 * shown
		}
	}
	if s.reason != "" {
		if len(text) < max(s.enough, 1) {
			return
		}
		if kept = shown; !s.doc.Leads(text) {
			var next tape.Doc
			next.Edit(0, text)
			s.replace(next.Snapshot())
			kept = 0
		}
		s.reason = ""
	}
	if kept < shown || kept < len(text) {
		s.doc.Edit(kept, text[kept:])
		s.emit(Event{Kind: Partial, Value: s.doc.Snapshot(), Kept: kept, Stable: len(text), doc: &s.doc})
	}
}

// replace announces a reset, unless next is a repaired or finished form of what is
// shown and only adds to it.
func (s *emitter) replace(next []byte) {
	if s.reason == reasonText || !tape.Extends(s.doc.Snapshot(), next) {
		s.emit(Event{Kind: Reset, Text: cmp.Or(s.reason, reasonText)})
	}
}

// finish shows the result. Changes that were made in place were announced by their
// repair event, and need no reset.
func (s *emitter) finish(result *Result, inPlace bool) {
	if !inPlace && !s.doc.Leads(result.Value) {
		s.replace(result.Value)
	}
	s.emit(Event{Kind: Done, Value: result.Value, Result: result})
}
