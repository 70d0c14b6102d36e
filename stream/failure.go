package stream

import (
	"encoding/json"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Code names the cause of a [Failure].
type Code string

// The causes of failure.
const (
	Invalid   Code = "invalid"   // the value failed the schema or the caller's check
	Malformed Code = "malformed" // the text was broken beyond mending
	NoJSON    Code = "no_json"   // the text held no JSON
	Truncated Code = "truncated" // the text was cut off
	Refused   Code = "refused"   // the model or a content filter declined
	Upstream  Code = "upstream"  // the upstream failed
	Timeout   Code = "timeout"   // the upstream fell silent, or the context's deadline passed
	TooLarge  Code = "too_large" // a limit was passed
	Cancelled Code = "cancelled" // the context was cancelled
	Lost      Code = "lost"      // whatever was producing the stream went away
)

// A Failure is the ending of a stream without a valid value. Its JSON is the
// data of the failed event.
type Failure struct {
	Code     Code             `json:"code"`
	Message  string           `json:"message"`
	Errors   []schema.Problem `json:"errors"`
	Partial  json.RawMessage  `json:"partial"` // the last partial; null if there was none
	Attempts int              `json:"attempts"`
	Usage    upstream.Usage   `json:"usage"` // over all calls

	// Fallback is a lesser value that a caller's own last resort supplied.
	Fallback *Fallback `json:"fallback,omitempty"`

	Answers []string `json:"-"` // the model's text in each attempt
	Err     error    `json:"-"` // the underlying error, if any
}

// A Fallback stands in for a value that could not be had. It need not pass the schema.
type Fallback struct {
	Source string          `json:"source"`
	Value  json.RawMessage `json:"value,omitempty"`
}

func (f *Failure) Error() string { return string(f.Code) + ": " + f.Message }

// Unwrap returns f.Err.
func (f *Failure) Unwrap() error { return f.Err }

// MarshalJSON writes an empty list, not null, for no errors.
func (f *Failure) MarshalJSON() ([]byte, error) {
	type fields Failure
	data := fields(*f)
	if data.Errors == nil {
		data.Errors = []schema.Problem{}
	}
	return json.Marshal(data)
}
