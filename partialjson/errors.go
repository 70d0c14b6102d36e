package partialjson

import (
	"errors"
	"fmt"
)

var (
	// ErrTruncated means that the text ended inside a value or a reasoning block.
	ErrTruncated = errors.New("partialjson: the text was cut off")
	// ErrNoJSON means that the text held no JSON value.
	ErrNoJSON = errors.New("partialjson: the text holds no JSON")
	// ErrLimit is wrapped by the errors for passing MaxDepth and MaxBytes.
	ErrLimit = errors.New("partialjson: limit exceeded")
	// ErrRetracted means that later text replaced what [Elements] had yielded.
	ErrRetracted = errors.New("partialjson: the text took back an element")

	errNegative = errors.New("partialjson: MaxDepth and MaxBytes must not be negative")
	errClosed   = errors.New("partialjson: write after Close")
)

// A SyntaxError is text that has no sensible reading, or more than one.
type SyntaxError struct {
	Offset       int    // bytes into the text, from 0
	Line, Column int    // from 1; this column counts bytes
	Character    int    // the column as an editor or a model counts it, in code points
	Pointer      string // JSON Pointer of the value being read
	Reason       string
}

func (e *SyntaxError) Error() string {
	where := ""
	if e.Pointer != "" {
		where = fmt.Sprintf(", in %q", e.Pointer)
	}
	return fmt.Sprintf("partialjson: line %d, column %d%s: %s", e.Line, e.Character, where, e.Reason)
}
