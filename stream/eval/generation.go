package eval

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/internal/checkpoint"
)

// A generation is the part of a [Trial] that is paid for, and that a checkpoint holds.
type generation struct {
	checkpoint.Ending
	Answers      []Answer      `json:"answers"`
	Latency      time.Duration `json:"latency_ns"`
	FirstPartial time.Duration `json:"first_partial_ns"`

	interrupted bool // the evaluation was stopped first
}

// Size is roughly the memory that g holds.
func (g generation) Size() int {
	size := g.Ending.Size()
	for _, answer := range g.Answers {
		size += len(answer.Text)
	}
	return size
}

func (g generation) state() checkpoint.State {
	switch {
	case g.Result != nil:
		return checkpoint.Final
	case g.interrupted || g.Failure.Code == batch.BadInput:
		return checkpoint.Unsaved
	case unanswered(g.Failure):
		return checkpoint.Retry
	}
	return checkpoint.Final
}

// unanswered reports whether a failure says nothing about the model's answers.
func unanswered(f *stream.Failure) bool {
	return slices.Contains([]stream.Code{stream.Upstream, stream.Timeout, stream.Cancelled, stream.Lost}, f.Code)
}

// generate runs job for one input, and records what happens on the way.
func generate(ctx context.Context, job batch.Job, in batch.Input) (g generation) {
	watched := batch.Job{Prepare: func(input json.RawMessage) (stream.Run, error) {
		run, err := job.Prepare(input)
		return func(ctx context.Context) iter.Seq2[stream.Event, error] { return g.watch(run(ctx)) }, err
	}}
	g.Failure = &stream.Failure{Code: stream.Cancelled} // stands if ctx ends before the input begins
	for outcome := range watched.Run(ctx, slices.Values([]batch.Input{in})) {
		g.Result, g.Failure = outcome.Result, outcome.Failure
	}
	if g.Failure != nil {
		g.interrupted = unanswered(g.Failure) && (ctx.Err() != nil || job.Gate.Err() != nil)
		if len(g.Answers) > 0 {
			g.Answers[len(g.Answers)-1].Errors = g.Failure.Errors
		}
	}
	return g
}

func (g *generation) watch(events iter.Seq2[stream.Event, error]) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		start := time.Now()
		var text []byte
		for event, err := range events {
			if event.Kind == stream.Partial && g.FirstPartial == 0 {
				g.FirstPartial = max(time.Since(start), 1)
			}
			if event.Kind == stream.Raw {
				text = append(text, event.Text...)
			}
			if event.Kind == stream.Repair || event.Kind == stream.Done || err != nil {
				g.Answers = append(g.Answers, Answer{Text: string(text), Errors: event.Errors})
				g.Latency, text = time.Since(start), text[:0]
			}
			if !yield(event, err) {
				return
			}
		}
	}
}
