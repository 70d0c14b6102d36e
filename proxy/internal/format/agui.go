package format

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// agui shows the value as the state of an AG-UI run. Its deltas are plain
// RFC 6902, so a growing string is sent again each time, paced like a snapshot.
type agui struct {
	base
	thread, run string
}

// aguiFormat returns the format for one run. An empty id stands for the stream's own.
func aguiFormat(thread, run string) *Format {
	return &Format{Name: "ag-ui", MediaType: EventStream, decode: decodeAGUI, renderer: func(b base) renderer {
		return agui{b, cmp.Or(thread, b.options.Stream), cmp.Or(run, b.options.Stream)}
	}}
}

// decodeAGUI reads AG-UI's RunAgentInput. The task's inputs are the members of
// forwardedProps, and messages.
func decodeAGUI(body []byte) ([]byte, *Format, error) {
	posted := ordered.Trusted(body)
	for _, id := range []string{"threadId", "runId"} {
		if !posted.Get(id).Is(ordered.String) {
			return nil, nil, errors.New("an AG-UI run needs a string " + id)
		}
	}
	props := posted.Get("forwardedProps")
	if props.Given() && !props.Is(ordered.Object) {
		return nil, nil, errors.New("forwardedProps must be an object: its members are the task's inputs")
	}
	inputs := props.With("messages", cmp.Or(posted.Get("messages"), ordered.NewArray()))
	return inputs.JSON(), aguiFormat(posted.Str("threadId"), posted.Str("runId")), nil
}

func (a agui) start() {
	a.beginRun("RUN_STARTED")
	a.finish()
}

func (a agui) show() time.Duration {
	a.begin("STATE_DELTA")
	a.data = append(a.data, `,"delta":[`...)
	start := len(a.data)
	_, whole := a.appendChanges(tape.ReplaceStrings)
	switch ops := a.data[start:]; {
	case whole || bytes.HasPrefix(ops, []byte(`{"op":"add","path":"",`)) || bytes.HasPrefix(ops, []byte(`{"op":"replace","path":"",`)):
		a.snapshot()
	case len(ops) == 0:
		return 0
	default:
		a.data = append(a.data, ']')
		a.finish()
	}
	return a.pace()
}

func (a agui) snapshot() {
	a.begin("STATE_SNAPSHOT")
	a.json("snapshot", a.doc.Snapshot())
	a.finish()
}

func (a agui) notice(name string, data []byte) {
	if name != "raw" {
		a.flush()
	}
	a.begin("CUSTOM")
	a.text("name", name)
	a.json("value", data)
	a.finish()
}

func (a agui) heartbeat() { a.send(Event{}) }

// done ends with a snapshot, which holds even if the client refused a delta, as
// it does one whose path has __proto__ in it.
func (a agui) done([]byte) {
	a.snapshot()
	a.beginRun("RUN_FINISHED")
	a.json("result", a.doc.Tape())
	a.finish()
}

func (a agui) failed(f failure) {
	a.flush()
	a.begin("RUN_ERROR")
	a.text("message", f.Message)
	a.text("code", string(f.Code))
	a.finish()
}

func (a agui) begin(kind string) {
	a.data = ordered.AppendQuote(append(a.data[:0], `{"type":`...), kind)
}

func (a agui) beginRun(kind string) {
	a.begin(kind)
	a.text("threadId", a.thread)
	a.text("runId", a.run)
}

func (a agui) text(key, value string) { a.json(key, ordered.AppendQuote(nil, value)) }

func (a agui) json(key string, value []byte) {
	a.data = append(append(ordered.AppendQuote(append(a.data, ','), key), ':'), value...)
}

func (a agui) finish() {
	a.data = append(a.data, '}')
	a.send(Event{Data: a.data})
}
