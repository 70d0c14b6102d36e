// Package eval measures a task over a set of inputs: how often the model's
// answer is valid as written, after local fixes and after repair, what goes
// wrong, what it costs, and how often it is right.
package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/internal/checkpoint"
)

// ErrNoInputs is returned when there was nothing to measure.
var ErrNoInputs = errors.New("the input has no rows")

// Options say how to run an evaluation. The zero value is the default.
type Options struct {
	Repeat int // generations for each input; default 1

	// Details, if set, gets each trial, in order. Its error ends the evaluation.
	// Trials hold the model's text if the job's requests set stream.Options.Raw.
	Details func(Trial) error
}

// Run runs job for each input and sums up the trials. An input's member
// "expected" is the right answer: it is taken out before the job sees the input.
//
// If ctx ends first, the job's gate stops it, or the inputs cannot be read to their end,
// Run returns an error, with the report of the trials that had finished if there are any.
//
// If the job has an Output, its checkpoint saves the trials. A resumed run keeps those in
// which the model answered, even badly: to run them again would flatter the task.
func Run(ctx context.Context, job batch.Job, inputs iter.Seq[batch.Input], o Options) (*Report, error) {
	generations := checkpoint.Map(ctx, (*checkpoint.Output)(job.Output), plan(inputs, max(o.Repeat, 1)), checkpoint.Work[Trial, generation]{
		Workers: job.Concurrency, Done: job.Progress,
		Input:   func(t Trial) json.RawMessage { return t.Value },
		Stopped: func() bool { return job.Gate.Err() != nil },
		Do: func(ctx context.Context, t Trial) (generation, checkpoint.State) {
			t.Value, _ = takeExpected(t.Value)
			g := generate(ctx, job, t.Input)
			return g, g.state()
		},
	})
	var sum tally
	var unread error
	for trial, g := range generations {
		if errors.Is(trial.Err, batch.ErrUnread) && !g.interrupted {
			unread = g.Failure
		}
		if unread != nil || g.interrupted {
			continue
		}
		trial.complete(g)
		sum.add(trial)
		if o.Details != nil {
			if err := o.Details(trial); err != nil {
				return nil, err
			}
		}
	}
	err := cmp.Or(ctx.Err(), job.Gate.Err(), unread)
	if sum.trials == 0 {
		return nil, cmp.Or(err, ErrNoInputs)
	}
	return sum.report(), err
}

// plan yields the trials to run.
func plan(inputs iter.Seq[batch.Input], repeat int) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		for in := range inputs {
			for i := range repeat {
				if !yield(Trial{Outcome: batch.Outcome{Input: in}, Repeat: i + 1}) {
					return
				}
			}
		}
	}
}

// takeExpected splits a row into the task's input and the right answer, which may be nil.
func takeExpected(row json.RawMessage) (input, expected json.RawMessage) {
	members, _ := ordered.Parse(row)
	if members.Get("expected") == nil {
		return row, nil
	}
	expected = members.Get("expected").JSON()
	members.Delete("expected")
	return members.JSON(), expected
}

// complete fills in a planned trial from its generation.
func (t *Trial) complete(g generation) {
	t.Value, t.Expected = takeExpected(t.Value)
	t.Result, t.Failure, t.Answers, t.Latency, t.FirstPartial = g.Result, g.Failure, g.Answers, g.Latency, g.FirstPartial
	if t.Result != nil && t.Expected != nil {
		t.Wrong = differences(ordered.Trusted(t.Expected), ordered.Trusted(t.Result.Value), "")
	}
}
