package stepdown

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// askForJSON returns the words that stand in for a response format. The schema may be nil.
func askForJSON(schema *ordered.Value, description string, hasTools bool) string {
	note := "Answer with JSON only, with no other text and no code fence."
	if hasTools {
		note = "Call tools as you need to. When you answer, do so with JSON only, with no other text and no code fence."
	}
	if description != "" {
		note += "\n" + description
	}
	if schema != nil {
		note += "\nThe answer must be an instance of this JSON Schema:\n" + string(schema.JSON())
		if shape := exampleShape(schema); shape != "" {
			note += "\nSo it has this shape, with real values:\n" + shape
		}
	}
	return note
}

func askForArguments(schema *ordered.Value) string {
	return "The arguments must be an instance of this JSON Schema:\n" + string(schema.JSON())
}

// An example shape shows the members of this many levels, and gives up beyond this many bytes.
const (
	shapeDepth = 3
	maxShape   = 2 << 10
)

// exampleShape returns the bare layout of a schema's values, such as {"name": ...}, or
// nothing if it has none. Given only a schema, small models often answer with it.
// They would also copy type names in place of the dots, or dots after an element.
func exampleShape(schema *ordered.Value) string {
	text := appendShape(nil, outline.Of(schema), shapeDepth)
	if len(text) > maxShape || text[0] == '.' {
		return ""
	}
	return string(text)
}

func appendShape(dst []byte, node outline.Node, depth int) []byte {
	properties, items := node.Keyword("properties"), node.Keyword("items")
	isUnion := len(properties)+len(items) > 1 && len(slices.Concat(node.Keyword("anyOf"), node.Keyword("oneOf"))) > 0
	switch {
	case depth == 0 || isUnion || len(dst) > maxShape:
	case len(properties) > 0:
		dst = append(dst, '{')
		for i, name := range node.Names() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendShape(append(ordered.AppendQuote(dst, name), ": "...), node.Member(name), depth-1)
		}
		return append(dst, '}')
	case len(items) == 1 && len(node.Keyword("prefixItems")) == 0:
		node.Schemas = items
		if element := appendShape(nil, node, depth-1); element[0] != '.' {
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
