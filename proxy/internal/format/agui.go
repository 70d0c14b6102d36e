package format

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// agui shows the value as the state of an AG-UI run. Its deltas are plain
// RFC 6902, so a growing string is sent again each time, paced like a snapshot.
// Reasoning, and the text and calls in a list of parts, become messages too.
type agui struct {
	base
	aguiRun
	aguiMessages
}

func aguiFormat(run aguiRun) *Format {
	return &Format{Name: "ag-ui", MediaType: EventStream, decode: decodeAGUI, renderer: func(b base) renderer {
		a := &agui{base: b, aguiRun: run}
		a.thread, a.run = cmp.Or(run.thread, b.options.Stream), cmp.Or(run.run, b.options.Stream)
		return a
	}}
}

func (a *agui) start() {
	a.beginRun("RUN_STARTED")
	a.finish()
}

func (a *agui) show() time.Duration {
	a.endReasoning()
	if a.parts {
		a.sendText(a.kept < a.walker.Pos)
	}
	a.begin("STATE_DELTA")
	a.out.data = append(a.out.data, `,"delta":[`...)
	start := len(a.out.data)
	_, whole := a.appendChanges(tape.ReplaceStrings)
	switch ops := a.out.data[start:]; {
	case whole || bytes.HasPrefix(ops, []byte(`{"op":"add","path":"",`)) || bytes.HasPrefix(ops, []byte(`{"op":"replace","path":"",`)):
		a.snapshot()
	case len(ops) == 0:
		return 0
	default:
		a.out.data = append(a.out.data, ']')
		a.finish()
	}
	return a.pace()
}

func (a *agui) snapshot() {
	a.begin("STATE_SNAPSHOT")
	a.json("snapshot", nil)
	a.addSnapshot()
	a.finish()
}

func (a *agui) notice(name string, data []byte) {
	if name == "reasoning" {
		a.sendReasoning(data)
		return
	}
	if followsValue(name) {
		a.flush()
	}
	a.begin("CUSTOM")
	a.text("name", name)
	a.json("value", data)
	a.finish()
}

func (a *agui) overhead() int { return len(a.history) }

func (a *agui) heartbeat() { a.send(Event{}) }

// done ends with a snapshot, which holds even if the client refused a delta, as
// it does one whose path has __proto__ in it.
func (a *agui) done(rest []byte) {
	a.endReasoning()
	if a.parts && !a.hold(2*len(a.View.text)+ordered.TreeBytes(a.View.text), false) { // for its tree
		return
	}
	a.endTurn(ordered.Trusted(rest).Get("message"))
	a.snapshot()
	a.beginRun("RUN_FINISHED")
	a.json("result", a.doc.Tape())
	a.finish()
}

func (a *agui) failed(f failure) {
	a.flush()
	a.endReasoning()
	a.endText()
	a.begin("RUN_ERROR")
	a.text("message", f.Message)
	a.text("code", string(f.Code))
	a.finish()
}

// event sends an event whose members, given as names and values, are all strings.
func (a *agui) event(kind string, members ...string) {
	a.begin(kind)
	for pair := range slices.Chunk(members, 2) {
		a.text(pair[0], pair[1])
	}
	a.finish()
}

func (a *agui) begin(kind string) {
	a.out.begin(`{"type":`)
	a.out.data = ordered.AppendQuote(a.out.data, kind)
}

func (a *agui) beginRun(kind string) {
	a.begin(kind)
	a.text("threadId", a.thread)
	a.text("runId", a.run)
}

func (a *agui) text(key, value string) {
	a.json(key, nil)
	a.out.data = ordered.AppendQuote(a.out.data, value)
}

func (a *agui) json(key string, value []byte) {
	a.out.data = append(ordered.AppendQuote(append(a.out.data, ','), key), ':')
	a.out.add(value)
}

func (a *agui) finish() {
	a.out.data = append(a.out.data, '}')
	a.sendBuilt(Event{})
}
