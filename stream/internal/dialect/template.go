package dialect

import (
	"bytes"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A template is the last event, with holes for the one piece of text that it
// brought and for its padding. Nearly every event of a stream differs from the
// one before only there:
//
//	{"id":"a1","choices":[{"delta":{"content":"▢"}}],"obfuscation":"▢"}
//
// To compare an event with the template costs a fraction of walking its members.
type template struct {
	text  []byte // empty if there is no template
	holes []hole // in order

	// What the event being read has done. Only one that adds a single piece and
	// changes nothing else becomes a template.
	run     *Run
	piece   []byte
	changes int
}

type hole struct {
	start, end int
	isPiece    bool
}

// Event has r read one event, unless it fits the template of the one before. In that case
// it returns the run to which the event has added.
func (a *Answer) Event(r Reader, data []byte, padding []string) (repeated *Run) {
	t := &a.template
	if piece, ok := t.match(data); ok {
		a.Add(t.run, piece)
		return t.run
	}
	t.text, t.piece, t.changes = t.text[:0], nil, 0
	if r.Event(data); t.changes == 1 && t.piece != nil {
		t.take(data, padding)
	}
	// Events that bring nothing may repeat the answer a few times, but not go on for ever.
	if a.unused += len(data); t.changes > 0 {
		a.unused = 0
	} else if a.unused > MaxHidden+8*a.Size {
		a.Fail(ErrTooLarge)
	}
	return nil
}

// Changed tells a that the event being read would mean something else, or do
// something more, if it came again.
func (a *Answer) Changed() { a.template.changes++ }

func (t *template) note(run *Run, piece []byte) {
	t.run, t.piece = run, piece
	t.changes++
}

// take makes a template of an event, of which t.piece is a subslice.
func (t *template) take(event []byte, padding []string) {
	start := 0
	for &event[start] != &t.piece[0] {
		start++
	}
	t.text = append(t.text, lessCloser(event)...)
	t.holes = append(t.holes[:0], hole{start, start + len(t.piece), true})
	for _, name := range padding {
		key := `,"` + name + `":`
		if i := bytes.LastIndex(t.text, []byte(key)); i >= 0 {
			if i += len(key); i < len(t.text) && t.text[i] == '"' {
				i++
			}
			t.holes = append(t.holes, hole{start: i, end: holeEnd(t.text, i)})
		}
	}
	slices.SortFunc(t.holes, func(a, b hole) int { return a.start - b.start })
	for i, h := range t.holes[1:] {
		if h.start <= t.holes[i].end { // only in JSON that is broken
			t.text = t.text[:0]
		}
	}
}

// match returns the piece that an event has in the place of the template's.
func (t *template) match(event []byte) (piece []byte, ok bool) {
	if len(t.text) == 0 {
		return nil, false
	}
	event = lessCloser(event)
	at, from := 0, 0 // in event and in t.text
	for _, h := range t.holes {
		if !bytes.HasPrefix(event[at:], t.text[from:h.start]) {
			return nil, false
		}
		start := at + h.start - from
		if at, from = holeEnd(event, start), h.end; h.isPiece {
			piece = event[start:at]
		}
	}
	return piece, bytes.Equal(event[at:], t.text[from:])
}

// holeEnd returns the end of the string's inside, or else the digits, at text[i].
func holeEnd(text []byte, i int) int {
	if text[i-1] == '"' {
		return ordered.StringEnd(text, i)
	}
	return len(text) - len(bytes.TrimLeft(text[i:], "0123456789"))
}

// lessCloser drops an event's last brace, and the spaces that some vendors pad it with.
func lessCloser(event []byte) []byte {
	if event[len(event)-1] != '}' {
		return event
	}
	return bytes.TrimRight(event[:len(event)-1], " ")
}
