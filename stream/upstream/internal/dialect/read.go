package dialect

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/transport"
)

// Read feeds the body of a successful response, streamed or not, to a. It returns
// the [Turn.Fields] of the answer.
func (d *Dialect) Read(a *Answer, request Request, body io.Reader) *ordered.Value {
	r := d.NewReader(a, request)
	a.undecided.text = []byte(d.prefill(request)) // yielded with the first text
	for event := range transport.Events(body) {
		switch data := bytes.TrimSpace(event.Data); event.Kind {
		case transport.Data, transport.Unended:
			d.data(a, r, data, event.Kind == transport.Unended)
		case transport.Failure:
			a.Fail(ReadError(0, data))
		case transport.Stray, transport.Whole:
			outside(a, r, data, event.Kind == transport.Whole)
		case transport.Pause:
			a.Flush()
		case transport.TooLarge:
			a.Fail(ErrTooLarge)
		}
		if a.Done || a.Over() {
			break
		}
	}
	fields := r.Close()
	if a.Flush(); a.Output || a.Done || a.Finish != "" {
		a.Close()
	} else if len(a.Refusal.text) == 0 {
		a.Fail(&Error{Message: "the response ended before any answer", Temporary: true})
	}
	return fields
}

// data reads the data of one event.
func (d *Dialect) data(a *Answer, r Reader, data []byte, unended bool) {
	switch {
	case string(data) == "[DONE]":
		a.Done = true
	case len(data) == 0 || data[0] != '{': // a keep-alive
	case unended && !json.Valid(data): // half of an event
	case bytes.IndexByte(data, '\n') >= 0 && !json.Valid(data):
		a.Broken()
	default:
		a.Event(r, data, d.Padding)
	}
}

// outside reads text that belongs to no event: an error, or, if it is the whole
// body, an answer that was not streamed.
func outside(a *Answer, r Reader, text []byte, whole bool) {
	switch {
	case IsError(text):
		a.Fail(ReadError(0, text))
	case !whole && !bytes.ContainsAny(text, `"}`): // nothing of an event is in it
	case !whole, text[0] == '{' && !json.Valid(text):
		a.Broken()
	case text[0] == '{' && r.Whole(text):
		a.Done = true
	default:
		a.Fail(&Error{Message: "the response is not of the upstream's dialect; check its URL: " + string(text)})
	}
}

// prefill returns the start of the answer, which the vendor does not repeat.
func (d *Dialect) prefill(r Request) string {
	if len(r.Turns) == 0 {
		return r.Prefill
	}
	if last := r.Turns[len(r.Turns)-1]; last.Role == "assistant" && d.Continues != nil && d.Continues(last.Text()) {
		return last.Text()
	}
	return ""
}
