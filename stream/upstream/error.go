package upstream

import (
	"fmt"
	"time"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
)

var (
	// ErrSilent means that the upstream sent nothing for [Upstream.Silence].
	ErrSilent = transport.ErrSilent

	// ErrTooLarge means that one event, or the reasoning of one answer, passed 32 MiB.
	ErrTooLarge = dialect.ErrTooLarge
)

// An Error is a failure of the upstream, or of the way to it.
type Error struct {
	Status     int           // the HTTP status; 0 in mid-stream, or without a response
	Code       string        // the vendor's name for the cause, if it gave one, such as "context_length_exceeded"
	Message    string        // the vendor's, less any key or credentials
	Temporary  bool          // asking again may help
	RetryAfter time.Duration // how long the vendor asked to be left alone, if it did

	// Answer is set if the error is the vendor's own verdict that the model's answer
	// was invalid. It has as much of that answer as the vendor told.
	Answer *Message
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "upstream: " + e.Message
	}
	return fmt.Sprintf("upstream answered %d: %s", e.Status, e.Message)
}

// redacted returns a vendor's error without the secrets of the request that it answers.
func redacted(e *dialect.Error, sent transport.Request) *Error {
	public := &Error{Status: e.Status, Code: sent.Redact(e.Code), Message: sent.Redact(e.Message), Temporary: e.Temporary, RetryAfter: e.RetryAfter}
	if e.Invalid != nil {
		public.Answer = &Message{Role: e.Invalid.Role, Text: e.Invalid.Text(), Calls: callsOf(*e.Invalid)}
	}
	return public
}
