package stream

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// Typed is an [Event] with its value as a T. The JSON is in Event.Value.
type Typed[T any] struct {
	// Value is the last partial, until Done brings the result. A partial shares its
	// slices, maps and pointers with later ones, which write to them; the result
	// shares nothing.
	Value T
	Event
}

// Of is [Client.Stream] for a Go type. Unless r has a Schema, it is that of T.
// The optional check sees each whole T that passes the schema, and its error goes
// to the model like a schema error.
func Of[T any](ctx context.Context, c Client, r Request, check func(T) error) iter.Seq2[Typed[T], error] {
	if r.Schema == nil {
		var err error
		if r.Schema, err = schema.For[T](); err != nil {
			return only[Typed[T]](err)
		}
	}
	return func(yield func(Typed[T], error) bool) {
		var partial bind.Value[T]
		var result T
		request := r
		request.Check = func(value json.RawMessage) (err error) {
			result, err = bind.Unmarshal[T](value)
			if err == nil && r.Check != nil {
				err = r.Check(value)
			}
			if err == nil && check != nil {
				err = check(result)
			}
			return err
		}
		g, err := c.prepare(request)
		if err == nil && g.tools != nil {
			err = errors.New("a request with tools yields a list of parts: use Client.Stream")
		}
		if err != nil {
			yield(Typed[T]{}, err)
			return
		}
		for event, err := range g.events(ctx) {
			if event.Kind == Partial {
				_ = partial.Update(event.Value[:event.Stable], event.Kept) // Check reports what does not fit
			}
			typed := Typed[T]{partial.Get(), event}
			if event.Kind == Done {
				typed.Value = result
			}
			if !yield(typed, err) {
				return
			}
		}
	}
}
