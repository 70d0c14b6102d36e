// Package payload reads a caller's JSON, which may hold a long conversation or a file.
package payload

import (
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Parse is [ordered.Parse], but checks the text with our parser, in a fraction of
// encoding/json's time. What that refuses is left to encoding/json, which allows deeper
// nesting, and whose errors users know.
func Parse(text []byte) (*ordered.Value, error) {
	p := partialjson.Parser{Strict: true, MaxBytes: len(text)}
	if _, _ = p.Write(text); p.Close() != nil { // which returns Write's error too
		return ordered.Parse(text)
	}
	return ordered.Trusted(p.Snapshot()), nil
}
