// Package typed is what stream.Of and the tool loop share: it decodes a value that has
// passed its schema, and follows a stream's partials to tell what is new and what is closed.
package typed

import (
	"errors"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// Unmarshal decodes a value that has passed a schema. To errors.As, a failure is both
// the [schema.Problem] to tell the model, and whatever encoding/json returned.
func Unmarshal[T any](text []byte) (T, error) {
	value, err := bind.Unmarshal[T](text)
	if e, ok := errors.AsType[*bind.Error](err); ok {
		err = misfit{schema.Problem{Path: e.Path, Message: e.Error()}, e.Err}
	}
	return value, err
}

// Within returns the error of a check on the value at path as one about the whole.
func Within(path string, err error) error {
	problem, ok := errors.AsType[schema.Problem](err)
	if !ok || problem.Path != "" && problem.Path[0] != '/' {
		return err
	}
	problem.Path = path + problem.Path
	return misfit{problem, err}
}

type misfit struct {
	problem schema.Problem
	cause   error
}

func (m misfit) Error() string   { return m.problem.Error() }
func (m misfit) Unwrap() []error { return []error{m.problem, m.cause} }
