package task

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// shapes tells where a schema wants lists and objects, to readers of text that does not say.
type shapes struct{ root *ordered.Value }

// resolve follows local references, and unions such as "this or null" to their first
// branch. It only guides the reading: the value is then held to the real schema.
func (s shapes) resolve(schema *ordered.Value) *ordered.Value {
	for range 16 { // references may form a cycle
		ref, branch := schema.Get("$ref"), cmp.Or(schema.At("anyOf", "0"), schema.At("oneOf", "0"), schema.At("allOf", "0"))
		switch {
		case schema.Get("type") != nil:
			return schema
		case ref != nil:
			schema = outline.Resolve(s.root, ref.Text)
		default:
			schema = cmp.Or(branch, schema)
		}
	}
	return schema
}

// containerKind is Array or Object if the schema's type says so, and otherwise Null.
func containerKind(schema *ordered.Value) ordered.Kind {
	switch {
	case outline.HasType(schema, "array"):
		return ordered.Array
	case outline.HasType(schema, "object"):
		return ordered.Object
	}
	return ordered.Null
}
