package shapes_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/partialjson"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestShapes(t *testing.T) {
	const size = 16 << 10
	for _, shape := range shapes.All {
		t.Run(shape.Name, func(t *testing.T) {
			text := shape.Text(size)
			if len(text) < size || len(text) > size+1024 || !bytes.Equal(text, shape.Text(size)) {
				t.Errorf("%d bytes, or not the same twice", len(text))
			}
			if json.Valid(text) == (shape.Name == shapes.Messy.Name) {
				t.Errorf("json.Valid is %v", json.Valid(text))
			}
			tokens, deltas := shapes.Tokens(text), shapes.Deltas(text)
			if !bytes.Equal(slices.Concat(tokens...), text) || !bytes.Equal(slices.Concat(deltas...), text) {
				t.Error("the pieces do not make up the text")
			}
			if slices.ContainsFunc(deltas, func(d []byte) bool { return !utf8.Valid(d) }) {
				t.Error("a delta splits a character")
			}
			t.Logf("%.1f bytes a token", float64(len(text))/float64(len(tokens)))

			compiler := jsonschema.NewCompiler()
			compiler.AssertFormat()
			if err := compiler.AddResource("mem://s", must(jsonschema.UnmarshalJSON(bytes.NewReader(shape.Schema)))); err != nil {
				t.Fatal(err)
			}
			value := must(jsonschema.UnmarshalJSON(bytes.NewReader(must(partialjson.Repair(text)))))
			if err := must(compiler.Compile("mem://s")).Validate(value); err != nil {
				t.Error(err)
			}
		})
	}
}
