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
	w := &wire{body: body, answer: a}
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(w)})
	streamed := false
	for !a.done && !a.over() && events.Next() {
		streamed, w.unframed = true, 0
		a.event(r, events.Event(), w.closed)
	}
	if errors.Is(events.Err(), bufio.ErrTooLong) {
		a.fail(ErrTooLarge)
	}
	a.stray(r, bytes.TrimSpace(w.stray[:w.line]), streamed)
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

	begun    bool
	afterCR  bool
	ended    bool // the body has ended, cleanly or not
	closed   bool // and the blank line after it has been given
	unframed int  // bytes read since the last event

	held    []byte // read from the body, and not yet passed on
	stray   []byte // lines that are not of an event stream
	line    int    // where in stray the unfinished line starts
	inField bool   // the unfinished line is of an event stream, and so not in stray
}

func (w *wire) Read(p []byte) (int, error) {
	text := w.held[:min(len(w.held), len(p))]
	switch {
	case len(text) > 0:
		n := copy(p, text[:w.sift(text)])
		w.held = w.held[n:]
		return n, nil
	case w.closed:
		return 0, io.EOF
	}
	for len(text) == 0 && !w.ended {
		if w.answer.pause(); w.answer.over() {
			return 0, io.EOF
		}
		text = p[:w.fill(p)]
	}
	if len(text) == 0 {
		w.held, w.closed = []byte("\n\n"), true
		return w.Read(p)
	}
	n := w.sift(text)
	w.held = append(w.held, text[n:]...)
	if w.unframed += len(text); max(w.unframed, len(w.stray)) > maxUnseen {
		w.answer.fail(ErrTooLarge)
	}
	return n, nil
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
