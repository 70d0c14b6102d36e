package upstream

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// A sketch shows the members of this many levels, and gives up beyond this many bytes.
const (
	sketchDepth = 3
	maxSketch   = 2 << 10
)

// sketch returns the bare layout of a schema's values, such as {"name": ...}, or
// nothing if it has none. Given only a schema, small models often answer with it.
// They would also copy type names in place of the dots, or dots after an element.
func sketch(schema *ordered.Value) string {
	text := appendSketch(nil, outline.Of(schema), sketchDepth)
	if len(text) > maxSketch || text[0] == '.' {
		return ""
	}
	return string(text)
}

func appendSketch(dst []byte, node outline.Node, depth int) []byte {
	properties, items := node.Keyword("properties"), node.Keyword("items")
	isUnion := len(properties)+len(items) > 1 && len(slices.Concat(node.Keyword("anyOf"), node.Keyword("oneOf"))) > 0
	switch {
	case depth == 0 || isUnion || len(dst) > maxSketch:
	case len(properties) > 0:
		dst = append(dst, '{')
		for i, name := range node.Names() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendSketch(append(ordered.AppendQuote(dst, name), ": "...), node.Member(name), depth-1)
		}
		return append(dst, '}')
	case len(items) == 1 && len(node.Keyword("prefixItems")) == 0:
		node.Schemas = items
		if element := appendSketch(nil, node, depth-1); element[0] != '.' {
			return append(append(append(dst, '['), element...), ']')
		}
		return append(dst, "[...]"...)
	}
	return append(dst, "..."...)
}

// isScalar reports whether a schema is for a choice, a string, a number or a boolean.
func isScalar(schema *ordered.Value) bool {
	typed := func(name string) bool { return outline.HasType(schema, name) }
	return schema.Get("enum") != nil || slices.ContainsFunc([]string{"string", "integer", "number", "boolean"}, typed)
}
