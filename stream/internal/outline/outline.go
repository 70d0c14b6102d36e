// Package outline reads a JSON Schema as a document: which keywords hold more
// schemas, and which members and elements its values have. It validates nothing.
package outline

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Node is all that a schema says of one place in a value. The zero Node says nothing.
type Node struct {
	// Schemas are those written for this place, as they stand in the document.
	Schemas []*ordered.Value

	root  *ordered.Value
	value *ordered.Value // if set, it rules out the branches of a union that it contradicts
}

// Of returns the node of the whole value. The schema may be nil.
func Of(schema *ordered.Value) Node {
	if schema == nil {
		return Node{}
	}
	return Node{Schemas: []*ordered.Value{schema}, root: schema}
}

// Parse is [Of] for a schema's text, which may be empty.
func Parse(text []byte) Node {
	schema, _ := ordered.Parse(bytes.TrimPrefix(text, []byte("\uFEFF")))
	return Of(schema)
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
					if key == "allOf" || !n.contradicts(branch) {
						visit(branch)
					}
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
	return Node{Schemas: slices.DeleteFunc(n.Keyword("items"), isList), root: n.root}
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

// For returns n without the branches of its unions that are for other objects than value.
func (n Node) For(value *ordered.Value) Node {
	n.value = value
	return n
}

// contradicts reports whether n's value has a member that a branch fixes at another.
func (n Node) contradicts(branch *ordered.Value) bool {
	if n.value == nil {
		return false
	}
	properties := cmp.Or(Resolve(n.root, branch.Str("$ref")), branch).Get("properties").With()
	for i, name := range properties.Keys {
		fixed := properties.Items[i].Get("const")
		if values := properties.Items[i].List("enum"); len(values) == 1 {
			fixed = values[0]
		}
		if member := n.value.Get(name); fixed != nil && member != nil && !fixed.Equal(member) {
			return true
		}
	}
	return false
}

// Child returns the node of the member or element of value that a pointer's token names.
func (n Node) Child(value *ordered.Value, token string) Node {
	if value.Is(ordered.Array) {
		for _, tuple := range slices.Concat(n.Keyword("prefixItems"), n.Keyword("items")) {
			if tuple.Is(ordered.Array) && tuple.At(token) != nil {
				return Node{Schemas: []*ordered.Value{tuple.At(token)}, root: n.root}
			}
		}
		return n.Element()
	}
	if member := n.For(value).Member(token); member.Schemas != nil {
		return member
	}
	return n.Member(token) // the member that tells the branches apart may be the one at fault
}

var typeNames = [...][]string{
	ordered.Null: {"null"}, ordered.Bool: {"boolean"}, ordered.Number: {"number", "integer"},
	ordered.String: {"string"}, ordered.Array: {"array"}, ordered.Object: {"object"},
}

// Allows reports whether a kind of value is among the types or the values named here.
// If none is named, any is allowed but null, which must be.
func (n Node) Allows(kind ordered.Kind) bool {
	types, values := n.Keyword("type"), n.Keyword("const")
	for _, list := range n.Keyword("enum") {
		values = append(values, list.Items...)
	}
	if kind == ordered.Null && slices.ContainsFunc(n.Keyword("nullable"), func(v *ordered.Value) bool { return v.IsBool(true) }) {
		return true
	}
	named := func(types *ordered.Value) bool {
		return slices.ContainsFunc(typeNames[kind], func(name string) bool { return listsType(types, name) })
	}
	return len(types)+len(values) == 0 && kind != ordered.Null || slices.ContainsFunc(types, named) ||
		slices.ContainsFunc(values, func(v *ordered.Value) bool { return v.Kind == kind })
}

// HasLists reports whether any part of the whole schema is for a list.
func (n Node) HasLists() (found bool) {
	if n.root != nil {
		Walk(n.root, func(s *ordered.Value) bool {
			found = found || HasType(s, "array") || cmp.Or(s.Get("items"), s.Get("prefixItems")) != nil
			return !found
		})
	}
	return found
}

// FormatLayout says how a format is written, or nothing if its name says enough. It gives
// no example, since a model would copy that.
func FormatLayout(format string) string {
	return map[string]string{
		"date":      "date, written YYYY-MM-DD",
		"time":      "time, written hh:mm:ss and then Z or an offset",
		"date-time": "date and time, written YYYY-MM-DDThh:mm:ss and then Z or an offset",
		"duration":  "duration in ISO 8601",
	}[format]
}

// IsFreeText reports whether any string is allowed here, but perhaps for its length.
func (n Node) IsFreeText() bool {
	return n.Allows(ordered.String) && len(slices.Concat(n.Keyword("enum"), n.Keyword("const"), n.Keyword("format"), n.Keyword("pattern"))) == 0
}
