// Package format turns a stream's journal into the events that a reader asked
// for. It knows nothing of connections: a [Sink] frames the events.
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

	renderer func(*View) renderer
}

// EventStream is the media type of the formats that HTTP frames as SSE.
const EventStream = "text/event-stream"

// The formats.
var (
	Snapshot = &Format{"snapshot", EventStream, true, func(v *View) renderer { return snapshots{native{v}} }}
	Patch    = &Format{"patch", EventStream, true, func(v *View) renderer { return &patches{native: native{v}} }}
	JSON     = &Format{"json", "application/json", false, func(v *View) renderer { return ending{native{v}} }}
	Text     = &Format{"text", "text/plain; charset=utf-8", false, func(v *View) renderer { return &text{View: v} }}
	AGUI     = &Format{"ag-ui", EventStream, false, func(v *View) renderer { return agui{v} }}
)

// A renderer is what differs between formats. It reads the value from its view.
type renderer interface {
	start()
	show() (pause time.Duration) // sends the value; the next may follow after the pause
	notice(name string, data []byte)
	heartbeat()
	done(rest []byte) // rest is the done event's data, less the value
	failed(failure)
}

// An Event is one message to a reader. One without data is a heartbeat.
type Event struct {
	Name   string // empty in formats whose events have no names
	ID     ID     // meaningful in resumable formats
	Data   []byte // one line of JSON, but for the text format
	Status int    // of a failure: the HTTP status, if the response has not begun
}

// A Sink takes events. Their data is valid during the call.
type Sink interface{ Send(Event) }

// An ID says how much of a journal a reader has had. A value can lag behind raw
// events, which are never held back, so there are two offsets.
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
