// Package jsonline builds the records of JSON Lines files that people read, and
// appends them so that one damaged record never spoils the next.
package jsonline

import (
	"bytes"
	"encoding/json"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Marshal returns v on one line, without a line end and without encoding/json's
// escapes for HTML.
func Marshal(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), err
}

// Join returns one object with the members of all the given ones, on one line
// and without encoding/json's escapes for HTML.
func Join(objects ...any) ([]byte, error) {
	var trees []*ordered.Value
	for _, object := range objects {
		text, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		trees = append(trees, ordered.Trusted(text))
	}
	return ordered.Merge(trees...).JSON(), nil
}
