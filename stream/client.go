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
	"sync"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// ErrTooLarge is wrapped by the error for a schema beyond [Limits], and by the error or
// [Failure] for memory that a [Host] refused.
var ErrTooLarge = errors.New("too large")

// A Client runs generations on one model. It is safe for concurrent use.
type Client struct {
	// Model is what is asked, such as an adapter for your own SDK.
	Model upstream.Model

	// Upstream is the short way to name a model behind an HTTP API. Beside a Model, it
	// only says in which dialect a request's Body is.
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
	p, err := c.prepare(r)
	if err != nil {
		return nil, err
	}
	return p.events, nil
}

func (c Client) prepare(r Request) (*prepared, error) {
	p := &prepared{model: c.Model, draft: draftOf(r)}
	if p.model == nil && c.Upstream != nil {
		p.model = c.Upstream
	}
	switch {
	case p.model == nil && p.draft == nil:
		return nil, errors.New("no model or upstream configured")
	case p.model == nil && r.Attempts >= 0:
		r.Attempts = 1 // there is nobody to ask for a repair
	}
	question, err := c.Decode(r)
	if err != nil {
		return nil, err
	}
	if len(r.DraftCalls) > 0 && len(question.Tools) == 0 {
		return nil, errors.New("a draft with calls needs the request's tools")
	}
	if p.rules, err = newRules(question, r.Options, r.Check); err != nil {
		return nil, err
	}
	if schemas := p.memory; schemas != nil {
		p.releaseSchemas = sync.OnceFunc(func() { schemas.releaseTo(0) })
	}
	return p, nil
}

// Decode returns what the model is first asked for r, with the schema and tools of
// its Body filled in.
func (c Client) Decode(r Request) (upstream.Request, error) {
	question := upstream.Request{Body: r.Body, Model: r.Model, System: r.System, Messages: r.Messages, Schema: r.Schema, Tools: r.Tools, Unforced: r.Unforced}
	if r.Prompt != "" {
		question.Messages = append(slices.Clip(r.Messages), upstream.Message{Role: "user", Text: r.Prompt})
	}
	if c.Upstream != nil {
		return c.Upstream.Decode(question)
	}
	return upstream.Decode(c.Model, question)
}

// only is the stream that consists of err.
func only[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { yield(*new(T), err) }
}
