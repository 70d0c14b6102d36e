package bind

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Unmarshal is json.Unmarshal for a value that has passed a schema. To a schema
// 3.0 and 1e3 are integers, so here they fit an int. A failure is an [*Error].
func Unmarshal[T any](text []byte) (T, error) {
	value, err := unmarshal[T](text)
	if err == nil {
		return value, nil
	}
	failsAlike := func(part *ordered.Value) bool {
		_, other := unmarshal[T](part.JSON())
		return other != nil && other.Error() == err.Error()
	}
	return value, &Error{locate(ordered.Trusted(text), failsAlike), err}
}

// An Error is a value that does not fit its Go type.
type Error struct {
	Path string // its JSON Pointer
	Err  error
}

func (e *Error) Error() string {
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](e.Err); ok {
		return "must fit the type " + misfit.Type.Kind().String()
	}
	return "cannot be read: " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// locate returns the path of the innermost value that fails by itself. The errors of
// encoding/json have no indexes, and those of an UnmarshalJSON method have no place at all.
func locate(v *ordered.Value, fails func(*ordered.Value) bool) string {
	if len(v.Items) == 0 || fails(&ordered.Value{Kind: v.Kind}) {
		return ""
	}
	for i, item := range v.Items {
		token, alone := strconv.Itoa(i), func(item *ordered.Value) bool { return fails(ordered.NewArray(item)) }
		if v.Kind == ordered.Object {
			token, alone = v.Keys[i], func(item *ordered.Value) bool { return fails(ordered.NewObject(v.Keys[i], item)) }
		}
		if alone(item) {
			return ordered.Join("", token) + locate(item, alone)
		}
	}
	return ""
}

func unmarshal[T any](text []byte) (value T, err error) {
	err = decode(text, reflect.ValueOf(&value).Elem())
	return value, err
}
