package stream

import (
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An answerReader turns the deltas of one reply into a typed tape (see package tape)
// and, in the end, a value.
type answerReader interface {
	// write takes more of the answer's text, and add any other delta.
	write(text []byte)
	add(upstream.Delta)
	// update returns the tape so far. That is valid until the reader's next use.
	update() *progress
	// violation returns what is certain to fail, as of the last update.
	violation() *schema.Problem
	// finish sets o's value and fixes, or says why there is no value.
	finish(o *outcome)
}

// progress is how far an answer has come.
type progress struct {
	text    []byte   // the tape
	kept    int      // how much of it is as at the last update
	settled int      // how much of it is sure to stand; an earlier, greater figure still holds
	invalid []string // all the pointers of what is known to fail
	reset   bool     // it belongs to another value than at the last update
}
