package upstream

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

// read feeds a response body, streamed or not, to a.
func (a *answer) read(r reader, body io.Reader) {
	w := &wire{body: body, answer: a, reader: r, between: true}
	defer w.large.need(false)
	if w.stuck() { // most streams never need the decoder and its buffer
		events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(w)})
		for !a.done && !a.over() && events.Next() {
			w.deliver(events.Event())
		}
		if errors.Is(events.Err(), bufio.ErrTooLong) {
			a.fail(ErrTooLarge)
		}
	}
	a.stray(r, bytes.TrimSpace(w.stray[:w.line]), w.streamed)
	if a.output || a.done || a.finish != "" {
		a.flush()
	} else if len(a.refusal.text) == 0 {
		a.fail(&Error{Message: "the response ended before any answer", Temporary: true})
	}
}

// event reads one event. It is unended if the body stopped before its blank line.
func (a *answer) event(r reader, e ssestream.Event, unended bool) {
	data := bytes.TrimSpace(e.Data)
	switch {
	case string(data) == "[DONE]":
		a.done = true
	case e.Type == "error":
		a.fail(vendorError(0, data))
	case len(data) == 0 || data[0] != '{': // a keep-alive
	case unended && !json.Valid(data): // half of an event
	case bytes.IndexByte(data, '\n') >= 0 && !json.Valid(data):
		a.fail(errMalformed())
	default:
		r.event(data)
	}
}

// stray reads the lines that belong to no event: an error, or an answer that
// was not streamed.
func (a *answer) stray(r reader, text []byte, streamed bool) {
	text, labelled := bytes.CutPrefix(text, []byte("error:")) // older llama.cpp
	switch {
	case len(text) == 0 || a.over():
	case labelled || isError(text):
		a.fail(vendorError(0, text))
	case streamed:
	case text[0] == '{' && !json.Valid(text):
		a.fail(errMalformed())
	case text[0] == '{' && r.whole(text):
		a.done = true
	default:
		a.fail(&Error{Message: "the response is not of the upstream's dialect; check its URL: " + string(text)})
	}
}

// A wire stands between a body and ssestream, and makes up for what that leaves
// out: it drops a byte order mark, turns every line end into LF, ends the last
// event, bounds an event's size and keeps the lines that belong to none.
type wire struct {
	body   io.Reader
	answer *answer
	reader reader

	begun    bool
	streamed bool // there has been an event
	between  bool // all that ssestream has had ends with a blank line
	afterCR  bool
	ended    bool // the body has ended, cleanly or not
	closed   bool // and the blank line after it has been given
	unframed int  // bytes read since the last event

	small    [smallBuffer]byte
	large    loan
	burst    burst
	lastRead int

	held    []byte // read from the body, and not yet passed on
	stray   []byte // lines that are not of an event stream
	line    int    // where in stray the unfinished line starts
	inField bool   // the unfinished line is of an event stream, and so not in stray
}

var blankLine = []byte("\n\n")

// stuck skims the body up to text that needs ssestream, and reports whether there is any.
func (w *wire) stuck() bool {
	for w.skim(); len(w.held) == 0 && !w.answer.done; w.skim() {
		if w.answer.pause(); w.closed || w.answer.over() {
			return false
		}
		w.refill()
	}
	return !w.answer.done && !w.answer.over()
}

// Read gives ssestream one event at most, so that those after it can be skimmed.
func (w *wire) Read(p []byte) (int, error) {
	if !w.stuck() {
		return 0, io.EOF
	}
	text := w.held[:min(len(w.held), len(p))]
	if i := bytes.Index(text, blankLine); i >= 0 {
		text = text[:i+len(blankLine)]
	}
	n := copy(p, text[:w.sift(text)])
	w.held, w.between = w.held[n:], bytes.HasSuffix(text[:n], blankLine)
	if w.unframed += n; max(w.unframed, len(w.stray)) > maxUnseen {
		w.answer.fail(ErrTooLarge)
	}
	return n, nil
}

// skim delivers in place the events that are one data line, after an event line
// or not. Nearly all are, and ssestream would copy each.
func (w *wire) skim() {
	for w.between && !w.answer.done && !w.answer.over() {
		rest := w.held
		if bytes.HasPrefix(rest, []byte("event: ")) && !bytes.HasPrefix(rest, []byte("event: error")) {
			rest = rest[bytes.IndexByte(rest, '\n')+1:]
		}
		end := bytes.IndexByte(rest, '\n')
		if !bytes.HasPrefix(rest, []byte("data: ")) || end < 0 || !bytes.HasPrefix(rest[end:], blankLine) {
			return
		}
		w.held = rest[end+len(blankLine):]
		w.deliver(ssestream.Event{Data: rest[len("data: "):end]})
	}
}

func (w *wire) deliver(e ssestream.Event) {
	w.streamed, w.unframed = true, 0
	w.answer.event(w.reader, e, w.closed)
}

// refill holds what the body has next, or at its end a blank line.
func (w *wire) refill() {
	if w.ended {
		w.held, w.closed = blankLine, true
		return
	}
	w.burst.wait(w.lastRead)
	buffer := w.small[:]
	if w.large.need(w.lastRead >= len(buffer)) {
		buffer = w.large.bytes[:]
	}
	w.lastRead = w.fill(buffer)
	w.held = buffer[:w.lastRead]
}

// fill reads into p, and returns how much is left there once it is normalised.
func (w *wire) fill(p []byte) (n int) {
	var err error
	if w.begun {
		n, err = w.body.Read(p)
	} else {
		n, err = io.ReadAtLeast(w.body, p, len(byteOrderMark))
		n, w.begun = copy(p, bytes.TrimPrefix(p[:n], byteOrderMark)), true
	}
	w.ended = err != nil
	if !w.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n
	}
	out := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			out = append(out, '\n')
		} else if c != '\n' || !w.afterCR {
			out = append(out, c)
		}
		w.afterCR = c == '\r'
	}
	return len(out)
}

// sift keeps the stray lines of text, and returns how much it has read. It stops
// at one that follows an event, which may be the last that counts.
func (w *wire) sift(text []byte) (n int) {
	afterEvent := false
	for line := range bytes.Lines(text) {
		whole := line[len(line)-1] == '\n'
		if w.inField || w.line == len(w.stray) && isField(line) {
			afterEvent = afterEvent || len(line) == 1
			w.inField = !whole
		} else if afterEvent {
			break
		} else if w.stray = append(w.stray, line...); isField(w.stray[w.line:]) {
			w.stray, w.inField = w.stray[:w.line], !whole
		} else if whole {
			w.line = len(w.stray)
		}
		n += len(line)
	}
	return n
}

// isField reports whether line starts as one of an event stream does.
func isField(line []byte) bool {
	for _, start := range []string{"data:", "\n", "event:", ":", "id:", "retry:"} {
		if line[0] == start[0] && bytes.HasPrefix(line, []byte(start)) {
			return true
		}
	}
	return false
}
