// Package batch runs one task over many inputs, concurrently and in bounded
// memory, and writes the results in the order of the inputs.
package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/fanout"
	"github.com/streamproxy/streamproxy/stream/internal/footprint"
)

// BadInput is the code of a row that could not be read, or that the task refused.
// No model was called for it.
const BadInput stream.Code = "bad_input"

// DefaultConcurrency is how many inputs are in progress at once when a [Job] names no number.
const DefaultConcurrency = fanout.DefaultWorkers

// An Input is one row of a file.
type Input struct {
	Row   int             // its position among the rows, from 1
	Line  int             // the line on which it begins, from 1
	Value json.RawMessage // nil if Err is set
	Err   error           // why it could not be read
}

// An Outcome is how one input ended. Exactly one of Result and Failure is set.
type Outcome struct {
	Input
	Result  *stream.Result
	Failure *stream.Failure
}

// A Job is a task to run for each input.
type Job struct {
	// Prepare makes the request for one input. It is called concurrently.
	Prepare func(input json.RawMessage) (stream.Run, error)

	Concurrency int    // inputs in progress at once; default [DefaultConcurrency]
	Progress    func() // if set, called concurrently as each input ends
}

// Run yields the outcome of each input, in order. A failed input does not stop
// the rest, and a slow one delays them only once 64 MiB of outcomes wait behind it.
//
// When ctx is done, no more inputs begin. Those in progress fail, and all that
// had finished are still yielded.
func (j Job) Run(ctx context.Context, inputs iter.Seq[Input]) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		for outcome := range fanout.Map(ctx, inputs, j.Concurrency, j.do) {
			if !yield(Outcome(outcome)) {
				return
			}
		}
	}
}

// A sizedOutcome tells [fanout.Map] how much memory it holds.
type sizedOutcome Outcome

func (o sizedOutcome) Size() int { return len(o.Value) + footprint.Of(o.Result, o.Failure) }

func (j Job) do(ctx context.Context, in Input) sizedOutcome {
	if j.Progress != nil {
		defer j.Progress()
	}
	outcome := sizedOutcome{Input: in}
	var run stream.Run
	err := in.Err
	if err == nil {
		run, err = j.Prepare(in.Value)
	}
	if err != nil {
		outcome.Failure = &stream.Failure{Code: BadInput, Message: fmt.Sprintf("line %d: %v", in.Line, err), Err: err}
	} else if outcome.Result, err = stream.Wait(run(ctx)); err != nil && !errors.As(err, &outcome.Failure) {
		outcome.Failure = &stream.Failure{Code: stream.Lost, Message: err.Error(), Err: err}
	}
	return outcome
}

// Status is "done" or "failed".
func (o Outcome) Status() string {
	if o.Result != nil {
		return "done"
	}
	return "failed"
}
