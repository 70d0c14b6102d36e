package extract

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// ofTheWhole are the keywords that a part's share of a merged object or array
// cannot be expected to satisfy. With maxItems, a part would leave rows out
// unnoticed.
var ofTheWhole = []string{
	"required", "minProperties", "dependentRequired", "dependentSchemas", "dependencies",
	"minItems", "maxItems", "contains", "minContains", "maxContains", "if", "then", "else", "not",
}

// Keywords by what they hold. A single schema's place may hold a list of them.
var (
	holdSchemas = []string{
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
	}
	holdNamedSchemas = []string{"properties", "patternProperties", "dependentSchemas", "dependencies"}
	// describeMerged are those whose schemas describe a merged value or its members, not a row.
	describeMerged = []string{"allOf", "anyOf", "oneOf", "properties", "patternProperties", "additionalProperties"}
)

// partSchema returns the schema for one part of a document. The objects and arrays
// that will be merged may be incomplete, and their members null. What is inside
// an array keeps all its rules.
func partSchema(full *ordered.Value) json.RawMessage {
	c := newCopier(full)
	return c.document(c.copy(full, true))
}

// choiceSchema returns the schema of an object with a value for each conflict,
// named by its path.
func choiceSchema(full *ordered.Value, conflicts []conflict) json.RawMessage {
	c := newCopier(full)
	schema := ordered.Trusted([]byte(`{"type":"object","properties":{},"required":[],"additionalProperties":false}`))
	for _, dispute := range conflicts {
		choice := object()
		if options := c.copy(array(dispute.node.Schemas...), false); len(options.Items) == 1 {
			choice = options.Items[0]
		} else if len(options.Items) > 1 {
			choice.Set("anyOf", options)
		}
		schema.Get("properties").Set(dispute.name(), choice)
		schema.Get("required").Items = append(schema.Get("required").Items, ordered.Str(dispute.name()))
	}
	return c.document(schema)
}

// A copier makes a new schema from pieces of one. A definition that is used both
// for a row and for a merged value is copied once for each.
type copier struct {
	root     *ordered.Value
	defs     *ordered.Value
	names    map[use]string
	anchored bool // a $ref is no JSON Pointer, and needs the definitions as they were
}

type use struct {
	schema *ordered.Value
	merged bool
}

func newCopier(root *ordered.Value) *copier {
	return &copier{root: root, defs: object(), names: map[use]string{}}
}

// document completes the root of the new schema.
func (c *copier) document(schema *ordered.Value) json.RawMessage {
	if c.anchored {
		for _, key := range []string{"$defs", "definitions"} {
			if defs := c.root.Get(key); defs != nil {
				schema.Set(key, defs)
			}
		}
	}
	if len(c.defs.Keys) > 0 {
		if schema.Get("$defs") == nil {
			schema.Set("$defs", object())
		}
		all := schema.Get("$defs").Clone()
		for i, name := range c.defs.Keys {
			all.Set(name, c.defs.Items[i])
		}
		schema.Set("$defs", all)
	}
	if dialect := c.root.Get("$schema"); dialect != nil {
		schema.Set("$schema", dialect)
	}
	return schema.JSON()
}

// copy copies a schema or a list of them, loosened if it describes a merged value.
func (c *copier) copy(schema *ordered.Value, merged bool) *ordered.Value {
	if schema.Kind == ordered.Array {
		list := array()
		for _, item := range schema.Items {
			list.Items = append(list.Items, c.copy(item, merged))
		}
		return list
	}
	if schema.Kind != ordered.Object {
		return schema
	}
	out := object()
	for i, key := range schema.Keys {
		value, loose := schema.Items[i], merged && slices.Contains(describeMerged, key)
		switch {
		case key == "$defs", key == "definitions", key == "$id", key == "$anchor", merged && slices.Contains(ofTheWhole, key):
			continue
		case key == "$ref":
			value = ordered.Str(c.refer(value.Text, merged))
		case slices.Contains(holdNamedSchemas, key):
			value = c.copyNamed(value, loose)
		case slices.Contains(holdSchemas, key):
			value = c.copy(value, loose)
		}
		if loose && key == "oneOf" { // loosened branches may overlap
			key = "anyOf"
		}
		out.Set(key, value)
	}
	return out
}

func (c *copier) copyNamed(schemas *ordered.Value, merged bool) *ordered.Value {
	out := object()
	for i, name := range schemas.Keys {
		schema := c.copy(schemas.Items[i], merged)
		if merged && schema.Kind == ordered.Object {
			schema = orNull(schema)
		}
		out.Set(name, schema)
	}
	return out
}

// refer returns what a $ref is in the new schema.
func (c *copier) refer(ref string, merged bool) string {
	target := use{outline.Resolve(c.root, ref), merged}
	if target.schema == nil {
		c.anchored = true
		return ref
	}
	if c.names[target] == "" {
		name := "def" + strconv.Itoa(len(c.names)+1)
		c.names[target] = name
		c.defs.Set(name, c.copy(target.schema, merged))
	}
	return "#/$defs/" + c.names[target]
}

// orNull makes schema allow null, which is how models say that a part is silent.
func orNull(schema *ordered.Value) *ordered.Value {
	types := schema.Get("type")
	excludes := func(key string) bool {
		return key == "enum" || key == "const" || key == "$ref" || strings.HasSuffix(key, "Of")
	}
	if slices.ContainsFunc(schema.Keys, excludes) {
		either := object()
		either.Set("anyOf", array(schema, ordered.Trusted([]byte(`{"type":"null"}`))))
		return either
	}
	if types != nil && types.Kind == ordered.String {
		types = array(types)
	}
	if null := ordered.Str("null"); types != nil && !slices.ContainsFunc(types.Items, null.Equal) {
		schema.Set("type", array(append(slices.Clip(types.Items), null)...))
	}
	return schema
}

func object() *ordered.Value { return &ordered.Value{Kind: ordered.Object} }

func array(items ...*ordered.Value) *ordered.Value {
	return &ordered.Value{Kind: ordered.Array, Items: items}
}
