package task

// A moderated task and a hidden step must not show any text of a model's. Both drop all
// their events. This file redacts what is left, the ending, where such text can be in a
// value, a message, or a key within a path.

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
)

// redactedMessages replace the messages of failures, any of which may quote a model.
var redactedMessages = map[stream.Code]string{
	stream.Invalid:   "the answer did not fit its schema",
	stream.Malformed: "the answer was broken JSON",
	stream.NoJSON:    "the answer held no JSON",
	stream.Truncated: "the answer was cut off",
	stream.Refused:   "the answer was refused",
	stream.Upstream:  "the upstream failed", // some vendors quote the failed generation
	stream.Timeout:   "the answer took too long",
	stream.TooLarge:  "the answer passed a limit",
	stream.Cancelled: "the stream was cancelled",
}

// redact takes out of a failure's JSON all that a model wrote. The cause stays in Err.
func redact(f *stream.Failure) {
	whole := *f
	f.Partial, f.Errors, f.Fallback, f.Err = nil, nil, nil, &whole
	f.Message = cmp.Or(redactedMessages[f.Code], "the stream failed")
}

// refusedStep returns the failure of a step that could not start. Its input has the values
// of earlier steps, which may be hidden here or in a sequence around this one.
func refusedStep(number int, err error) *stream.Failure {
	f := asFailure(fmt.Errorf("step %d: %w", number, err))
	redact(f)
	cause := "the input does not fit the task"
	if e, ok := errors.AsType[inputError](err); ok {
		cause = e.redacted
	}
	f.Message = fmt.Sprintf("step %d: %s", number, cause)
	return f
}

// trimFixPaths cuts the path of each fix down to what is in the value. The name of a member
// that was removed is the model's text too, and moderation has not seen it.
func trimFixPaths(result *stream.Result) {
	value := ordered.Trusted(result.Value)
	for i, fix := range result.Fixes {
		path := ordered.Split(fix.Path)
		for value.At(path...) == nil {
			path = path[:len(path)-1]
		}
		result.Fixes[i].Path = ordered.Pointer(path)
	}
}
