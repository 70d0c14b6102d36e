package proxy

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
)

// writePiece is the most that is written under one deadline.
const writePiece = 32 << 10

type responseBuffer = [16 << 10]byte

// responseBuffers gather events into one write. A response has one only until it flushes.
var responseBuffers = sync.Pool{New: func() any { return new(responseBuffer) }}

// A response is the eventWriter of an HTTP request: SSE, or the bare data of the json
// and text formats.
type response struct {
	w        http.ResponseWriter
	control  *http.ResponseController
	format   *format.Format
	deadline deadline
	http2    bool
	direct   *direct // nil if the connection allows none
	hurried  bool    // the producer is writing, and must not wait
	buffer   []byte  // of responseBuffers, or nil
	status   int     // if not 200
	begun    bool    // the header has been written
	pending  bool    // there are events to flush
	err      error
}

func (p *Proxy) deliverHTTP(w http.ResponseWriter, r *http.Request, reader *reader) {
	defer reader.close()
	w.Header().Set(streamHeader, reader.stream.ID)
	control := http.NewResponseController(w)
	out := &response{w: w, control: control, format: reader.format, http2: r.ProtoAtLeast(2, 0), deadline: deadline{set: control.SetWriteDeadline, stall: p.limits.Stall}}
	if reader.cancel != nil { // only a stream's first reader is pushed to
		out.direct = directOf(r)
	}
	// A resumed stream may have nothing to say yet, but its client waits for the header.
	out.pending = reader.format.MediaType == format.EventStream
	if !reader.deliver(r.Context(), out) {
		abort(r, control)
	}
}

// abort breaks off a response, so that its client cannot take it for whole. It does not return.
func abort(r *http.Request, control *http.ResponseController) {
	if !r.ProtoAtLeast(1, 1) && r.Context().Err() == nil {
		reset(control)
	}
	panic(http.ErrAbortHandler)
}

// reset breaks an HTTP/1.0 connection. To close it would be to end the response
// cleanly, and a reverse proxy such as nginx would pass that on.
func reset(control *http.ResponseController) {
	conn, _, err := control.Hijack()
	if err != nil {
		return
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		time.Sleep(100 * time.Millisecond) // a reset discards what is still on its way
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// Send implements [format.Sink].
func (o *response) Send(e format.Event) {
	if o.pending = true; o.buffer == nil {
		array, _ := responseBuffers.Get().(*responseBuffer)
		o.buffer = array[:0]
	}
	if o.format.MediaType != format.EventStream {
		o.status = e.Status
		o.add(e.Data, e.More)
		return
	}
	const longestHead = 128
	if cap(o.buffer)-len(o.buffer) < longestHead {
		o.write(o.buffer, time.Now())
		o.buffer = o.buffer[:0]
	}
	if e.Data == nil {
		o.buffer = append(o.buffer, ":\n\n"...)
		return
	}
	b := o.buffer
	if o.format.Resumable {
		b = append(e.ID.Append(append(b, "id: "...)), '\n')
		b = append(append(append(b, "event: "...), e.Name...), '\n')
	}
	o.buffer = append(b, "data: "...)
	o.add(e.Data, e.More)
	o.add(blankLine, nil)
}

var blankLine = []byte("\n\n")

// add copies what fits into the buffer, and writes the rest from where it lies.
func (o *response) add(data []byte, more [][]byte) {
	n := copy(o.buffer[len(o.buffer):cap(o.buffer)], data)
	if o.buffer, data = o.buffer[:len(o.buffer)+n], data[n:]; len(data) > 0 {
		o.write(o.buffer, time.Now())
		if o.buffer = o.buffer[:0]; len(data) > cap(o.buffer)/2 {
			o.write(data, time.Now())
		} else {
			o.buffer = append(o.buffer, data...)
		}
	}
	for _, piece := range more {
		o.add(piece, nil)
	}
}

// Flush implements eventWriter.
func (o *response) Flush(now time.Time) (wrote bool, err error) {
	if !o.pending && (o.direct == nil || len(o.direct.backlog) == 0) {
		return false, nil
	}
	o.pending = false
	o.write(o.buffer, now)
	if o.buffer != nil {
		responseBuffers.Put((*responseBuffer)(o.buffer[:cap(o.buffer)]))
	}
	if o.buffer = nil; o.hurried {
		o.direct.flush()
	} else if o.err == nil {
		o.err = o.control.Flush()
	}
	if o.http2 {
		o.deadline.clear()
	}
	return true, o.err
}

// hurry implements eventWriter.
func (o *response) hurry(on bool) (ready bool) {
	ready = o.direct != nil && o.begun && o.err == nil && len(o.direct.backlog) == 0
	o.hurried = on && ready
	return ready
}

func (o *response) write(data []byte, now time.Time) {
	if o.hurried {
		o.direct.queue(data)
		return
	}
	if d := o.direct; d != nil && len(d.backlog) > 0 {
		o.err, d.backlog = o.deadline.write(d.conn, d.backlog, now), nil
	}
	if !o.begun {
		o.begun = true
		mediaType := o.format.MediaType
		if o.status != 0 {
			mediaType = format.JSON.MediaType
		}
		o.w.Header().Set("Content-Type", mediaType)
		o.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		o.w.WriteHeader(cmp.Or(o.status, http.StatusOK))
	}
	if o.err == nil {
		o.err = o.deadline.write(o.w, data, now)
	}
}

// A deadline disconnects a client that has stalled, however much it has to take.
type deadline struct {
	set     func(time.Time) error
	stall   time.Duration
	renewed time.Time
}

// clear removes the deadline until the next write. HTTP/2 needs that, since its
// deadlines also end a response that is merely idle.
func (d *deadline) clear() {
	d.renewed = time.Time{}
	_ = d.set(time.Time{})
}

// write writes data piece by piece, and gives each at least the stall limit.
func (d *deadline) write(w io.Writer, data []byte, now time.Time) error {
	for {
		if slack := d.stall / 8; now.Sub(d.renewed) > slack { // moving it for each event would cost more
			d.renewed = now
			_ = d.set(now.Add(d.stall + slack)) // not every ResponseWriter has deadlines
		}
		n, err := w.Write(data[:min(len(data), writePiece)])
		if data = data[n:]; err != nil || len(data) == 0 {
			return err
		}
		now = time.Now()
	}
}
