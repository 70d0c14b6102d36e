package stream

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/typed"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// Typed is an [Event] with its value as a T. The JSON is in Event.Value.
type Typed[T any] struct {
	// Value is the last partial, until Done brings the result. A partial shares its
	// slices, maps and pointers with later ones, which write to them; the result
	// shares nothing.
	Value T
	Event

	shown *typedShown[T]
}

// A Piece is text that a string has gained.
type Piece struct {
	Path  string // the string's JSON Pointer
	Text  string
	Start bool // Text begins the string, and replaces any that it had
}

// Appended returns the text that this event adds to the value's strings, in order.
// After a [Reset], every string starts again. Call it before the next event.
func (t Typed[T]) Appended() (pieces []Piece) {
	if t.shown != nil {
		for _, piece := range t.shown.Pieces() {
			pieces = append(pieces, Piece(piece))
		}
	}
	return pieces
}

// Complete reports whether Value has all of what is at a JSON Pointer, such as
// "/steps/0", and nothing at or beneath it is known to be wrong or missing. A check, or a
// new answer, may still change it. Call it before the next event.
func (t Typed[T]) Complete(pointer string) bool {
	s := t.shown
	return s != nil && s.Closed(pointer) &&
		(t.Kind == Done || !s.invalid.Beneath(pointer) && !s.disputed.Beneath(pointer) && s.partial.Filled(s.Tape(), pointer))
}

// typedShown is what a typed stream has shown.
type typedShown[T any] struct {
	typed.Progress
	partial  *bind.Value[T]
	invalid  ordered.Pointers // of all partials since the last reset
	disputed ordered.Pointers // the errors of a repair or a failure, until the value changes
}

func (s *typedShown[T]) take(e Event, err error) {
	if failure, ok := errors.AsType[*Failure](err); ok {
		e.Errors = failure.Errors
	}
	switch e.Kind {
	case Partial:
		if e.Kept < len(s.Tape()) || e.Stable > e.Kept {
			s.disputed = nil
		}
		_ = s.partial.Update(e.Value[:e.Stable], e.Kept) // a preview has no error
	case Reset:
		*s = typedShown[T]{partial: s.partial}
	}
	s.Update(e.Value, e.Kept, e.Stable)
	for _, pointer := range e.Invalid {
		s.invalid.Add(pointer)
	}
	for _, problem := range e.Errors {
		s.disputed.Add(problem.Path)
	}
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
		var result T
		request := r
		request.Check = func(value json.RawMessage) (err error) {
			result, err = typed.Unmarshal[T](value)
			if err == nil && r.Check != nil {
				err = r.Check(value)
			}
			if err == nil && check != nil {
				err = check(result)
			}
			return err
		}
		p, err := c.prepare(request)
		if err == nil && p.tools != nil {
			err = errors.New("a request with tools yields a list of parts: use Client.Stream")
		}
		if err != nil {
			yield(Typed[T]{}, err)
			return
		}
		shown := &typedShown[T]{partial: bind.Preview[T]()}
		for event, err := range p.events(ctx) {
			shown.take(event, err)
			next := Typed[T]{shown.partial.Get(), event, shown}
			if event.Kind == Done {
				next.Value = result
			}
			if !yield(next, err) {
				return
			}
		}
	}
}
