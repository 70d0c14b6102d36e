// Package stream runs one structured generation: it calls a model, yields typed
// partial values, validates the whole when it ends, and has the model repair what
// failed.
//
// A partial shows nothing that breaks the schema's types, enums, bounds, formats
// or patterns. A stream ends with exactly one value that passed the full schema,
// or one [Failure]. Text that was cut off is never a result.
package stream

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// ErrTooLarge is wrapped by the error for a schema beyond [Limits].
var ErrTooLarge = errors.New("too large")

// A Client runs generations on one upstream. It is safe for concurrent use.
type Client struct {
	Upstream *upstream.Upstream
}

// Stream is [Client.Prepare] and its [Run] in one. The error of a bad request,
// unlike any other, is not a [*Failure].
func (c Client) Stream(ctx context.Context, r Request) iter.Seq2[Event, error] {
	run, err := c.Prepare(r)
	if err != nil {
		return only[Event](err)
	}
	return run(ctx)
}

// Prepare checks a request and compiles its schemas, without calling the model.
func (c Client) Prepare(r Request) (Run, error) {
	if c.Upstream == nil {
		return nil, errors.New("no upstream configured")
	}
	messages := r.Messages
	if r.Prompt != "" {
		messages = slices.Concat(messages, []upstream.Message{{Role: "user", Text: r.Prompt}})
	}
	question, err := c.Upstream.Inspect(upstream.Request{
		Body: r.Body, Model: r.Model, System: r.System, Messages: messages, Schema: r.Schema, Tools: r.Tools,
	})
	if err != nil {
		return nil, err
	}
	terms, err := newContract(question, r.Options, r.Check)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) iter.Seq2[Event, error] {
		return func(yield func(Event, error) bool) {
			g := newGeneration(terms, question, c.Upstream.Call, yield)
			g.draft = r.Draft
			g.run(ctx)
		}
	}, nil
}

// only is the stream that consists of err.
func only[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { yield(*new(T), err) }
}
