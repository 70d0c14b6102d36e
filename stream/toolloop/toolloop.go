// Package toolloop lets a model call Go functions until it has an answer.
//
// Each of the model's turns is one generation of package stream: its calls arrive
// as typed partials, and are validated and repaired. Only when the whole turn has
// passed are they run, one after another. A call that is cut off or invalid never runs.
package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// StepLimit is the code of the failure when the model still calls tools in its last turn.
const StepLimit stream.Code = "step_limit"

// A Loop is a model with tools. It is safe for concurrent use if they are.
type Loop struct {
	Client   stream.Client
	Tools    []Tool
	MaxSteps int // the most turns of the model, its answer included; default 10
}

// An Event is one thing that happens in a loop. Exactly one of Turn, Call and Result is
// set, unless it comes with an error.
type Event struct {
	Step   int           // the model's turn, from 1
	Turn   *stream.Event // the turn's progress; its value is a list of [stream.Part]
	Call   *Call         // a tool has run
	Result *Result       // the model has answered

	// Text is what a Turn adds to the model's words. After a [stream.Reset] they start again.
	Text string

	// Messages is the conversation so far, also beside an error. A request with them goes
	// on from here, and runs no call again. A turn with calls is added when the first has run.
	Messages []upstream.Message
}

// A Call is a tool's run.
type Call struct {
	upstream.Call
	Output string          // the text that the model gets
	Files  []upstream.File // the images and documents that it gets
	Err    error           // the tool's error or panic, if any
}

// A Result is the model's answer.
type Result struct {
	Text  string
	Value json.RawMessage // if the request has a Schema, the answer, which has passed it
	Steps int
	Usage upstream.Usage // over all calls

	// Messages is the whole conversation, with which to continue it.
	Messages []upstream.Message
}

// Run is [Loop.Stream] for the result alone. Tools may have run before a failure, so
// beside that there is a result too, with no answer but with the messages so far.
func (l Loop) Run(ctx context.Context, r stream.Request) (*Result, error) {
	c := &conversation{Loop: l, request: r, yield: func(Event, error) bool { return true }}
	result, err := c.run(ctx)
	if _, failed := errors.AsType[*stream.Failure](err); err != nil && !failed && result.Steps <= 1 {
		return nil, err // the request was bad; a later turn's can still be refused by a host
	}
	return result, err
}

// Stream runs the loop. The request's Schema and Check, if any, are for the final
// answer; its Tools are replaced by l's; its Options hold for each turn. A call that its
// Body demands is demanded only until there is a result.
//
// The events end with one Result or one error, which is a [*stream.Failure] with the
// usage of all turns unless the request is at fault. Leaving early runs no more tools.
func (l Loop) Stream(ctx context.Context, r stream.Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		c := &conversation{Loop: l, yield: yield, request: r}
		if result, err := c.run(ctx); err == nil {
			_ = c.emit(Event{Result: result}) // nothing follows it
		} else if !errors.Is(err, errLeft) {
			yield(Event{Step: result.Steps, Messages: result.Messages}, err)
		}
	}
}
