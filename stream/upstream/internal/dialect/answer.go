package dialect

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
)

const (
	maxHidden = 32 << 20 // bytes of one answer that its caller does not see, and so cannot limit
	partCost  = 256      // what a part counts for beside its text
)

// ErrTooLarge is the error of an event, or an answer's reasoning, beyond 32 MiB.
var ErrTooLarge = errors.New("the upstream sent an event or reasoning of more than 32 MiB")

// An Answer gathers one response, whatever its dialect, and passes it on as it grows.
type Answer struct {
	// Yield takes more text of a part of that kind. For a call, it first comes with
	// no text. It returns false to stop the answer.
	Yield func(kind Kind, call *ToolCall, text []byte) bool

	Text    Run
	Refusal Run
	Calls   []*ToolCall
	Finish  Finish
	Usage   Usage
	Output  bool // text or a call has been yielded
	Done    bool // the vendor has said that nothing follows
	Stopped bool // Yield returned false
	Err     error

	parts   []part
	started int // how many of Calls have been announced
	ids     map[string]bool
	hidden  int
	pending *Run // has text that is yet to be yielded

	tags      reasoning.Splitter
	undecided Run // text that tags has yet to see

	template template
}

// A ToolCall is a call in an answer. Its reader sets ID and Name before it starts.
type ToolCall struct {
	Index     int // in Answer.Calls
	ID, Name  string
	Arguments Run
	Fields    *ordered.Value
	Started   bool // it has been announced, and has an ID of its own
}

// A part is a [Part] of an answer that is still arriving.
type part struct {
	Part
	start int // where in the answer's text it began
	call  *ToolCall
}

// Usage counts an answer's tokens.
type Usage struct{ InputTokens, OutputTokens int }

// Finish says how an answer ended. It is empty until the vendor says.
type Finish string

// The ways to end.
const (
	Stop    Finish = "stop"
	Length  Finish = "length"
	Refused Finish = "refused"
	Cut     Finish = "cut"
)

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
	if a.hidden += n; a.hidden > maxHidden {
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

// split sorts the undecided text into reasoning and answer.
func (a *Answer) split(final bool) {
	thought, text := a.tags.Split(a.undecided.text, final)
	a.undecided.text = nil
	if a.charge(len(thought)) && len(text) > 0 {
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
	a.Output = true
	a.Stopped = !a.Yield(kind, c, text)
}

// NewCall adds a call. It is announced once its name must be whole: when its
// arguments or the next call begin, or the answer ends.
func (a *Answer) NewCall() *ToolCall {
	a.StartCalls()
	c := &ToolCall{Index: len(a.Calls)}
	c.Arguments.call = c
	a.Calls, a.parts = append(a.Calls, c), append(a.parts, part{Part: Part{Kind: Call}, call: c})
	a.Charge(partCost)
	return c
}

// BeginCall adds and announces a call whose name is whole.
func (a *Answer) BeginCall(id, name string, fields *ordered.Value) *ToolCall {
	c := a.NewCall()
	c.ID, c.Name, c.Fields = id, name, fields
	a.Charge(sizeOf(fields))
	a.StartCalls()
	return c
}

// StartCalls announces the calls that have not been.
func (a *Answer) StartCalls() {
	for _, c := range a.Calls[a.started:] {
		if !a.open(nil) {
			return
		}
		if a.ids == nil {
			a.ids = map[string]bool{}
		}
		c.ID, c.Started, c.Arguments.Kind = UniqueID(c.ID, a.ids), true, Call
		a.started++
		a.yield(Call, c, nil)
		a.open(&c.Arguments)
	}
}

// UniqueID returns id, or a new one if id is empty or taken, and marks it taken.
func UniqueID(id string, taken map[string]bool) string {
	if id == "" || taken[id] {
		id = rand.Text()[:9] // Mistral takes nine letters and digits, and nothing else
	}
	taken[id] = true
	return id
}

// AddArguments takes a piece of a call's arguments, or all of them as a JSON value.
func (a *Answer) AddArguments(c *ToolCall, piece Field) {
	if piece.Kind == jsonparser.String {
		a.Add(&c.Arguments, piece.Data)
	} else if !piece.Empty() {
		a.AddPlain(&c.Arguments, string(piece.Data))
	}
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

// Count notes running totals; zero means that the vendor did not say.
func (a *Answer) Count(u Usage) {
	a.Usage = Usage{max(a.Usage.InputTokens, u.InputTokens), max(a.Usage.OutputTokens, u.OutputTokens)}
}

// FinishOf reads a reason for finishing. Gateways pass on one vendor's in another's
// dialect, so the words of all are known.
func FinishOf(reason string) Finish {
	switch strings.ToLower(reason) {
	case "", "null":
		return ""
	case "stop", "tool_calls", "tool_call", "function_call", "end_turn", "tool_use", "stop_sequence",
		"completed", "complete", "eos", "eos_token", "end":
		return Stop
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return Length
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content", "sensitive":
		return Refused
	}
	return Cut
}

// End notes how the vendor says that the answer ended. Bad news may follow good, as
// from a late content filter, but is never taken back.
func (a *Answer) End(finish Finish) {
	if finish != "" && (a.Finish == "" || a.Finish == Stop || finish == Refused) {
		a.Finish = finish
	}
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
			p.Part = Part{Call, c.Arguments.Sent(), c.ID, c.Name, c.Fields}
		}
		parts = append(parts, p.Part)
	}
	if last >= 0 {
		parts[last].Text = text[from:]
	}
	return parts
}
