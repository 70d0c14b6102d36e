package toolloop

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/streamproxy/streamproxy/internal/bind"
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Tool is a function that the model may call. [Func] makes one.
type Tool struct {
	declaration upstream.Tool
	err         error // why it cannot be used

	// bind decodes the arguments, and returns the function ready to run with them.
	bind func(arguments []byte) (func(context.Context) (any, error), error)
}

// Func makes a tool of fn. The schema of its arguments comes from A, a struct, as
// in [schema.For]. The model gets a string result as it is, and any other as JSON.
// It also gets the text of an error or a panic.
func Func[A, R any](name, description string, fn func(context.Context, A) (R, error)) Tool {
	parameters, err := schema.For[A]()
	if err == nil && !ordered.Str("object").Equal(ordered.Trusted(parameters).Get("type")) {
		err = fmt.Errorf("its arguments are a %T, not a struct", *new(A))
	}
	return Tool{
		declaration: upstream.Tool{Name: name, Description: description, Schema: parameters},
		err:         err,
		bind: func(text []byte) (func(context.Context) (any, error), error) {
			arguments, err := bind.Unmarshal[A](text)
			return func(ctx context.Context) (any, error) { return fn(ctx, arguments) }, err
		},
	}
}

// run returns the tool's result as the model will see it.
func (t Tool) run(ctx context.Context, arguments string) (output string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool panicked: %v", cause)
		}
	}()
	fn, err := t.bind([]byte(arguments))
	if err != nil {
		return "", err
	}
	result, err := fn(ctx)
	if err != nil {
		return "", err
	}
	if text, ok := result.(string); ok {
		return text, nil
	}
	text, err := json.Marshal(result)
	if err != nil {
		return "", fmt.Errorf("the tool ran, but its result cannot be written as JSON: %w", err)
	}
	return string(ordered.Trusted(text).JSON()), nil // without the escapes for HTML
}
