package format

import (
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
}

// A View is one reader's place in a journal, and its copy of the value.
type View struct {
	options  Options
	renderer renderer
	sink     Sink // nil while seeking

	doc       tape.Doc
	pos, next int    // the record being read starts at pos and ends at next
	data      []byte // room to build an event
	parts     bool   // the value is a list of parts

	// These compare doc with the value that was last sent.
	shown    int       // the journal's offset when it was sent
	stale    bool      // doc has changed since
	kept     int       // bytes at the start of the tape that have not changed
	invalid  []byte    // the pointers found to fail since, as in a journal's note
	edited   int       // bytes of edit records read since
	openDebt int       // the [pointerDebt] of the path to the part of it that was still growing
	due      time.Time // the earliest time to send the value again

	resumed, ended, broken bool
}

// NewView returns a view at the start of a journal.
func NewView(f *Format, o Options) *View {
	v := &View{options: o}
	v.renderer = f.renderer(base{v})
	return v
}

// Seek puts a new view where the reader that got the event id left off. It
// reports false if no event of this journal can have had that id.
func (v *View) Seek(data []byte, id ID) bool {
	v.resumed = true
	reached := v.skip(data, id.Shown)
	v.flush()
	reached = reached && v.skip(data, id.Pos)
	// If the producer's node died, this node's copy of the journal may stop short of
	// what the reader got there. The id is accepted, so that it is told of the loss.
	following, _ := journal.Next(data[v.pos:])
	return reached || following.Kind == journal.Lost
}

func (v *View) skip(data []byte, to int) bool {
	for v.pos < to {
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
	for v.pos < len(data) {
		v.apply(journal.Next(data[v.pos:]))
	}
	if !v.stale || v.ended {
		return time.Time{}
	}
	if due = v.due.Add(-v.renderer.credit()); now.Before(due) {
		return due
	}
	v.due = now.Add(v.flush())
	return time.Time{}
}

// Heartbeat sends filler that keeps the connection alive, if the format has any.
func (v *View) Heartbeat() { v.renderer.heartbeat() }

// Lose ends the view as if the stream's producer had gone away.
func (v *View) Lose(message string) { v.fail(newFailure(stream.Lost, message, v.doc.Snapshot())) }

// Broken reports whether the view has ended in a failure that its format can
// signal only by breaking the connection.
func (v *View) Broken() bool { return v.broken }

func (v *View) apply(r journal.Record, size int) {
	v.next = v.pos + size
	switch r.Kind {
	case journal.Note:
		v.note(r.Kept, r.Data)
	case journal.Edit:
		v.doc.Edit(r.Kept, r.Data)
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
		v.stale = v.stale || string(v.doc.Tape()) != string(r.Data)
		v.doc.Set(r.Data)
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
	if v.stale {
		v.shown = v.pos
		pause = v.renderer.show()
		v.stale, v.kept, v.edited, v.invalid = false, math.MaxInt, 0, nil
	}
	return pause
}

func (v *View) send(e Event) {
	if v.sink != nil {
		v.sink.Send(e)
	}
}

// pace returns how long the event just built takes at the reader's rate.
func (v *View) pace() time.Duration {
	return time.Duration(len(v.data)) * time.Second / time.Duration(v.options.Rate)
}
