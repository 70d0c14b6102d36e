package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A call passes the deltas of one reply to a reader, within the limits.
type call struct {
	*generation
	outcome outcome
	answer  answerReader
	visible bool // the answer is shown in partials

	size, space int // bytes so far; of them, the whitespace at the end
}

// ask makes one call. The outcome has a value that is yet to be judged, or a code.
func (g *generation) ask(ctx context.Context, m upstream.Model, question upstream.Request, a answerReader, visible bool) *outcome {
	c := &call{generation: g, answer: a, visible: visible}
	question.Retries = g.retries
	reply, err := upstream.Generate(ctx, m, question, c.receive)
	if g.attempts > 1 || g.draft == nil {
		g.retries -= max(reply.Requests-1, 0)
		g.usage.Add(reply.Usage)
	}
	g.answers = append(g.answers, transcript(reply.Message))

	o := &c.outcome
	o.reply = reply.Message
	switch {
	case g.gone:
		o.abort(Cancelled, context.Canceled)
	case o.code != "":
	case err != nil:
		c.fail(ctx, err)
	case reply.Finish == upstream.Refused:
		o.abort(Refused, errors.New(cmp.Or(reply.Refusal, "the model declined to answer")))
	case reply.Finish == upstream.Length:
		o.abort(Truncated, errors.New("the answer reached the token limit"))
	case reply.Finish == upstream.Cut:
		o.reject(Truncated, "", schema.Problem{Message: "the answer stopped short"})
		o.reply = upstream.Message{} // not the model's fault, so there is nothing to tell it
	default:
		a.finish(o)
	}
	return o
}

func (c *call) receive(d upstream.Delta) bool {
	switch {
	case d.Kind == upstream.Begin:
		c.outcome.wrapped = d.Wrapped
		c.answer.add(d)
	case c.measure(d):
		c.answer.add(d)
		if c.Raw && len(d.Text) > 0 {
			c.emit(Event{Kind: Raw, Text: string(d.Text)})
		}
		if c.visible {
			c.show(c.answer.update())
			c.failFast()
		}
	}
	return c.outcome.code == "" && !c.gone
}

// measure reports whether d is within the limits.
func (c *call) measure(d upstream.Delta) bool {
	if c.size += len(d.Text) + len(d.ID) + len(d.Name); c.size > c.Limits.Answer {
		c.outcome.abort(TooLarge, fmt.Errorf("the answer is longer than %d bytes", c.Limits.Answer))
		return false
	}
	space, limit := c.space, c.Limits.Whitespace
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
	if !c.FailFast {
		return
	}
	if problem := c.answer.violation(); problem != nil {
		c.outcome.reject(Invalid, "", *problem)
	}
}

func (c *call) fail(ctx context.Context, err error) {
	o := &c.outcome
	var vendor *upstream.Error
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		o.abort(Cancelled, context.Cause(ctx))
	case ctx.Err() != nil, errors.Is(err, upstream.ErrSilent):
		o.abort(Timeout, err)
	case errors.Is(err, upstream.ErrTooLarge):
		o.abort(TooLarge, err)
	case errors.As(err, &vendor) && vendor.Temporary && c.size > 0: // before any output, it has had its retries
		o.abort(Upstream, err)
		o.final, o.reply = false, upstream.Message{}
		o.problems = []schema.Problem{{Message: "the upstream failed during the answer"}}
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
