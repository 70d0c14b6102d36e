package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/streamproxy/streamproxy/stream/internal/nohost"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A call passes the deltas of one reply to a reader, within the limits.
type call struct {
	*generation
	outcome   outcome
	reply     *upstream.Reply
	newReader func() answerReader
	answer    answerReader
	visible   bool // the answer is shown in partials
	free      bool // the answer is given, as a draft is, so no model is called

	size, space int // bytes so far; of them, the whitespace at the end
	tally       tally
}

// ask makes one call. The outcome has a value that is yet to be judged, or a code.
func (g *generation) ask(ctx context.Context, m upstream.Model, question *upstream.Request, newReader func() answerReader, visible bool) *outcome {
	c := &call{generation: g, newReader: newReader, answer: newReader(), visible: visible, free: g.attempts == 1 && g.draft != nil}
	question.Retries = g.retries
	return c.conclude(ctx, question, c.generate(ctx, m, question))
}

// generate passes m's answer to c. Its frame is on the stack for as long as the model
// writes, so all other work is left to conclude.
func (c *call) generate(ctx context.Context, m upstream.Model, question *upstream.Request) (err error) {
	receive := func(d upstream.Delta) bool { return c.receive(&d) }
	host := c.Host
	if host == nil || c.free {
		host = nohost.Host{}
	}
	c.reply, err = host.Call(ctx, m, *question, receive)
	return err
}

// conclude returns what came of the call.
func (c *call) conclude(ctx context.Context, question *upstream.Request, err error) *outcome {
	g, reply := c.generation, c.reply
	if !c.free {
		g.retries, g.calls, g.asked = g.retries-max(reply.Requests-1, 0), g.calls+reply.Requests, reply.Model
		g.usage.Add(reply.Usage)
	}
	// An answer that the vendor itself rejected is judged like any other, if it told what that was.
	if e, ok := errors.AsType[*upstream.Error](err); ok && e.Answer != nil && c.size == 0 && (g.tools == nil || len(e.Answer.Calls) > 0) {
		c.free = true
		err = c.generate(ctx, given(*e.Answer), question)
		reply = c.reply
	}
	g.answers = append(g.answers, transcript(reply.Message))

	o := new(c.outcome) // which keeps no reader alive
	o.reply = reply.Message
	switch {
	case g.gone:
		o.abort(Cancelled, context.Canceled)
	case o.code != "":
	case err != nil:
		c.fail(ctx, o, err)
	case reply.Finish == upstream.Refused:
		o.abort(Refused, errors.New(cmp.Or(reply.Refusal, "the model declined to answer")))
	case reply.Finish == upstream.Length:
		o.abort(Truncated, errors.New("the answer reached the token limit"))
	case reply.Finish != upstream.Stop:
		o.reject(Truncated, "", schema.Problem{Message: "the answer stopped short"})
		o.reply = upstream.Message{} // not the model's fault, so there is nothing to tell it
	case len(reply.Calls) > 0 && g.tools == nil: // the request declared no tool, so it is one that the vendor has stored
		message := fmt.Sprintf("the model called %.80q, which the caller must act on; declare it among the request's tools", reply.Calls[0].Name)
		o.abort(Upstream, &upstream.Error{Code: "action_required", Message: message})
	default:
		c.answer.finish(o)
		g.memory.ranOut(o)
	}
	return o
}

var upstreamBroke = []schema.Problem{{Message: "the upstream failed during the answer"}}

// receive takes the next delta, and reports whether more are wanted.
func (c *call) receive(d *upstream.Delta) bool {
	switch {
	case c.memory != nil && !c.afford(d):
	case d.Kind == upstream.Reasoning:
		if c.Reasoning {
			c.emitText(Reasoning, d.Text)
		}
	case d.Kind == upstream.Begin:
		if c.size > 0 {
			c.restart()
		}
		c.outcome.wrapped = d.Wrapped
		c.answer.add(*d)
	case c.withinLimits(d):
		if d.Kind == upstream.Text {
			c.answer.write(d.Text)
		} else {
			c.answer.add(*d)
		}
		if c.Raw {
			c.emitText(Raw, d.Text)
		}
		if c.visible {
			if c.show(c.answer.update()); c.FailFast {
				c.failFast()
			}
		}
	}
	return c.outcome.code == "" && !c.gone
}

// restart drops the answer so far for another, as when a fallback takes over.
func (c *call) restart() {
	c.attempts, c.restarts = c.attempts+1, c.restarts+1
	c.emit(Event{Kind: Repair, Attempt: c.attempts, Errors: upstreamBroke})
	if c.answer, c.size, c.space = c.newReader(), 0, 0; c.visible {
		c.hold()
	}
}

// withinLimits counts d, and reports whether the answer may go on.
func (c *call) withinLimits(d *upstream.Delta) bool {
	if c.size += len(d.Text) + len(d.ID) + len(d.Name); c.size > c.Limits.Answer {
		c.outcome.abort(TooLarge, fmt.Errorf("the answer is longer than %d bytes", c.Limits.Answer))
		return false
	}
	space, limit := c.space, c.Limits.Whitespace
	if n := len(d.Text); n > 0 && d.Text[n-1] > ' ' && space+n <= limit {
		c.space = 0
		return true
	}
	for _, b := range d.Text {
		if b > ' ' {
			space = 0
		} else if space++; space > limit {
			c.outcome.abort(TooLarge, fmt.Errorf("the answer has more than %d bytes of unbroken whitespace", limit))
			return false
		}
	}
	c.space = space
	return true
}

func (c *call) failFast() {
	if problem := c.answer.violation(); problem != nil {
		c.outcome.reject(Invalid, "", *problem)
	}
}

func (c *call) fail(ctx context.Context, o *outcome, err error) {
	var vendor *upstream.Error
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		o.abort(Cancelled, context.Cause(ctx))
	case ctx.Err() != nil, errors.Is(err, upstream.ErrSilent):
		o.abort(Timeout, err)
	case errors.Is(err, upstream.ErrTooLarge):
		o.abort(TooLarge, err)
	case errors.As(err, &vendor) && vendor.Answer != nil:
		o.reject(Invalid, "", schema.Problem{Message: vendor.Message})
	case vendor != nil && vendor.Temporary && c.size > 0: // before any output, it has had its retries
		o.abort(Upstream, err)
		o.final, o.reply = false, upstream.Message{}
		o.problems = upstreamBroke
	default:
		o.abort(Upstream, err)
	}
}

// transcript returns all that the model wrote.
func transcript(m upstream.Message) string {
	lines := []string{m.Text}
	for _, c := range m.Calls {
		lines = append(lines, c.Name+"("+c.Arguments+")")
	}
	return strings.Join(lines, "\n")
}
