package format

import (
	"bytes"
	"math"
	"time"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/stream"
)

// Options describe one reader.
type Options struct {
	Stream        string // the stream's id
	Rate          int    // bytes a second, in formats that repeat what they have sent
	HideUpstreams bool   // keep what an upstream said about a failure from this reader

	// Tape is what the stream's views share. By default a view has one of its own.
	Tape *SharedTape

	// Hold, if set, is told how many bytes the view needs, when that changes and is more
	// than a few. If it refuses, the view does without them if they are optional, and
	// otherwise breaks off.
	Hold func(size int, optional bool) bool
}

// A View is one reader's place in a journal.
type View struct {
	options   Options
	renderer  renderer
	growsOnly bool // its events do not repeat the value
	sink      Sink // nil while seeking

	doc       tape.Doc
	shared    tapeSpan // as of the last read
	text      []byte   // doc's tape: shared or, while the view is behind an edit that took bytes back, its own
	own       bool
	held      int // what Hold last allowed
	out       builder
	pos, next int  // the record being read starts at pos and ends at next
	parts     bool // the value is a list of parts

	// These compare doc with the value that was last sent.
	shown    int       // the journal's offset when it was sent
	stale    bool      // doc has changed since
	kept     int       // bytes at the start of the tape that have not changed
	invalid  []byte    // the pointers found to fail since, as in a journal's note
	edited   int       // bytes of edit records read since
	openDebt int       // the [pointerDebt] of the path to the part of it that was still growing
	due      time.Time // the earliest time to send the value again

	resumed, ended, broken, starved bool
}

// NewView returns a view at the start of a journal.
func NewView(f *Format, o Options) *View {
	if o.Tape == nil {
		o.Tape = new(SharedTape)
	}
	v := &View{options: o, growsOnly: f == Patch || f == Text}
	v.renderer = f.renderer(base{v})
	return v
}

// Seek puts a new view where the reader that got the event id left off. It
// reports false if no event of this journal can have had that id.
func (v *View) Seek(data []byte, id ID) bool {
	v.resumed, v.shared = true, v.options.Tape.advance(data)
	defer v.settle()
	reached := v.skip(data, id.Shown)
	v.flush()
	reached = reached && v.skip(data, id.Pos)
	// If the producer's node died, this node's copy of the journal may stop short of
	// what the reader got there. The id is accepted, so that it is told of the loss.
	following, _ := journal.Next(data[v.pos:])
	return reached || v.starved || following.Kind == journal.Lost
}

func (v *View) skip(data []byte, to int) bool {
	for v.pos < to && !v.starved {
		r, size := journal.Next(data[v.pos:])
		if size == 0 || r.Kind.Ends() {
			break
		}
		v.apply(r, size)
	}
	return v.pos == to
}

// Start directs the view's events to sink, and sends those that open a stream.
func (v *View) Start(sink Sink) {
	v.sink = sink
	if !v.resumed {
		v.renderer.start()
	}
}

// Read sends what is new in the journal, with all edits that have piled up as
// one event. If pacing holds that back, it returns when to call again.
func (v *View) Read(data []byte, now time.Time) (due time.Time) {
	v.shared = v.options.Tape.advance(data)
	defer v.settle()
	for v.pos < len(data) && !v.starved {
		v.apply(journal.Next(data[v.pos:]))
	}
	if !v.stale || v.ended || v.starved {
		return time.Time{}
	}
	if due = v.due.Add(-v.renderer.credit()); now.Before(due) {
		return due
	}
	v.due = now.Add(v.flush())
	return time.Time{}
}

// Near reports whether reading the journal to its end should make only a small event.
func (v *View) Near(data []byte) bool {
	const small = 4 << 10
	return len(data)-v.pos < small && (len(v.text) < small || v.growsOnly && !v.stale)
}

// Heartbeat sends filler that keeps the connection alive, if the format has any.
func (v *View) Heartbeat() { v.renderer.heartbeat() }

// Lose ends the view as if the stream's producer had gone away.
func (v *View) Lose(message string) { v.fail(v.newFailure(stream.Lost, message)) }

// Broken reports whether the connection must be broken instead of ended: the view
// was refused memory, or its format has no other way to signal its failure.
func (v *View) Broken() bool { return v.broken || v.starved }

func (v *View) apply(r journal.Record, size int) {
	v.next = v.pos + size
	switch r.Kind {
	case journal.Note:
		v.note(r.Kept, r.Data)
	case journal.Edit:
		v.edit(r)
		v.stale, v.kept, v.edited = true, min(v.kept, r.Kept), v.edited+size
	case journal.Raw:
		v.renderer.notice("raw", r.Data)
	case journal.Reset:
		v.renderer.notice("reset", r.Data)
		v.doc.Restart()
		v.invalid, v.parts = nil, false
	case journal.Repair:
		v.renderer.notice("repair", r.Data)
	case journal.Final:
		v.renderer.beforeFinal()
		v.stale = v.stale || !bytes.Equal(v.text, r.Data)
		v.setFinal(r.Data)
		v.invalid = nil
	case journal.Done:
		v.ended = true
		v.renderer.done(r.Data)
	case journal.Failed:
		if f, err := readFailure(r.Data); err == nil {
			v.fail(f)
		} else {
			v.Lose("the stream's ending cannot be read")
		}
	case journal.Lost:
		v.Lose("the node that was producing the stream went away")
	}
	v.pos = v.next
}

func (v *View) note(topic int, data []byte) {
	switch topic {
	case journal.Invalid:
		if v.invalid != nil {
			v.invalid = append(v.invalid, ',')
		}
		v.invalid = append(v.invalid, data...)
	case journal.Reasoning:
		v.renderer.notice("reasoning", data)
	case journal.Parts:
		v.parts = true
	}
}

func (v *View) fail(f failure) {
	if v.options.HideUpstreams {
		f.hideUpstream()
	}
	v.ended = true
	v.renderer.failed(f)
}

// flush sends the value if the reader does not have it, whatever the pace.
func (v *View) flush() (pause time.Duration) {
	if v.stale && !v.starved {
		v.shown = v.pos
		pause = v.renderer.show()
		v.stale, v.kept, v.edited, v.invalid = false, math.MaxInt, 0, nil
	}
	return pause
}

func (v *View) send(e Event) {
	if v.sink != nil && v.hold(0, false) { // the sink may block for long
		v.sink.Send(e)
	}
}

// sendBuilt sends e with the data that has been built.
func (v *View) sendBuilt(e Event) { v.send(v.out.event(e)) }

// addSnapshot adds the value so far to the event being built.
func (v *View) addSnapshot() {
	v.out.add(v.text)
	v.out.data = v.doc.AppendClosers(v.out.data)
}

// pace returns how long the event just built takes at the reader's rate.
func (v *View) pace() time.Duration {
	return time.Duration(v.out.size()) * time.Second / time.Duration(v.options.Rate)
}
