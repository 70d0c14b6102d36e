package outline

import (
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Bundle makes a new schema from pieces of others. The zero value is ready to use.
type Bundle struct {
	defs  *ordered.Value
	names map[*ordered.Value]string
}

// Add returns a schema that allows what any of n's do, and whose references lead
// into the bundle.
func (b *Bundle) Add(n Node) *ordered.Value {
	var choices []*ordered.Value
	for _, schema := range n.Schemas {
		choices = append(choices, b.copy(n.root, schema))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return ordered.NewObject("anyOf", ordered.NewArray(choices...).OrNil())
}

func (b *Bundle) copy(root, schema *ordered.Value) *ordered.Value {
	if !schema.Is(ordered.Object) {
		return schema
	}
	schema = schema.With("$defs", nil, "definitions", nil, "$id", nil, "$anchor", nil, "$schema", nil)
	if schema.Get("$ref") != nil {
		schema.Put("$ref", ordered.Optional(b.refer(root, Resolve(root, schema.Str("$ref")))))
	}
	return Map(schema, func(_ string, inner *ordered.Value) *ordered.Value { return b.copy(root, inner) })
}

// refer returns the reference to the copy of target. One that cannot be followed is left out.
func (b *Bundle) refer(root, target *ordered.Value) string {
	if target == nil {
		return ""
	}
	if b.names == nil {
		b.names, b.defs = map[*ordered.Value]string{}, ordered.NewObject()
	}
	if b.names[target] == "" {
		name := "def" + strconv.Itoa(len(b.names)+1)
		b.names[target] = name
		b.defs.Set(name, b.copy(root, target))
	}
	return "#/$defs/" + b.names[target]
}

// Document returns a schema of pieces that were added, with the definitions that they need.
func (b *Bundle) Document(schema *ordered.Value) *ordered.Value { return schema.With("$defs", b.defs) }
