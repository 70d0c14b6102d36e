package upstream

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// walk visits schema and every schema inside it, but not beneath one for which
// visit returns false. It never enters data, such as a const.
func walk(schema *ordered.Value, visit func(*ordered.Value) bool) {
	if !visit(schema) {
		return
	}
	for i, keyword := range schema.Keys {
		var inner []*ordered.Value
		switch value := schema.Items[i]; keyword {
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions",
			"allOf", "anyOf", "oneOf", "prefixItems":
			inner = value.Items
		case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "not", "if", "then", "else", "contentSchema":
			if inner = elements(value); value.Kind == ordered.Object {
				inner = []*ordered.Value{value}
			}
		}
		for _, s := range inner {
			walk(s, visit)
		}
	}
}

func isClosed(schema *ordered.Value) bool {
	return boolean(false).Equal(schema.Get("additionalProperties"))
}

// isObjectSchema reports whether vendors take schema for that of an object.
func isObjectSchema(schema *ordered.Value) bool {
	union := cmp.Or(schema.Get("anyOf"), schema.Get("oneOf")) != nil
	return str(schema, "type") == "object" && (!union || schema.Get("properties") != nil)
}

var (
	strictKeywords = strings.Fields(`$schema $defs definitions $ref type title description enum const anyOf
		properties required additionalProperties items minItems maxItems format
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`)
	commonFormats = strings.Fields("date-time time date duration email hostname ipv4 ipv6 uuid")
)

// fitsStrict reports whether schema keeps to the rules of OpenAI's strict mode.
func fitsStrict(schema *ordered.Value) bool {
	fits := isObjectSchema(schema) && schema.Get("anyOf") == nil
	walk(schema, func(s *ordered.Value) bool {
		fits = fits && fitsStrictItself(s)
		return fits
	})
	return fits
}

func fitsStrictItself(s *ordered.Value) bool {
	unknown := func(keyword string) bool { return !slices.Contains(strictKeywords, keyword) }
	switch {
	case slices.ContainsFunc(s.Keys, unknown), s.Get("format") != nil && !slices.Contains(commonFormats, str(s, "format")):
		return false
	case s.Get("$ref") != nil:
		return len(s.Keys) == 1
	case outline.HasType(s, "object"):
		properties := s.Get("properties")
		return isClosed(s) && properties != nil && len(elements(s.Get("required"))) == len(properties.Keys)
	case outline.HasType(s, "array"):
		return is(s.Get("items"), ordered.Object)
	}
	return s.Get("type") != nil || s.Get("anyOf") != nil
}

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

	wrapper := object()
	for _, keyword := range []string{"$schema", "$id", "$defs", "definitions"} { // these belong to the document
		put(wrapper, keyword, value.Get(keyword))
		value.Delete(keyword)
	}
	if recursive {
		putIn(wrapper, "$defs", name, value)
		value = object("$ref", "#/$defs/"+name)
	}
	return merged(object("type", "object", "properties", object("value", value),
		"required", array(ordered.Str("value")), "additionalProperties", false), wrapper), true
}

// rebase points the references into root, other than to its definitions, at its
// new place. It reports whether there were any.
func rebase(root *ordered.Value, place string) (found bool) {
	id := strings.TrimSuffix(str(root, "$id"), "#")
	walk(root, func(s *ordered.Value) bool {
		if inner := str(s, "$id"); s != root && inner != "" && inner[0] != '#' {
			return false // its references are relative to itself
		}
		document, pointer, _ := strings.Cut(str(s, "$ref"), "#")
		toRoot := is(s.Get("$ref"), ordered.String) && (document == "" || document == id) && (pointer == "" || pointer[0] == '/')
		if toRoot && !strings.HasPrefix(pointer, "/$defs/") && !strings.HasPrefix(pointer, "/definitions/") {
			s.Set("$ref", ordered.Str(place+pointer))
			found = true
		}
		return true
	})
	return found
}
