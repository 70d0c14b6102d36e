// Package footprint estimates the memory that a stream's ending holds.
package footprint

import "github.com/streamproxy/streamproxy/stream"

// Of returns roughly the bytes in a result or, if that is nil, in a failure.
func Of(result *stream.Result, failure *stream.Failure) int {
	if result != nil {
		return len(result.Value) + len(result.Message.Text)
	}
	size := len(failure.Partial)
	for _, answer := range failure.Answers {
		size += len(answer)
	}
	return size
}
