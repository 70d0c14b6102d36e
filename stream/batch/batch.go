// Package batch runs one task over many inputs, concurrently, and writes the
// results in the order of the inputs.
//
// [Read] yields the rows of a file, a [Job] runs them, and a [Writer] records their
// outcomes. For a long job, an [Output] keeps what has been paid for through a crash,
// and a [Gate] waits for a rate limit to lift.
package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/checkpoint"
	"github.com/streamproxy/streamproxy/stream/internal/fanout"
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

	Gate   *Gate   // if set, no more inputs begin once it has an error
	Output *Output // if set, saves each outcome at once, and supplies those that earlier runs got done
}

// Run yields the outcome of each input, in order. A failed input does not stop
// the rest, and a slow one delays them only once 64 MiB of outcomes wait behind it.
//
// When ctx is done, no more inputs begin. Those in progress fail, and all that
// had finished are still yielded, those of earlier runs too: to find them, the inputs are
// read to their end. An earlier run's outcome lacks the fields that JSON leaves out.
func (j Job) Run(ctx context.Context, inputs iter.Seq[Input]) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		for in, end := range checkpoint.Map(ctx, (*checkpoint.Output)(j.Output), inputs, checkpoint.Work[Input, checkpoint.Ending]{
			Workers: j.Concurrency, Do: j.do, Done: j.Progress,
			Input:   func(in Input) json.RawMessage { return in.Value },
			Stopped: func() bool { return j.Gate.Err() != nil },
		}) {
			if !yield(Outcome{in, end.Result, end.Failure}) {
				return
			}
		}
	}
}

func (j Job) do(ctx context.Context, in Input) (checkpoint.Ending, checkpoint.State) {
	var end checkpoint.Ending
	var run stream.Run
	err := in.Err
	if err == nil {
		run, err = j.Prepare(in.Value)
	}
	if err != nil {
		end.Failure = &stream.Failure{Code: BadInput, Message: fmt.Sprintf("line %d: %v", in.Line, err), Err: err}
		return end, checkpoint.Unsaved
	}
	if end.Result, err = stream.Wait(run(ctx)); err == nil {
		return end, checkpoint.Final
	}
	if !errors.As(err, &end.Failure) {
		end.Failure = &stream.Failure{Code: stream.Lost, Message: err.Error(), Err: err}
	}
	return end, checkpoint.Retry
}

// status is "done" or "failed".
func (o Outcome) status() string {
	if o.Result != nil {
		return "done"
	}
	return "failed"
}
