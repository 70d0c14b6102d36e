package dialect

import (
	"errors"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// MaxHidden is the most bytes of reasoning, and of all else that is not the answer itself.
const MaxHidden = 32 << 20

// partCost is what a part counts for beside its text.
const partCost = 256

// ErrTooLarge is the error of an event, an answer's reasoning or the events that a relay
// holds, beyond 32 MiB.
var ErrTooLarge = errors.New("the upstream sent more reasoning, or more in its events, than can be held")

// An Answer gathers one response, whatever its dialect, and passes it on as it grows.
type Answer struct {
	// Yield takes more text of a part of that kind. For a call, it first comes with
	// no text. It returns false to stop the answer.
	Yield func(kind Kind, call *ToolCall, text []byte) bool

	// Relay, if set, is given the response's events as they are read.
	Relay *relay.Relay

	Text    Run
	Refusal Run
	Thought Run // reasoning that need not be sent back
	Calls   []*ToolCall
	Finish  Finish
	Usage   Usage
	Size    int  // bytes of text of any kind that this response has brought
	Output  bool // it has yielded something other than reasoning
	Resumed bool // an earlier response began the answer
	Done    bool // the vendor has said that nothing follows
	Waiting bool // see [Answer.Await]
	Stopped bool // Yield returned false
	Err     error

	parts   []part
	started int // how many of Calls have been announced
	ids     map[string]bool
	hidden  int
	unused  int  // bytes of events since the last that brought anything
	pending *Run // has text that is yet to be yielded

	tags      reasoning.Splitter
	undecided Run // text that tags has yet to see
	withheld  int // bytes that tags has not passed on as text

	template template
}

// A part is a [Part] of an answer that is still arriving.
type part struct {
	Part
	start int // where in the answer's text it began
	call  *ToolCall
}

// NewAnswer returns an empty answer.
func NewAnswer(yield func(Kind, *ToolCall, []byte) bool) *Answer {
	return &Answer{Yield: yield, Thought: Run{Kind: Reasoning}}
}

// Resume readies a for a response that goes on with it.
func (a *Answer) Resume() {
	a.Finish, a.Usage, a.Size, a.Output, a.Done, a.Err, a.template, a.Resumed = "", Usage{}, 0, false, false, nil, template{}, true
}

// Over reports whether there is no point in reading on.
func (a *Answer) Over() bool { return a.Stopped || a.Err != nil }

// Fail ends the answer with err, after what came before it.
func (a *Answer) Fail(err error) {
	if a.Flush(); !a.Over() {
		a.Err = err
	}
}

// Charge counts n bytes that a reader holds, and reports whether it may.
func (a *Answer) Charge(n int) bool {
	a.Changed()
	return a.charge(n)
}

func (a *Answer) charge(n int) bool {
	if a.hidden += n; a.hidden > MaxHidden {
		a.Fail(ErrTooLarge)
	}
	return !a.Over()
}

// Add adds a piece of a JSON string, still escaped, to one of the answer's runs or
// to one of the reader's own.
func (a *Answer) Add(to *Run, escaped []byte) {
	if len(escaped) > 0 {
		a.template.note(to, escaped)
		a.add(to, escaped, (*Run).unescape)
	}
}

// AddPlain is [Answer.Add] for text that is not escaped.
func (a *Answer) AddPlain(to *Run, text string) {
	if a.Changed(); text != "" {
		a.add(to, []byte(text), (*Run).append)
	}
}

func (a *Answer) add(to *Run, piece []byte, write func(*Run, []byte) error) {
	a.Size += len(piece)
	if c := to.call; c != nil && !c.Started && c.Name != "" {
		a.StartCalls()
	}
	switch {
	case to == &a.Text && to.Kind != Text: // the answer may yet open with reasoning
		a.Check(write(&a.undecided, piece))
		a.split(false)
	case to.Kind == Text, to.Kind == Call, a.charge(len(piece)):
		if a.open(to) {
			a.Check(write(to, piece))
		}
	}
}

// Confirm takes all the text that a run should have from an offset on, for vendors
// that repeat it at the end. It adds what the deltas left out at their end, and fails
// the answer if they said something else.
func (a *Answer) Confirm(r *Run, from int, whole string) {
	got := r.text[from:]
	switch rest, extends := strings.CutPrefix(whole, string(got)); {
	case whole == "", r == &a.Text && a.withheld > 0: // there is nothing to compare
	case extends:
		r.high = nil
		a.AddPlain(r, rest)
	case strings.TrimSpace(whole) != strings.TrimSpace(string(got)):
		was, _ := ordered.Parse(got)
		if is, _ := ordered.Parse([]byte(whole)); was == nil || !was.Equal(is) {
			a.Broken()
		}
	}
}

// split sorts the undecided text into reasoning and answer.
func (a *Answer) split(final bool) {
	thought, text := a.tags.Split(a.undecided.text, final)
	a.withheld += len(a.undecided.text) - len(text)
	a.undecided.text = nil
	if len(thought) > 0 && a.charge(len(thought)) && a.open(&a.Thought) {
		_ = a.Thought.append(thought)
	}
	if len(text) > 0 {
		a.Text.Kind, a.Text.high = Text, a.undecided.high
		if a.open(&a.Text) {
			_ = a.Text.append(text)
		}
	}
}

// open readies r for more text, and reports whether any is wanted. Pieces of one
// run pile up until [Answer.Flush] or a piece of another.
func (a *Answer) open(r *Run) bool {
	if a.pending != r {
		a.Flush()
		a.pending = r
	}
	return !a.Over()
}

// Flush yields what has piled up.
func (a *Answer) Flush() {
	if r := a.pending; r != nil && r.Kind != 0 && r.sent < len(r.text) && !a.Over() {
		fresh := r.text[r.sent:]
		r.sent = len(r.text)
		a.yield(r.Kind, r.call, fresh)
	}
}

func (a *Answer) yield(kind Kind, c *ToolCall, text []byte) {
	a.Output = a.Output || kind != Reasoning
	a.Stopped = !a.Yield(kind, c, text)
}

// Keep adds a part that is not a call. One of text has all the text from here to the next.
func (a *Answer) Keep(kind Kind, fields *ordered.Value) {
	if a.Charge(partCost + sizeOf(fields)) {
		a.parts = append(a.parts, part{Part: Part{Kind: kind, Fields: fields}, start: len(a.Text.text)})
	}
}

func sizeOf(fields *ordered.Value) int {
	if fields == nil {
		return 0
	}
	return len(fields.JSON())
}

// Close yields what was waiting for more.
func (a *Answer) Close() {
	a.undecided.close()
	if a.Text.Kind != Text {
		a.split(true)
	}
	a.StartCalls()
	a.finishRun(&a.Text)
	for _, c := range a.Calls {
		a.finishRun(&c.Arguments)
	}
	a.Flush()
}

func (a *Answer) finishRun(r *Run) {
	if a.open(r) {
		r.close()
	}
}

// Parts returns the parts that have been yielded, with the text shared out among them.
func (a *Answer) Parts() (parts []Part) {
	text, last := a.Text.Sent(), -1
	from := 0 // where the last part of text began
	for _, p := range a.parts {
		switch c := p.call; {
		case p.Kind == Text && last >= 0:
			to := min(p.start, len(text))
			parts[last].Text, from, last = text[from:to], to, len(parts)
		case p.Kind == Text:
			last = len(parts)
		case c != nil && !c.Started:
			continue
		case c != nil:
			p.Part = Part{Kind: Call, Text: c.Arguments.Sent(), ID: c.ID, Name: c.Name, Fields: c.Fields}
		}
		parts = append(parts, p.Part)
	}
	if last >= 0 {
		parts[last].Text = text[from:]
	}
	return parts
}
