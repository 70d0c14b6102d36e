package outline

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Content is what the value of a keyword holds.
type Content uint8

// The kinds of content.
const (
	Data         Content = iota // no schemas, as in enum or minimum
	Schemas                     // one schema or a list of them, as in not or anyOf
	NamedSchemas                // an object of schemas, as in properties
)

// Holds says what a keyword of any draft holds.
func Holds(keyword string) Content {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return NamedSchemas
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema",
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames":
		return Schemas
	}
	return Data
}

// Map returns schema with each schema directly inside it replaced by what f gives
// for it and the keyword that holds it. Schema is never changed: the result shares
// all that f left alone, and is schema itself if that is everything.
func Map(schema *ordered.Value, f func(keyword string, inner *ordered.Value) *ordered.Value) *ordered.Value {
	if schema.Kind != ordered.Object {
		return schema
	}
	return mapItems(schema, func(i int, value *ordered.Value) *ordered.Value {
		keyword := schema.Keys[i]
		one := func(_ int, inner *ordered.Value) *ordered.Value {
			if inner.Kind != ordered.Object && inner.Kind != ordered.Bool { // such as the names in dependencies
				return inner
			}
			return f(keyword, inner)
		}
		switch holds := Holds(keyword); {
		case holds == Data:
			return value
		case holds == Schemas && value.Kind != ordered.Array:
			return one(0, value)
		}
		return mapItems(value, one)
	})
}

func mapItems(v *ordered.Value, f func(int, *ordered.Value) *ordered.Value) *ordered.Value {
	mapped := v
	for i, item := range v.Items {
		if other := f(i, item); other != item {
			if mapped == v {
				mapped = v.Copy()
			}
			mapped.Items[i] = other
		}
	}
	return mapped
}

// Walk visits schema and every schema inside it, but none beneath one for which
// visit returns false. It never enters data, such as a const.
func Walk(schema *ordered.Value, visit func(*ordered.Value) bool) {
	if visit(schema) {
		Map(schema, func(_ string, inner *ordered.Value) *ordered.Value {
			Walk(inner, visit)
			return inner
		})
	}
}

// HasType reports whether a schema's own type keyword is name, or lists it.
func HasType(schema *ordered.Value, name string) bool { return listsType(schema.Get("type"), name) }

func listsType(types *ordered.Value, name string) bool {
	named := func(v *ordered.Value) bool { return v.Str() == name }
	return named(types) || slices.ContainsFunc(types.List(), named)
}
