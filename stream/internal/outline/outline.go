// Package outline reads a JSON Schema as a document: which keywords hold more
// schemas, and which members and elements its values have. It validates nothing.
package outline

import (
	"net/url"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Node is all that a schema says of one place in a value. The zero Node says nothing.
type Node struct {
	// Schemas are those written for this place, as they stand in the document.
	Schemas []*ordered.Value

	root *ordered.Value
}

// Of returns the node of the whole value. The schema may be nil.
func Of(schema *ordered.Value) Node {
	if schema == nil {
		return Node{}
	}
	return Node{[]*ordered.Value{schema}, schema}
}

// Resolve returns the schema to which a $ref such as "#/$defs/item" points
// within root, or nil.
func Resolve(root *ordered.Value, ref string) *ordered.Value {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil || pointer != "" && pointer[0] != '/' {
		return nil
	}
	return root.At(ordered.Split(pointer)...)
}

// Keyword returns each value that a keyword has here, looking through $ref,
// allOf, anyOf and oneOf.
func (n Node) Keyword(name string) []*ordered.Value {
	var found []*ordered.Value
	seen := map[*ordered.Value]bool{nil: true}
	var visit func(schema *ordered.Value)
	visit = func(schema *ordered.Value) {
		if seen[schema] {
			return
		}
		seen[schema] = true
		for i, key := range schema.Keys {
			switch value := schema.Items[i]; key {
			case name:
				found = append(found, value)
			case "$ref":
				visit(Resolve(n.root, value.Text))
			case "allOf", "anyOf", "oneOf":
				for _, branch := range value.Items {
					visit(branch)
				}
			}
		}
	}
	for _, schema := range n.Schemas {
		visit(schema)
	}
	return found
}

// Names returns the names of an object's declared members, in the schema's order.
func (n Node) Names() []string {
	names := ordered.Value{Kind: ordered.Object}
	for _, properties := range n.Keyword("properties") {
		for _, name := range properties.Keys {
			names.Set(name, nil)
		}
	}
	return names.Keys
}

// Member returns the node of an object's member.
func (n Node) Member(name string) Node {
	member := Node{root: n.root}
	for _, properties := range n.Keyword("properties") {
		if schema := properties.Get(name); schema != nil {
			member.Schemas = append(member.Schemas, schema)
		}
	}
	if member.Schemas == nil {
		member.Schemas = slices.DeleteFunc(n.Keyword("additionalProperties"), func(schema *ordered.Value) bool {
			return schema.Kind != ordered.Object
		})
	}
	return member
}

// Element returns the node of an array's elements.
func (n Node) Element() Node {
	isList := func(items *ordered.Value) bool { return items.Kind == ordered.Array }
	return Node{slices.DeleteFunc(n.Keyword("items"), isList), n.root}
}

// Container returns Array or Object if that is the one kind of container among
// the types named here, and otherwise Null.
func (n Node) Container() ordered.Kind {
	types := n.Keyword("type")
	has := func(name string) bool {
		return slices.ContainsFunc(types, func(v *ordered.Value) bool { return listsType(v, name) })
	}
	switch array, object := has("array"), has("object"); {
	case array && !object:
		return ordered.Array
	case object && !array:
		return ordered.Object
	}
	return ordered.Null
}
