package task

import (
	"bytes"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/stream"
)

const nextStep = "the next step begins"

// A display relays the events of several runs as one stream. It tracks what the reader has
// been shown, so as to send a reset before that is replaced.
type display struct {
	yield    sink
	doc      tape.Doc
	shown    bool // there has been a partial since the last reset, even one that only listed faults
	attempts int  // those of earlier steps
}

func (s *display) pass(event stream.Event, _ error) bool {
	switch event.Kind {
	case stream.Partial:
		s.shown = true
		s.doc.Edit(event.Kept, event.Value[event.Kept:event.Stable])
	case stream.Reset:
		s.doc, s.shown = tape.Doc{}, false // the next partial keeps nothing
	case stream.Repair:
		event.Attempt += s.attempts
	}
	return s.yield(event, nil)
}

// reset announces that what has been shown, if anything, is about to be replaced.
func (s *display) reset(reason string) bool {
	shown := s.shown
	s.doc, s.shown = tape.Doc{}, false
	return !shown || s.yield(stream.Event{Kind: stream.Reset, Text: reason}, nil)
}

// show relays a step that is not the last, and leaves its final value on display.
func (s *display) show(step events) ending {
	if !s.reset(nextStep) {
		return ending{}
	}
	end := relay(step, s.pass)
	if end.result == nil || bytes.Equal(end.result.Value, s.doc.Tape()) {
		return end
	}
	value := end.result.Value
	if !s.doc.Leads(value) && !s.reset("the step's value was repaired") ||
		!s.pass(stream.Event{Kind: stream.Partial, Value: value, Kept: len(s.doc.Tape()), Stable: len(value), Parts: end.result.Parts}, nil) {
		return ending{}
	}
	return end
}
