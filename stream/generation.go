package stream

import (
	"bytes"
	"context"
	"iter"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A prepared is a request that has been checked.
type prepared struct {
	*rules
	model upstream.Model
	draft upstream.Model // if set, it gives the first answer, at no cost

	releaseSchemas func() // when the first run ends
}

// A generation is one stream's way to a value: an answer, local fixes, and then
// repairs for as long as attempts are left.
type generation struct {
	prepared
	emitter
	request  upstream.Request // for the next whole answer
	told     []schema.Problem // the errors that the model was last told of
	kept     *outcome         // the last answer with which a new one is compared
	attempts int
	restarts int // attempts that a fallback model began, which do not count against the limit
	retries  int // that are left
	calls    int
	asked    string // the name of the last model
	usage    upstream.Usage
	answers  []string
	hidden   int // memory that the replies hold for reasoning
}

// events is the [Run] of p.
func (p *prepared) events(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		g := p.newGeneration(yield)
		if g.memory != nil {
			defer g.releaseSchemas()
			defer g.memory.releaseTo(0)
		}
		g.end(g.attempt(ctx))
	}
}

func (p *prepared) newGeneration(yield func(Event, error) bool) *generation {
	g := &generation{prepared: *p, request: p.question, retries: p.Limits.Retries}
	if g.memory != nil {
		g.rules = new(*g.rules)
		g.memory = newAccount(g.Host)
	}
	g.yield, g.parts = yield, g.tools != nil
	return g
}

// attempt asks until an answer passes or no attempt is left, and returns the last outcome.
func (g *generation) attempt(ctx context.Context) *outcome {
	g.attempts = 1
	o := g.answer(ctx)
	for o.code != "" && !o.final && g.mayAskAgain() && !g.gone {
		if g.nextAttempt(o); !g.gone {
			o = g.repair(ctx, o)
		}
	}
	return o
}

// nextAttempt counts and announces the attempt after o.
func (g *generation) nextAttempt(o *outcome) {
	g.attempts++
	g.memory.releaseTo(g.retained(o))
	g.emit(Event{Kind: Repair, Attempt: g.attempts, Errors: o.problems})
}

// end yields the result or the failure.
func (g *generation) end(o *outcome) {
	if !g.memory.ranOut(o) && o.code == "" {
		g.finish(g.result(o), o.inPlace)
	} else if !g.gone {
		g.yield(Event{}, g.failure(o))
	}
}

func (g *generation) mayAskAgain() bool { return g.attempts-g.restarts < g.Attempts }

// newReader returns the reader of a whole answer.
func (g *generation) newReader() answerReader {
	if g.tools != nil {
		return &partsReader{rules: g.rules}
	}
	return g.newValueReader(g.schema)
}

// answer asks for a whole answer, and shows it as it arrives.
func (g *generation) answer(ctx context.Context) *outcome {
	m := g.model
	if g.attempts == 1 && g.draft != nil {
		m = g.draft
	}
	o := g.ask(ctx, m, &g.request, g.newReader, true)
	if o.code == "" {
		g.judge(o)
	}
	switch shown := g.doc.Snapshot(); {
	case o.value != nil:
		if !g.copiesSchema(o.value) {
			g.kept = o
		}
	case g.kept == nil && shown != nil && o.reply.Role != "": // it did not parse, but a new answer must keep the rows that were shown
		g.kept = &outcome{value: bytes.Clone(shown), problems: o.problems, partial: true}
	}
	return o
}

// turn returns o.value as the assistant's turn.
func (g *generation) turn(o *outcome) upstream.Message {
	message := o.reply
	if message.Calls = nil; g.tools == nil {
		message.Text = string(o.value)
	} else {
		for _, part := range ordered.Outer(o.value, partLevels).Items {
			if arguments := part.Get("arguments"); arguments != nil {
				call := o.reply.Calls[len(message.Calls)]
				call.Arguments = string(arguments.JSON())
				message.Calls = append(message.Calls, call)
			} else if value := part.Get("value"); value != nil {
				message.Text = string(value.JSON())
			}
		}
	}
	return message
}

func (g *generation) result(o *outcome) *Result {
	return &Result{
		Value: o.value, Attempts: g.attempts, Usage: g.usage, Calls: g.calls, Model: g.asked, Message: g.turn(o),
		Fixes: append([]partialjson.Fix{}, o.fixes...), FixCount: o.fixCount, Parts: g.tools != nil,
	}
}

func (g *generation) failure(o *outcome) *Failure {
	return &Failure{
		Code: o.code, Message: o.message, Err: o.err, Errors: o.problems,
		Partial: bytes.Clone(g.doc.Snapshot()), Attempts: g.attempts, Usage: g.usage, Calls: g.calls, Model: g.asked,
		Upstream: causeOf(o.err), Answers: g.answers,
	}
}
