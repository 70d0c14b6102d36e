// Package bind keeps a Go value current with a growing tape (see package tape).
//
// It fills in by itself only what is both common and able to grow. Any other
// value goes to encoding/json once it is whole, and a document in which anything
// did not fit is decoded again at its end, so that the final value and error are
// always those of json.Unmarshal. A [Preview] gives that up to show more, and sooner.
package bind

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// A Value is a T that follows a tape. The zero value is ready, and must not be
// copied once used.
type Value[T any] struct {
	value T
	err   error
	binder
}

// Preview returns a Value for a tape that has passed a schema, and whose result will
// come from [Unmarshal]. Like that, it takes 1.0 for an integer. A struct, slice or map
// with an UnmarshalJSON method grows as if it had none, and goes to the method once it
// is whole. Update returns no error: [Value.Filled] tells what did not fit.
func Preview[T any]() *Value[T] { return &Value[T]{binder: binder{preview: true}} }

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
	if v.unsure && !v.preview && v.walker.Depth() == 0 {
		v.value, v.unsure = *new(T), false
		v.err = json.Unmarshal(text[:v.walker.Pos], &v.value)
	}
	return v.err
}

// Get returns the value so far. It shares its maps, slices and pointers with v:
// later updates write to them, until a rewind begins another value in new memory.
func (v *Value[T]) Get() T { return v.value }

// Filled reports whether a preview holds all that text, its tape, has at pointer. It does not if
// something there did not fit, or if that is inside a value which is yet to be decoded as a whole.
func (v *Value[T]) Filled(text []byte, pointer string) bool {
	depth := len(v.open) - 1 // of the value that waits, if one does
	if len(v.nodes) > 0 {    // nothing waits inside an untyped value
		depth = v.walker.Depth()
	}
	if i := slices.IndexFunc(v.open, func(f frame) bool { return f.method != nil }); i >= 0 {
		depth = i - 1
	}
	if depth >= 0 && v.walker.Depth() > depth && strings.HasPrefix(pointer, v.walker.Pointer(text, depth)+"/") {
		return false
	}
	return !v.misfits.Beneath(pointer) && !v.misfits.Above(pointer)
}

func (v *Value[T]) rewind(kept int) {
	if v.walker.Keep(kept) == tape.ToString {
		v.rereadString()
		return
	}
	v.value, v.err = *new(T), nil
	v.restart(reflect.ValueOf(&v.value).Elem())
}
