// Package format turns a stream's journal into the events that a reader asked
// for. It knows nothing of connections: a [Sink] frames the events.
//
// Each reader has a [View]: an offset into the journal, and a place on the value's
// tape, which is its JSON so far without the closing quotes and brackets. The views
// of a stream have one [SharedTape], and send long text straight from there or from
// the journal, so a view is small however large the value is. [View.Read] applies
// the new records and calls the renderer of the reader's [Format], which builds the
// events.
//
// An edit is not an event. It only marks the value as changed, and the value is
// sent once the journal has been read to its end and the format's pace allows. So
// a slow reader gets fewer and larger events, and needs no queue. Pointers that
// are known to fail wait with the edit that they belong to. Every other record is sent
// at once.
//
// Here is a journal, and what a reader that keeps up gets in three formats:
//
//	record              snapshot            patch               text
//	Edit 0 {"a":"x      partial {"a":"x"}   add {"a":"x"}       {"a":"x
//	Edit 7 y"}          partial {"a":"xy"}  append "y" to /a    y"
//	Final {"a":"xy"}
//	Done                done {"a":"xy"}     done {"a":"xy"}     }
//
// An event's [ID] is an offset into the journal. To resume, [View.Seek] replays
// the journal up to there and sends nothing, which rebuilds what the reader has.
package format

import (
	"strconv"
	"strings"
	"time"
)

// A Format is one way to show a stream.
type Format struct {
	Name      string
	MediaType string // of an HTTP response
	Resumable bool   // its reader learns the stream's id, and its events have ids

	renderer func(base) renderer
	decode   func(body []byte) ([]byte, *Format, error) // nil if clients post a task's input as it is
}

// EventStream is the media type of the formats that HTTP frames as SSE.
const EventStream = "text/event-stream"

// The formats.
var (
	Snapshot = &Format{Name: "snapshot", MediaType: EventStream, Resumable: true, renderer: func(b base) renderer { return snapshots{native{b}} }}
	Patch    = &Format{Name: "patch", MediaType: EventStream, Resumable: true, renderer: func(b base) renderer { return patches{native{b}} }}
	JSON     = &Format{Name: "json", MediaType: "application/json", renderer: func(b base) renderer { return endingOnly{b} }}
	Text     = &Format{Name: "text", MediaType: "text/plain; charset=utf-8", renderer: func(b base) renderer { return &text{base: b} }}
	AGUI     = aguiFormat(aguiRun{})
)

// Decode reads the valid JSON that a client of this format posted to a task. It
// returns the task's input, and the format in which to answer that client, which
// may repeat parts of the request. An error's text is meant for the client.
func (f *Format) Decode(body []byte) (input []byte, reply *Format, err error) {
	if f.decode == nil {
		return body, f, nil
	}
	return f.decode(body)
}

// A renderer builds one format's events from the value in its view.
type renderer interface {
	start()
	show() (pause time.Duration)     // sends the value; the next may follow after the pause
	credit() time.Duration           // by how much the edits since then shorten that pause
	notice(name string, data []byte) // a raw, reasoning, reset or repair event
	heartbeat()
	beforeFinal()     // the final value is about to replace the last partial
	done(rest []byte) // rest is the done event's data, less the value
	failed(failure)
	overhead() int // the bytes that it holds
}

// followsValue reports whether a notice is about the value so far, which must then be
// sent first. The others come a token at a time, and would undo its pacing.
func followsValue(notice string) bool { return notice == "reset" || notice == "repair" }

// base gives a renderer its view, and does nothing at each step that a format may skip.
type base struct{ *View }

func (base) start()                {}
func (base) show() time.Duration   { return 0 }
func (base) credit() time.Duration { return 0 }
func (base) notice(string, []byte) {}
func (base) heartbeat()            {}
func (base) beforeFinal()          {}
func (base) overhead() int         { return 0 }

// An Event is one message to a reader. One without data is a heartbeat.
type Event struct {
	Name   string   // empty in formats whose events have no names
	ID     ID       // meaningful in resumable formats
	Data   []byte   // one line of JSON, but for the text format
	More   [][]byte // the rest of Data, if it is in pieces
	Status int      // of a failure: the HTTP status, if the response has not begun
}

// Size returns the length of the event's data.
func (e *Event) Size() int {
	size := len(e.Data)
	for _, piece := range e.More {
		size += len(piece)
	}
	return size
}

// A Sink takes events. Their data is valid during the call.
type Sink interface{ Send(Event) }

// An ID says how much of a journal a reader has received. It has two offsets,
// because pacing can delay the value while raw and reasoning events are sent at once.
type ID struct {
	Shown int // the reader has the value as it was here
	Pos   int // and every other event up to here
}

// End is the id of every ending. It is the same on every node, whatever each
// knows of the stream.
var End = ID{-1, -1}

// Append appends the id as text.
func (id ID) Append(dst []byte) []byte {
	if id == End {
		return append(dst, "end"...)
	}
	if id.Shown != id.Pos {
		dst = append(strconv.AppendInt(dst, int64(id.Shown), 10), '-')
	}
	return strconv.AppendInt(dst, int64(id.Pos), 10)
}

// ParseID reads what [ID.Append] wrote.
func ParseID(s string) (id ID, ok bool) {
	if s == "end" {
		return End, true
	}
	shown, pos, both := strings.Cut(s, "-")
	if !both {
		pos = shown
	}
	id.Shown, _ = strconv.Atoi(shown) // an error fails the comparison below
	id.Pos, _ = strconv.Atoi(pos)
	return id, id.Shown <= id.Pos && string(id.Append(nil)) == s
}
