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

// A listener passes one reply to an answer, within the limits.
type listener struct {
	*generation
	outcome outcome
	answer  answer
	visible bool // the answer goes on the screen

	size, space int // bytes so far; of them, the whitespace at the end
}

// listen makes one call. The outcome has a value that is yet to be judged, or a code.
func (g *generation) listen(ctx context.Context, m upstream.Model, question upstream.Request, a answer, visible bool) *outcome {
	l := &listener{generation: g, answer: a, visible: visible}
	question.Retries = g.retries
	reply, err := upstream.Generate(ctx, m, question, l.hear)
	if g.attempts > 1 || g.draft == nil {
		g.retries -= max(reply.Requests-1, 0)
		g.usage.Add(reply.Usage)
	}
	g.answers = append(g.answers, transcript(reply.Message))

	o := &l.outcome
	o.reply = reply.Message
	switch {
	case g.gone:
		o.abort(Cancelled, context.Canceled)
	case o.code != "":
	case err != nil:
		l.fail(ctx, err)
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

func (l *listener) hear(d upstream.Delta) bool {
	switch {
	case d.Kind == upstream.Begin:
		l.outcome.wrapped = d.Wrapped
		l.answer.add(d)
	case l.measure(d):
		l.answer.add(d)
		if l.Raw && len(d.Text) > 0 {
			l.emit(Event{Kind: Raw, Text: string(d.Text)})
		}
		if l.visible {
			l.show(l.answer.update())
			l.failFast()
		}
	}
	return l.outcome.code == "" && !l.gone
}

// measure reports whether d is within the limits.
func (l *listener) measure(d upstream.Delta) bool {
	if l.size += len(d.Text) + len(d.ID) + len(d.Name); l.size > l.Limits.Answer {
		l.outcome.abort(TooLarge, fmt.Errorf("the answer is longer than %d bytes", l.Limits.Answer))
		return false
	}
	space, limit := l.space, l.Limits.Whitespace
	for _, c := range d.Text {
		if c > ' ' {
			space = 0
		} else if space++; space > limit {
			l.outcome.abort(TooLarge, fmt.Errorf("the answer has more than %d bytes of unbroken whitespace", limit))
			return false
		}
	}
	l.space = space
	return true
}

func (l *listener) failFast() {
	if !l.FailFast {
		return
	}
	if problem := l.answer.violation(); problem != nil {
		l.outcome.reject(Invalid, "", *problem)
	}
}

func (l *listener) fail(ctx context.Context, err error) {
	o := &l.outcome
	var vendor *upstream.Error
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		o.abort(Cancelled, context.Cause(ctx))
	case ctx.Err() != nil, errors.Is(err, upstream.ErrSilent):
		o.abort(Timeout, err)
	case errors.Is(err, upstream.ErrTooLarge):
		o.abort(TooLarge, err)
	case errors.As(err, &vendor) && vendor.Temporary && l.size > 0: // before any output, it has had its retries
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
	for _, call := range m.Calls {
		lines = append(lines, call.Name+"("+call.Arguments+")")
	}
	return strings.Join(lines, "\n")
}
