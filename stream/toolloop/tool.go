package toolloop

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/typed"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Tool is a function that the model may call. [Func] and [Raw] make one.
type Tool struct {
	declaration upstream.Tool
	err         error // why it cannot be used
	raw         bool  // it takes all arguments that pass its schema

	// bind decodes the arguments, and returns the function ready to run with them.
	bind func(arguments []byte) (func(context.Context) (any, error), error)
}

// An Output is what a tool returns to show the model images or documents.
type Output struct {
	Text  string
	Files []upstream.File
}

// Func makes a tool of fn. The schema of its arguments comes from A, a struct, as
// in [schema.For]. The model gets a string or an [Output] as it is, and any other
// result as JSON. It also gets the text of an error or a panic.
func Func[A, R any](name, description string, fn func(context.Context, A) (R, error)) Tool {
	parameters, err := schema.For[A]()
	if err == nil && ordered.Trusted(parameters).Str("type") != "object" {
		err = fmt.Errorf("its arguments are a %T, whose schema is not that of an object: use a struct, or a JSONSchema method, or Raw", *new(A))
	}
	return newTool(upstream.Tool{Name: name, Description: description, Schema: parameters}, err, fn)
}

// Raw is [Func] for a tool that comes with a JSON Schema, as one of an MCP server does.
// That is JSON text in a string or a []byte, or a value that encoding/json writes as
// such; nil allows any object. The arguments that fn gets have passed it.
//
// Vendors take fewer names than MCP does, so the model knows the tool by the first 64
// characters of name, with an underscore for any but an ASCII letter, a digit or a hyphen.
func Raw[R any](name, description string, schema any, fn func(context.Context, json.RawMessage) (R, error)) Tool {
	var text []byte
	var err error
	switch schema := schema.(type) {
	case string:
		text = []byte(schema)
	case []byte:
		text = schema
	default:
		text, err = json.Marshal(schema)
	}
	if string(text) == "null" {
		text = nil
	}
	tool := newTool(upstream.Tool{Name: dialect.LegalName(name), Description: description, Schema: text}, err, fn)
	tool.raw = true
	return tool
}

func newTool[A, R any](declaration upstream.Tool, err error, fn func(context.Context, A) (R, error)) Tool {
	return Tool{declaration: declaration, err: err, bind: func(text []byte) (func(context.Context) (any, error), error) {
		arguments, err := typed.Unmarshal[A](text)
		return func(ctx context.Context) (any, error) { return fn(ctx, arguments) }, err
	}}
}

// run returns the tool's result as the model will see it.
func (t Tool) run(ctx context.Context, arguments string) (output Output, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool panicked: %v", cause)
		}
	}()
	fn, err := t.bind([]byte(arguments))
	if err != nil {
		return Output{}, err
	}
	result, err := fn(ctx)
	if err != nil {
		return Output{}, err
	}
	return outputOf(result)
}

func outputOf(result any) (Output, error) {
	switch result := result.(type) {
	case string:
		return Output{Text: result}, nil
	case Output:
		return result, nil
	case *Output:
		if result != nil {
			return *result, nil
		}
	}
	text, err := json.Marshal(result)
	if err != nil {
		return Output{}, fmt.Errorf("the tool ran, but its result cannot be written as JSON: %w", err)
	}
	return Output{Text: string(ordered.Trusted(text).JSON())}, nil // without the escapes for HTML
}
