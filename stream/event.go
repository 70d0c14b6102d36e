package stream

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Run is a checked request, ready to start. Ranging over its events calls the
// model. They end with exactly one [Done] event or one error, which is a
// [*Failure]. Leaving the loop early cancels the model's call.
type Run func(ctx context.Context) iter.Seq2[Event, error]

// Kind says what an [Event] tells.
type Kind uint8

// The kinds of event.
const (
	Partial   Kind = iota + 1 // the value has grown, or more of it is known to fail
	Reset                     // the next value does not extend the last
	Raw                       // the model wrote text; only with Options.Raw
	Repair                    // the model is being asked again
	Done                      // the value is whole and has passed the schema
	Reasoning                 // the model thought aloud; only with Options.Reasoning
)

// An Event is one step of a stream.
type Event struct {
	Kind Kind

	// Value is the JSON so far (Partial) or the result (Done). A partial's bytes
	// are reused for the next event: copy them to keep them.
	Value json.RawMessage

	// Value[:Stable] is a partial without its closers, and Value[:Kept] is what it
	// shares with the last one. Storing Value[Kept:Stable] of each partial thus
	// records a stream in linear space.
	Kept, Stable int

	// Value[:Settled] is the start of a partial that every later one and the result will
	// have too, unless a Reset comes first: no fix, trim or repair by value changes it.
	// It never has the root's closer. With tools, it ends before the closer of the first
	// call's arguments or JSON answer. It is 0 without Options.Settle, and with a Check,
	// which may blame any value.
	Settled int

	// Invalid has the JSON Pointers of the values that a partial newly knows to fail,
	// no later than it would make them look complete. They add up until a Reset. A value
	// that is closed, and has none at or beneath it, passes its schema.
	Invalid []string

	// Parts says that a partial is a list of [Part], because the request has tools.
	Parts bool

	Text    string           // Raw, Reasoning: the model's text. Reset: the reason.
	Attempt int              // Repair: the attempt that begins, from 2
	Errors  []schema.Problem // Repair: what was wrong with the last one
	Result  *Result          // Done

	doc *tape.Doc
}

// Open returns the JSON Pointer of the innermost value of a partial that is still
// growing, if there is one. Call it before the next event.
func (e Event) Open() (pointer string, ok bool) {
	if e.doc == nil {
		return "", false
	}
	return e.doc.Open()
}

// A Result is a value that passed its schema. Its JSON is the data of the done event.
type Result struct {
	Value    json.RawMessage   `json:"value"`
	Attempts int               `json:"attempts"`
	Fixes    []partialjson.Fix `json:"fixes"` // at most 100, among them each kind of repair that was made
	FixCount int               `json:"fix_count"`
	Usage    upstream.Usage    `json:"usage"`           // over all calls
	Calls    int               `json:"calls"`           // requests to models, retries and fallbacks included
	Model    string            `json:"model,omitempty"` // the one that gave the last answer; empty for a draft

	// Message is the answer as an assistant's turn, repairs included, with which
	// to continue the conversation.
	Message upstream.Message `json:"-"`

	// Turn is Message in the form that a client posts back. Tasks and the proxy set it.
	Turn json.RawMessage `json:"message,omitempty"`

	// Parts says that Value is a list of [Part], because the request has tools.
	Parts bool `json:"-"`
}

// A Part is one element of the value of a request that has tools.
type Part struct {
	Type      string          `json:"type"`                // "text", "tool_call" or "json"
	Text      string          `json:"text,omitempty"`      // text
	ID        string          `json:"id,omitempty"`        // tool_call
	Name      string          `json:"name,omitempty"`      // tool_call
	Arguments json.RawMessage `json:"arguments,omitempty"` // tool_call
	Value     json.RawMessage `json:"value,omitempty"`     // json: the answer to the request's schema
}

// Wait runs a stream to its end, ignoring the partials.
func Wait(events iter.Seq2[Event, error]) (*Result, error) {
	for event, err := range events {
		if err != nil || event.Kind == Done {
			return event.Result, err
		}
	}
	return nil, &Failure{Code: Lost, Message: "the stream stopped without an ending"}
}
