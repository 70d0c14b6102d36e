package dialect

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
)

// afterFinish is how long a response may go on after its reason for finishing, to
// bring its usage or a late filter's verdict. Some never end by themselves.
const afterFinish = 3 * time.Second

// A Body is that of a successful response.
type Body interface {
	io.Reader
	// EndIn cuts it off after a while.
	EndIn(time.Duration)
}

// Read feeds the body of a successful response, streamed or not, to a. It returns
// the [Turn.Fields] of the answer.
func (d *Dialect) Read(a *Answer, request *Request, body Body) *ordered.Value {
	r := d.begin(a, request)
	finishedAt := -1 // the answer's size
	for event := range transport.Events(body) {
		data, repeated := bytes.TrimSpace(event.Data), (*Run)(nil)
		switch event.Kind {
		case transport.Data, transport.Unended:
			repeated = d.data(a, r, data, event.Kind == transport.Unended)
		case transport.Failure:
			a.Fail(ReadError(0, data))
		case transport.Stray, transport.Whole:
			outside(a, r, data, event.Kind == transport.Whole)
		case transport.Other:
			checkIgnored(a, r, data)
		case transport.Pause:
			if a.Flush(); a.Finish != "" && a.Size != finishedAt {
				finishedAt = a.Size
				body.EndIn(afterFinish)
			}
		case transport.TooLarge:
			a.Fail(ErrTooLarge)
		}
		if a.Relay != nil && !a.Over() {
			a.relay(event.Kind, data, repeated)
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

func (d *Dialect) begin(a *Answer, request *Request) Reader {
	r := d.NewReader(a, *request)
	if a.Relay != nil {
		a.Relay.Begin(func(slots *relay.Slots) relay.Rewriter { return d.NewRewriter(r, *request, slots) })
	}
	if !a.Resumed {
		a.undecided.text = []byte(d.prefill(*request)) // yielded with the first text
	}
	return r
}

// relay hands on what has just been read.
func (a *Answer) relay(kind transport.Kind, data []byte, repeated *Run) {
	room := true
	switch {
	case repeated == &a.Text:
		room = a.Relay.Repeat(data, relay.Text)
	case repeated != nil && repeated.call != nil:
		room = a.Relay.Repeat(data, relay.Call)
	case repeated != nil:
		room = a.Relay.Repeat(data, relay.None)
	case kind == transport.Data, kind == transport.Unended && (a.Done || json.Valid(data)):
		room = a.Relay.Event(data)
	case kind == transport.Other:
		a.Relay.Line(data)
	case kind == transport.Whole:
		a.Relay.Whole(data)
	case kind == transport.Pause:
		a.Relay.Pause()
	}
	if !room {
		a.Fail(ErrTooLarge)
	}
}

// data reads the data of one event. See [Answer.Event] for what it returns.
func (d *Dialect) data(a *Answer, r Reader, data []byte, unended bool) (repeated *Run) {
	switch {
	case string(data) == "[DONE]":
		a.Done = true
	case len(data) == 0 || data[0] != '{': // as a rule, a keep-alive
		outside(a, r, data, false)
	case unended && !json.Valid(data): // half of an event
	case bytes.IndexByte(data, '\n') >= 0 && !json.Valid(data):
		a.Broken()
	default:
		return a.Event(r, data, d.Padding)
	}
	return nil
}

// outside reads text that belongs to no event: an error, or, if it is the whole
// body, an answer that was not streamed.
func outside(a *Answer, r Reader, text []byte, whole bool) {
	switch {
	case IsError(text):
		a.Fail(ReadError(0, text))
	case !whole && !bytes.Contains(text, []byte("}")): // it is not the tail of an event
	case !whole, text[0] == '{' && !json.Valid(text):
		a.Broken()
	case text[0] == '{' && r.Whole(text):
		a.Done = true
	default:
		a.Fail(&Error{Message: "the response is not of the upstream's dialect; check its URL: " + string(text)})
	}
}

// checkIgnored fails the answer if a line that the standard says to ignore is what is
// left of an event. Cut at a colon, an event looks like a comment; but a real comment's
// JSON is whole, and adds nothing to an answer.
func checkIgnored(a *Answer, r Reader, line []byte) {
	if !bytes.HasSuffix(line, []byte("}")) || !bytes.Contains(line, []byte(`"`)) {
		return
	}
	object, size := line[max(bytes.IndexByte(line, '{'), 0):], a.Size
	if json.Valid(object) {
		r.Event(object)
		a.template = template{}
	}
	if !json.Valid(object) || a.Size != size {
		a.Broken()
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
