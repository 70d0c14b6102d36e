// Package bind keeps a Go value current with a growing tape (see package tape).
//
// It fills in by itself only what is both common and able to grow. Any other
// value goes to encoding/json once it is whole, and a document in which anything
// did not fit is decoded again at its end, so that the final value and error are
// always those of json.Unmarshal.
package bind

import (
	"encoding/json"
	"reflect"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// A Value is a T that follows a tape. The zero value is ready, and must not be
// copied once used.
type Value[T any] struct {
	value T
	err   error
	binder
}

// Update reads what is new in text, the whole tape so far, whose first kept
// bytes are as they were at the last call. It does not keep text.
//
// The error is json.Unmarshal's, and comes only once the root is whole. Until
// then, what does not fit T stays zero.
func (v *Value[T]) Update(text []byte, kept int) error {
	if kept < v.walker.Pos || len(v.open) == 0 {
		v.rewind(kept)
	} else if v.walker.Pos == len(text) {
		return v.err
	}
	v.read(text)
	if v.unsure && v.walker.Depth() == 0 {
		v.value, v.unsure = *new(T), false
		v.err = json.Unmarshal(text[:v.walker.Pos], &v.value)
	}
	return v.err
}

// Get returns the value so far. It shares its maps, slices and pointers with v:
// later updates write to them, until a rewind begins another value in new memory.
func (v *Value[T]) Get() T { return v.value }

// Reset begins another value, and leaves the last to whoever holds it.
func (v *Value[T]) Reset() { v.rewind(0) }

func (v *Value[T]) rewind(kept int) {
	if v.walker.Keep(kept) == tape.ToString {
		v.rereadString()
		return
	}
	v.value, v.err = *new(T), nil
	v.restart(reflect.ValueOf(&v.value).Elem())
}
