package stream

import (
	"encoding/json"
	"errors"
	"math"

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
	Usage    upstream.Usage   `json:"usage"`           // over all calls
	Calls    int              `json:"calls"`           // requests to models, retries and fallbacks included
	Model    string           `json:"model,omitempty"` // the last that was asked

	// Upstream is set if the cause is an error of the upstream's.
	Upstream *UpstreamCause `json:"upstream,omitempty"`

	// Fallback is a lesser value that a caller's own last resort supplied.
	Fallback *Fallback `json:"fallback,omitempty"`

	Answers []string `json:"-"` // the model's text in each attempt
	Err     error    `json:"-"` // the underlying error, if any
}

// An UpstreamCause tells one failure of an upstream from another.
type UpstreamCause struct {
	Status     int    `json:"status,omitempty"`      // the HTTP status; none in mid-stream, or without a response
	Code       string `json:"code,omitempty"`        // the vendor's, such as "context_length_exceeded"
	RetryAfter int    `json:"retry_after,omitempty"` // seconds that the vendor asked to be left alone
}

// causeOf returns nil unless err is an upstream's.
func causeOf(err error) *UpstreamCause {
	if e, ok := errors.AsType[*upstream.Error](err); ok {
		return &UpstreamCause{e.Status, e.Code, int(math.Ceil(e.RetryAfter.Seconds()))}
	}
	return nil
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
