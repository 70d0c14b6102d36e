package upstream

import (
	"crypto/rand"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// An answer gathers one response, whatever its dialect, and yields it as it grows.
type answer struct {
	yield func(Delta) bool

	text    run
	think   thinkFilter
	sent    int // how much of text has been yielded or skipped
	refusal run
	calls   []*call
	started int           // how many of calls have been announced
	byIndex map[int]*call // by the vendor's index
	ids     map[string]bool
	parts   []part // in dialects whose answer is a list
	finish  Finish
	usage   Usage
	hidden  int // bytes held that the caller has not seen, and so cannot limit

	output   bool // text or a call has been yielded
	unpaused bool // some of it since the last Pause
	done     bool // the vendor has said that nothing follows
	stopped  bool // yield returned false
	err      error
}

type call struct {
	position  int // in answer.calls
	vendorID  string
	id, name  string
	arguments run
	sent      int
	started   bool
	extra     *ordered.Value // Gemini's signature
}

func (a *answer) over() bool { return a.stopped || a.err != nil }

func (a *answer) fail(err error) {
	if !a.over() {
		a.err = err
	}
}

func (a *answer) emit(d Delta) {
	if !a.over() {
		a.output, a.unpaused = true, true
		a.stopped = !a.yield(d)
	}
}

// pause tells the caller that a read may block, if there is anything to show.
func (a *answer) pause() {
	if a.unpaused && !a.over() {
		a.unpaused = false
		a.stopped = !a.yield(Delta{Kind: Pause})
	}
}

// charge counts n hidden bytes, and reports whether they may be kept.
func (a *answer) charge(n int) bool {
	if a.hidden += n; a.hidden > maxUnseen {
		a.fail(ErrTooLarge)
	}
	return !a.over()
}

// hide adds to a run that is never yielded.
func (a *answer) hide(r *run, escaped []byte) {
	if a.charge(len(escaped)) {
		a.check(r.add(escaped))
	}
}

func (a *answer) addText(escaped []byte) {
	if len(escaped) == 0 || a.over() {
		return
	}
	if !a.think.found {
		a.charge(len(escaped))
	}
	a.check(a.text.add(escaped))
	a.sendText(false)
}

func (a *answer) sendText(final bool) {
	if !a.think.found {
		a.think.scan(a.text.text, final)
		a.sent = a.think.start
	}
	if fresh := a.text.text[a.sent:]; a.think.found && len(fresh) > 0 && !a.over() {
		a.sent += len(fresh)
		a.emit(Delta{Kind: Text, Text: fresh})
	}
}

// newCall begins a call, which is announced once its name must be whole: when
// its arguments or the next call begin, or the answer ends.
func (a *answer) newCall(index int) *call {
	a.startCalls()
	a.charge(blockCost)
	if a.byIndex == nil {
		a.byIndex, a.ids = map[int]*call{}, map[string]bool{}
	}
	c := &call{position: len(a.calls)}
	a.calls, a.byIndex[index] = append(a.calls, c), c
	return c
}

// beginCall announces a call whose name is known to be whole.
func (a *answer) beginCall(index int, id, name string) *call {
	c := a.newCall(index)
	c.vendorID, c.name = id, name
	a.startCalls()
	return c
}

func (a *answer) startCalls() {
	for _, c := range a.calls[a.started:] {
		if a.over() {
			return
		}
		c.id, c.started = c.vendorID, true
		if c.id == "" || a.ids[c.id] {
			c.id = rand.Text()[:9] // Mistral takes nine letters and digits, and nothing else
		}
		a.ids[c.id] = true
		a.started++
		a.emit(Delta{Kind: CallStart, Index: c.position, ID: c.id, Name: c.name})
		a.sendArguments(c)
	}
}

// addArguments takes a piece of argument text, or the arguments as a JSON value.
func (a *answer) addArguments(c *call, piece field) {
	if piece.empty() || a.over() {
		return
	}
	if piece.kind == jsonparser.String {
		a.check(c.arguments.add(piece.data))
	} else {
		c.arguments.text = append(c.arguments.text, piece.data...)
	}
	switch {
	case c.started:
		a.sendArguments(c)
	case c.name != "":
		a.startCalls()
	default:
		a.charge(len(piece.data))
	}
}

func (a *answer) sendArguments(c *call) {
	if fresh := c.arguments.text[c.sent:]; len(fresh) > 0 && !a.over() {
		c.sent += len(fresh)
		a.emit(Delta{Kind: Arguments, Index: c.position, Text: fresh})
	}
}

// count notes running totals; zero means that the vendor did not say.
func (a *answer) count(input, output int) {
	a.usage = Usage{max(a.usage.InputTokens, input), max(a.usage.OutputTokens, output)}
}

// end notes a vendor's reason for finishing. Bad news may follow good, as from a
// late content filter, but is never taken back.
func (a *answer) end(reason string) {
	finish := Cut
	switch strings.ToLower(reason) {
	case "", "null":
		return
	case "stop", "tool_calls", "tool_call", "function_call", "end_turn", "tool_use", "stop_sequence",
		"completed", "complete", "eos", "eos_token", "end":
		finish = Stop
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		finish = Length
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content", "sensitive":
		finish = Refused
	}
	if a.finish == "" || a.finish == Stop || finish == Refused {
		a.finish = finish
	}
}

// flush yields what was waiting for more.
func (a *answer) flush() {
	a.text.close()
	a.sendText(true)
	a.startCalls()
	for _, c := range a.calls {
		c.arguments.close()
		a.sendArguments(c)
	}
}

// reply returns what has been yielded, and how it ended.
func (a *answer) reply() Reply {
	r := Reply{Refusal: a.refusal.String(), Finish: a.finish, Usage: a.usage}
	r.Role, r.Text = "assistant", string(a.text.text[a.think.start:a.sent])
	for _, c := range a.calls[:a.started] {
		r.Calls = append(r.Calls, Call{c.id, c.name, string(c.arguments.text[:c.sent])})
	}
	switch {
	case a.stopped:
		r.Finish = Cut
	case r.Refusal != "":
		r.Finish = Refused
	case a.err != nil && (r.Finish == "" || r.Finish == Stop), r.Finish == "" && !a.done:
		r.Finish = Cut
	case r.Finish == "":
		r.Finish = Stop
	}
	return r
}
