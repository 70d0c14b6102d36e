package extract

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// wholeValueKeywords are the keywords that a part's share of a merged object or array
// cannot be expected to satisfy. With maxItems, a part would leave rows out
// unnoticed.
var wholeValueKeywords = []string{
	"required", "minProperties", "dependentRequired", "dependentSchemas", "dependencies",
	"minItems", "maxItems", "contains", "minContains", "maxContains", "if", "then", "else", "not",
}

// mergedValueKeywords are the keywords whose schemas describe a merged value or its
// members, as opposed to a row.
var mergedValueKeywords = []string{"allOf", "anyOf", "oneOf", "properties", "patternProperties", "additionalProperties"}

// partSchema returns the schema for one part of a document. The objects and arrays
// that will be merged may be incomplete, and their members null, as may a root that is a
// scalar. What is inside an array keeps all its rules.
func partSchema(full *ordered.Value) json.RawMessage {
	c := &copier{root: full, defs: ordered.NewObject(), names: map[use]string{}}
	loose := c.copy(full, true)
	if root := outline.Of(full); !root.Allows(ordered.Object) && !root.Allows(ordered.Array) {
		loose = orNull(loose)
	}
	return c.document(loose)
}

// A copier makes a loosened copy of a schema. A definition that is used both
// for a row and for a merged value is copied once for each.
type copier struct {
	root     *ordered.Value
	defs     *ordered.Value
	names    map[use]string
	anchored bool // some $ref names an anchor, so the original definitions must be kept too
}

type use struct {
	schema *ordered.Value
	merged bool
}

// document completes the root of the new schema.
func (c *copier) document(schema *ordered.Value) json.RawMessage {
	defs := c.defs
	if c.anchored {
		defs = ordered.Merge(c.root.Get("$defs"), defs)
		schema = schema.With("definitions", c.root.Get("definitions"))
	}
	return schema.With("$defs", defs.OrNil(), "$schema", c.root.Get("$schema")).JSON()
}

// copy copies a schema, loosened if it describes a merged value.
func (c *copier) copy(schema *ordered.Value, merged bool) *ordered.Value {
	if !schema.Is(ordered.Object) {
		return schema
	}
	kept := ordered.NewObject()
	for i, key := range schema.Keys {
		switch value := schema.Items[i]; {
		case key == "$defs", key == "definitions", key == "$id", key == "$anchor", merged && slices.Contains(wholeValueKeywords, key):
		case key == "$ref":
			kept.Set(key, ordered.Str(c.refer(value.Text, merged)))
		case key == "oneOf" && merged: // loosened branches may overlap
			kept.Set("anyOf", value)
		default:
			kept.Set(key, value)
		}
	}
	return outline.Map(kept, func(keyword string, inner *ordered.Value) *ordered.Value {
		loose := merged && slices.Contains(mergedValueKeywords, keyword)
		if inner = c.copy(inner, loose); loose && outline.Holds(keyword) == outline.NamedSchemas {
			return orNull(inner)
		}
		return inner
	})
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

// orNull returns a schema that also allows null, which is how a model says that a
// part does not mention something.
func orNull(schema *ordered.Value) *ordered.Value {
	excludesNull := func(key string) bool {
		return key == "enum" || key == "const" || key == "$ref" || strings.HasSuffix(key, "Of")
	}
	switch types, null := schema.Get("type"), ordered.Str("null"); {
	case slices.ContainsFunc(schema.Keys, excludesNull):
		return ordered.NewObject("anyOf", ordered.NewArray(schema, ordered.NewObject("type", null)))
	case types == nil || outline.HasType(schema, "null"):
		return schema
	case types.Is(ordered.String):
		return schema.With("type", ordered.NewArray(types, null))
	default:
		return schema.With("type", ordered.NewArray(append(types.List(), null)...))
	}
}
