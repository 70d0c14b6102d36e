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
	Line, Column int    // from 1; columns count bytes
	Pointer      string // JSON Pointer of the value being read
	Reason       string
}

func (e *SyntaxError) Error() string {
	where := ""
	if e.Pointer != "" {
		where = fmt.Sprintf(", in %q", e.Pointer)
	}
	return fmt.Sprintf("partialjson: line %d, column %d%s: %s", e.Line, e.Column, where, e.Reason)
}

// A position is a place in the text.
type position struct {
	offset, line, lineStart int // line counts from 0
}

// advance moves past text.
func (p *position) advance(text []byte) {
	for i, c := range text {
		if c == '\n' {
			p.line, p.lineStart = p.line+1, p.offset+i+1
		}
	}
	p.offset += len(text)
}

func (p position) syntaxError(pointer, reason string) error {
	return &SyntaxError{p.offset, p.line + 1, p.offset - p.lineStart + 1, pointer, reason}
}
