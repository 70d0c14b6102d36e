package format

import (
	"bytes"
	"slices"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/stream"
)

// Corrections make the text longer than the value. Once it is maxRepeats times as
// long, plus repeatSlack bytes, nothing more is sent until the final value.
const (
	maxRepeats  = 8
	repeatSlack = 64 << 10
)

// text sends one growing JSON text. Bytes cannot be taken back, but JSON parsers keep
// the last value of a repeated key. So the root stays open until done, and a member
// of a root object is corrected by sending it again: {"a":1,"b":2,"a":7}.
type text struct {
	base
	wire   []byte      // all that was sent, less heartbeats; itself a tape
	at     tape.Walker // the end of wire
	copied int         // how many bytes of the value's tape have been sent
	member int         // where on that tape the latest member of the root starts
	resend bool        // the value must be sent again from there
	held   bool        // nothing more can be sent before the final value
	begun  bool        // a byte has been sent
}

func (t *text) show() time.Duration {
	t.resend = t.resend || t.kept < t.copied
	if t.resend && t.kept <= t.member {
		t.member = 1 // more than the latest member has changed
	}
	source := t.doc.Tape()
	if len(source) == 0 || t.held {
		return 0
	}
	if t.resend {
		t.held = t.wire[0] != '{' || source[0] != '{' || len(t.wire) > maxRepeats*len(source)+repeatSlack
		if t.held {
			return 0
		}
		t.closeMember()
		t.copied, t.resend = t.member, false
	}
	t.copy(source)
	return 0
}

// copy sends the rest of source, but for the root's closer.
func (t *text) copy(source []byte) {
	more := source[t.copied:]
	if len(more) == 0 || len(t.wire) == 0 && bytes.IndexByte([]byte(`{["`), more[0]) < 0 {
		return // a number or a literal has no closer to hold back
	}
	start := len(t.wire)
	if t.copied == 1 && t.wire[0] == '{' && more[0] != '}' {
		t.separate()
	}
	shift := len(t.wire) - t.copied
	t.wire = append(t.wire, more...)
	for t.at.Pos < len(t.wire) {
		if t.at.Depth() == 1 {
			if t.wire[t.at.Pos] == closer(t.wire[0]) {
				t.wire = t.wire[:t.at.Pos]
				break
			}
			t.member = max(t.at.Pos-shift, 1)
		}
		t.at.Next(t.wire)
	}
	t.copied = len(t.wire) - shift
	t.emit(t.wire[start:])
}

func (t *text) overhead() int { return cap(t.wire) }

func closer(opener byte) byte { return `}]"`[bytes.IndexByte([]byte(`{["`), opener)] }

// heartbeat sends a space. A string cannot take one, so it is closed first, if
// its member can be sent again.
func (t *text) heartbeat() {
	if bytes.HasPrefix(t.at.Closers(), []byte(`"`)) {
		if t.wire[0] != '{' {
			return
		}
		t.closeMember()
		t.resend = true
	}
	t.emit([]byte(" "))
}

func (t *text) done(rest []byte) {
	final := t.doc.Tape()
	var sent tape.Doc
	sent.Share(0, t.wire)
	switch {
	case sent.Leads(final):
		t.emit(final[len(t.wire):])
	case t.wire[0] == '{' && !t.hold(ordered.TreeBytes(t.wire)+ordered.TreeBytes(final), false):
	case t.wire[0] != '{' || !t.correct(ordered.Trusted(sent.Snapshot()), ordered.Trusted(final)):
		f := t.newFailure(stream.Invalid, "the final value does not fit the text already sent; the other formats can deliver it")
		f.replace(rest, "attempts", "usage", "model", "calls")
		t.failed(f)
	}
}

// correct finishes an object by sending the members that differ. It cannot delete one.
func (t *text) correct(sent, final *ordered.Value) bool {
	if final.Kind != ordered.Object || slices.ContainsFunc(sent.Keys, func(key string) bool { return final.Get(key) == nil }) {
		return false
	}
	t.closeMember()
	start := len(t.wire)
	for i, key := range final.Keys {
		if !final.Items[i].Equal(sent.Get(key)) {
			t.separate()
			t.wire = final.Items[i].Append(append(ordered.AppendQuote(t.wire, key), ':'))
		}
	}
	t.emit(append(t.wire[start:], '}'))
	return true
}

// failed makes the text invalid JSON, with a line break inside a string. Clients close a text
// that merely stops, and would take it for a success if it fitted their schema.
func (t *text) failed(f failure) {
	event := f.event()
	if !t.begun {
		t.send(event)
		return
	}
	t.closeMember()
	start := len(t.wire)
	switch {
	case start == 0:
		t.wire = append(t.wire, '"')
	case t.wire[0] == '{':
		t.separate()
		t.wire = append(t.wire, `"":"`...)
	case t.wire[0] == '[':
		t.separate()
		t.wire = append(t.wire, '"')
	}
	newline := []byte("\n")
	t.send(Event{Data: t.wire[start:], More: slices.Concat([][]byte{newline, event.Data}, event.More, [][]byte{newline})})
	t.broken = true
}

// closeMember closes all that is open but the root.
func (t *text) closeMember() {
	if t.at.Depth() > 1 {
		start := len(t.wire)
		t.wire = append(t.wire, t.at.Closers()...)
		t.wire = t.wire[:len(t.wire)-1]
		t.at.Skip(t.wire)
		t.emit(t.wire[start:])
	}
}

// separate adds the comma that the root's next child needs, if it needs one.
func (t *text) separate() {
	if len(t.wire) > 1 {
		t.wire = append(t.wire, ',')
	}
}

func (t *text) emit(data []byte) {
	if len(data) > 0 {
		t.begun = true
		t.send(Event{Data: data})
	}
}
