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
	"slices"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/internal/fanout"
	"github.com/streamproxy/streamproxy/stream/internal/footprint"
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
// If ctx ends first, or the inputs cannot be read to their end, Run returns an
// error, with the report of the trials that had finished if there are any.
func Run(ctx context.Context, job batch.Job, inputs iter.Seq[batch.Input], o Options) (*Report, error) {
	trials := fanout.Map(ctx, plan(inputs, max(o.Repeat, 1)), job.Concurrency, func(ctx context.Context, t Trial) sizedTrial {
		t.run(ctx, job)
		return sizedTrial{t}
	})
	var sum tally
	var unread error
	for trial := range trials {
		if errors.Is(trial.Err, batch.ErrUnread) {
			unread = trial.Failure
		}
		if unread != nil || trial.interrupted {
			continue
		}
		sum.add(trial.Trial)
		if o.Details != nil {
			if err := o.Details(trial.Trial); err != nil {
				return nil, err
			}
		}
	}
	if sum.trials == 0 {
		return nil, cmp.Or(ctx.Err(), unread, ErrNoInputs)
	}
	return sum.report(), cmp.Or(ctx.Err(), unread)
}

// A sizedTrial tells [fanout.Map] how much memory it holds.
type sizedTrial struct{ Trial }

func (t sizedTrial) Size() int {
	size := len(t.Value) + len(t.Expected) + footprint.Of(t.Result, t.Failure)
	for _, answer := range t.Answers {
		size += len(answer.Text)
	}
	return size
}

// plan yields the trials to run.
func plan(inputs iter.Seq[batch.Input], repeat int) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		for in := range inputs {
			var expected json.RawMessage
			if row, _ := ordered.Parse(in.Value); row.Get("expected") != nil {
				expected = row.Get("expected").JSON()
				row.Delete("expected")
				in.Value = row.JSON()
			}
			for i := range repeat {
				if !yield(Trial{Outcome: batch.Outcome{Input: in}, Repeat: i + 1, Expected: expected}) {
					return
				}
			}
		}
	}
}

// run does t's generation, and records what happens on the way.
func (t *Trial) run(ctx context.Context, job batch.Job) {
	prepare := job.Prepare
	job.Prepare = func(input json.RawMessage) (stream.Run, error) {
		run, err := prepare(input)
		return func(ctx context.Context) iter.Seq2[stream.Event, error] { return t.watch(run(ctx)) }, err
	}
	t.Failure = &stream.Failure{Code: stream.Cancelled} // stands if ctx ends before the input begins
	for outcome := range job.Run(ctx, slices.Values([]batch.Input{t.Input})) {
		t.Outcome = outcome
	}
	if t.Failure != nil {
		t.interrupted = ctx.Err() != nil && (t.Failure.Code == stream.Cancelled || t.Failure.Code == stream.Timeout)
		if len(t.Answers) > 0 {
			t.Answers[len(t.Answers)-1].Errors = t.Failure.Errors
		}
	} else if t.Expected != nil {
		t.Wrong = differences(ordered.Trusted(t.Expected), ordered.Trusted(t.Result.Value), "")
	}
}

func (t *Trial) watch(events iter.Seq2[stream.Event, error]) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		start := time.Now()
		var text []byte
		for event, err := range events {
			if event.Kind == stream.Partial && t.FirstPartial == 0 {
				t.FirstPartial = max(time.Since(start), 1)
			}
			if event.Kind == stream.Raw {
				text = append(text, event.Text...)
			}
			if event.Kind == stream.Repair || event.Kind == stream.Done || err != nil {
				t.Answers = append(t.Answers, Answer{Text: string(text), Errors: event.Errors})
				t.Latency, text = time.Since(start), text[:0]
			}
			if !yield(event, err) {
				return
			}
		}
	}
}
