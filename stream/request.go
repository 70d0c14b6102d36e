package stream

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Request is one generation. Give Model, Prompt and Schema, or a whole Body.
type Request struct {
	// Body is a request in the upstream's own dialect, or part of one, such as
	// {"temperature":0}. The fields below are laid over it.
	Body json.RawMessage

	Model    string
	System   string
	Messages []upstream.Message // earlier turns
	Prompt   string             // the last user turn
	Schema   json.RawMessage    // the JSON Schema of the answer; without one, any JSON will do
	Tools    []upstream.Tool    // with tools, the value is a list of [Part]

	// Unforced lets the model answer without a call, though Body's tool_choice demands one.
	Unforced bool

	// Check, if set, sees each value that passes the schema. Its error goes to
	// the model like a schema error. If that is a [schema.Problem] with a path, only
	// the value there is asked for again.
	Check func(value json.RawMessage) error

	// Draft and DraftCalls, if either is set, are taken as the first attempt's answer,
	// so that the model is called only if that needs repair. A client needs no model
	// for a request that has them.
	Draft      string
	DraftCalls []upstream.Call

	Options
}

// Options say how an answer is read and repaired. The zero value is the default.
type Options struct {
	Attempts    int    // the most answers to ask for, the first included; default 3
	FailFast    bool   // cancel an answer at its first certain violation and repair from there
	Raw         bool   // yield the model's own text too
	Reasoning   bool   // yield the model's thoughts too
	Settle      bool   // have partials tell what is sure to stand, in [Event.Settled]
	NoCoercion  bool   // never read "42" as 42, and the like
	NoFormats   bool   // leave the schema's formats, such as email and date, unchecked
	Strict      bool   // take only valid JSON, as it is written: no mending and no coercion
	RepairModel string // the model that is asked for repairs; default the same
	Limits      Limits

	// Host, if set, is the server that runs this stream among others.
	Host Host
}

// A Host accounts for what a stream uses. Its methods may be called concurrently.
type Host interface {
	// Reserve asks for more bytes of memory before they are used, or gives some back if
	// n is negative. If it returns false, the request or the stream fails as too large.
	// What is left when the stream ends is the host's to release.
	Reserve(n int) bool

	// Call makes one call to a model, as [upstream.Generate] does. The reply is never nil.
	Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error)
}

// Limits bound one stream. Zero means the default. Past a limit on the answer, the
// stream fails with [TooLarge]; past the one on schemas, the request is refused.
type Limits struct {
	Depth      int // levels of nesting; default 1,000
	Answer     int // bytes in one answer; default 16 MiB
	Whitespace int // bytes of unbroken whitespace; default 64 KiB
	Schema     int // bytes in one schema; default 1 MiB
	Retries    int // upstream calls beyond one for each attempt; default 5, negative for none
}

// DefaultAttempts is the number of attempts when [Options] name none.
const DefaultAttempts = 3

// DefaultLimits returns the limits that apply where none is set.
func DefaultLimits() Limits {
	return Limits{Depth: partialjson.DefaultMaxDepth, Answer: partialjson.DefaultMaxBytes, Whitespace: 64 << 10, Schema: 1 << 20, Retries: 5}
}

// Or returns l with each limit that it does not set taken from other.
func (l Limits) Or(other Limits) Limits {
	return Limits{
		Depth:      cmp.Or(l.Depth, other.Depth),
		Answer:     cmp.Or(l.Answer, other.Answer),
		Whitespace: cmp.Or(l.Whitespace, other.Whitespace),
		Schema:     cmp.Or(l.Schema, other.Schema),
		Retries:    cmp.Or(l.Retries, other.Retries),
	}
}

func (o Options) withDefaults() Options {
	o.NoCoercion = o.NoCoercion || o.Strict
	o.Attempts, o.Limits = cmp.Or(o.Attempts, DefaultAttempts), o.Limits.Or(DefaultLimits())
	return o
}
