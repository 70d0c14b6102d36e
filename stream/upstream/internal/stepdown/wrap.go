package stepdown

import (
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// asObject returns schema if it is an object's, and otherwise the schema of
// {"value": …} around it.
func asObject(schema *ordered.Value) (_ *ordered.Value, wrapped bool) {
	if isObjectSchema(schema) {
		return schema, false
	}
	value := schema.Clone()
	name := "value" // in $defs, for references into the old root
	for value.At("$defs", name) != nil {
		name += "_"
	}
	recursive := rebase(value, "#/$defs/"+name)

	wrapper := ordered.NewObject()
	for _, keyword := range []string{"$schema", "$id", "$defs", "definitions"} { // these belong to the document
		wrapper.Put(keyword, value.Get(keyword))
		value.Delete(keyword)
	}
	if recursive {
		wrapper.Put("$defs", wrapper.Get("$defs").With(name, value))
		value = ordered.NewObject("$ref", "#/$defs/"+name)
	}
	return ordered.Merge(ordered.NewObject("type", "object", "properties", ordered.NewObject("value", value),
		"required", ordered.NewArray(ordered.Str("value")), "additionalProperties", false), wrapper), true
}

// rebase points the references into root, other than to its definitions, at its
// new place. It reports whether there were any.
func rebase(root *ordered.Value, place string) (found bool) {
	id := strings.TrimSuffix(root.Str("$id"), "#")
	outline.Walk(root, func(s *ordered.Value) bool {
		if inner := s.Str("$id"); s != root && inner != "" && inner[0] != '#' {
			return false // its references are relative to itself
		}
		document, pointer, _ := strings.Cut(s.Str("$ref"), "#")
		toRoot := s.Get("$ref").Is(ordered.String) && (document == "" || document == id) && (pointer == "" || pointer[0] == '/')
		if toRoot && !strings.HasPrefix(pointer, "/$defs/") && !strings.HasPrefix(pointer, "/definitions/") {
			s.Set("$ref", ordered.Str(place+pointer))
			found = true
		}
		return true
	})
	return found
}
