package task

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

type (
	events = iter.Seq2[stream.Event, error]
	sink   = func(stream.Event, error) bool
)

// An ending is how a stream ended: with a result, with a failure, or with neither
// because its reader left.
type ending struct {
	result  *stream.Result
	failure *stream.Failure
}

// newRun makes a run of body, which yields every event but the ending, and returns the ending.
func newRun(body func(context.Context, sink) ending) stream.Run {
	return func(ctx context.Context) events {
		return func(yield sink) {
			switch end := body(ctx, yield); {
			case end.failure != nil:
				yield(stream.Event{}, end.failure)
			case end.result != nil:
				yield(stream.Event{Kind: stream.Done, Value: end.result.Value, Result: end.result}, nil)
			}
		}
	}
}

// relay passes on all of a stream but its ending, which it returns.
func relay(from events, yield sink) ending {
	for event, err := range from {
		switch {
		case err != nil:
			return ending{failure: asFailure(err)}
		case event.Kind == stream.Done:
			return ending{result: event.Result}
		case !yield(event, nil):
			return ending{}
		}
	}
	return ending{}
}

func discard(stream.Event, error) bool { return true }

func asFailure(err error) *stream.Failure {
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		return failure
	}
	return &stream.Failure{Code: stream.Invalid, Message: err.Error(), Err: err}
}

// A cost points to the counters of a result or of a failure, so that either can be added to.
type cost struct {
	attempts, calls *int
	usage           *upstream.Usage
	model           *string
}

func (e ending) cost() cost {
	switch f, r := e.failure, e.result; {
	case f != nil:
		return cost{&f.Attempts, &f.Calls, &f.Usage, &f.Model}
	case r != nil:
		return cost{&r.Attempts, &r.Calls, &r.Usage, &r.Model}
	}
	return cost{new(int), new(int), new(upstream.Usage), new(string)}
}

// after adds the cost of what came before to e.
func (e ending) after(before ending) ending {
	sum, more := e.cost(), before.cost()
	*sum.attempts += *more.attempts
	*sum.calls += *more.calls
	sum.usage.Add(*more.usage)
	*sum.model = cmp.Or(*sum.model, *more.model)
	return e
}
