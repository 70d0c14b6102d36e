// Package typed is what stream.Of and the tool loop share: it decodes a value that has
// passed its schema, and follows a stream's partials to tell what is new and what is closed.
package typed

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// Unmarshal decodes a value that has passed a schema. To errors.As, a failure is both
// the [schema.Problem] to tell the model, and whatever encoding/json returned.
func Unmarshal[T any](text []byte) (T, error) {
	value, err := bind.Unmarshal[T](text)
	if err == nil {
		return value, nil
	}
	failsAlike := func(part *ordered.Value) bool {
		_, other := bind.Unmarshal[T](part.JSON())
		return other != nil && other.Error() == err.Error()
	}
	problem := schema.Problem{Path: locate(ordered.Trusted(text), failsAlike), Message: "cannot be read: " + err.Error()}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		problem.Message = "must fit the type " + e.Type.Kind().String()
	}
	return value, problemError{problem, err}
}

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

// Within puts path before that of the [schema.Problem] in err, for a check that saw only the
// value at path. It leaves any other error as it is.
func Within(path string, err error) error {
	problem, ok := errors.AsType[schema.Problem](err)
	if !ok || problem.Path != "" && problem.Path[0] != '/' {
		return err
	}
	problem.Path = path + problem.Path
	return problemError{problem, err}
}

// A problemError is both a problem to tell the model, and its cause.
type problemError struct {
	problem schema.Problem
	cause   error
}

func (e problemError) Error() string   { return e.problem.Error() }
func (e problemError) Unwrap() []error { return []error{e.problem, e.cause} }
