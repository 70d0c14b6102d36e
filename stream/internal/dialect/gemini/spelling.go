package gemini

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// Google takes a request in several spellings, and its own examples use them all. A
// schema that was missed for its spelling would go unchecked.

// canonical returns a body, or a part of it, with its names in camel case, and a list
// wherever one object stands for a list of one. It enters only what this package reads.
func canonical(v *ordered.Value) *ordered.Value {
	if v.Is(ordered.Array) {
		list := ordered.NewArray()
		for _, item := range v.Items {
			list.Items = append(list.Items, canonical(item))
		}
		return list
	}
	if !v.Is(ordered.Object) {
		return v
	}
	v = camelCase(v)
	for i, key := range v.Keys {
		isList := slices.Contains([]string{"contents", "parts", "tools", "functionDeclarations"}, key)
		if isList && v.Items[i].Is(ordered.Object) {
			v.Items[i] = ordered.NewArray(v.Items[i])
		}
		if isList || slices.Contains([]string{"generationConfig", "systemInstruction", "toolConfig", "functionCallingConfig"}, key) {
			v.Items[i] = canonical(v.Items[i])
		}
	}
	return v
}

var snake = regexp.MustCompile(`_[a-z]`)

// camelCase returns a copy of an object with names such as max_items spelt maxItems.
func camelCase(object *ordered.Value) *ordered.Value {
	renamed := ordered.NewObject()
	for i, key := range object.Keys {
		if strings.Contains(key, "_") {
			key = snake.ReplaceAllStringFunc(key, func(s string) string { return strings.ToUpper(s[1:]) })
		}
		renamed.Set(key, object.Items[i])
	}
	return renamed
}

// schemaOf returns the JSON Schema that an object has under one key, or in the older
// form under another, or nil.
func schemaOf(object *ordered.Value, key, olderKey string) *ordered.Value {
	switch {
	case object.Get(key).Given():
		return object.Get(key)
	case object.Get(olderKey).Given():
		return fromOpenAPI("", object.Get(olderKey))
	}
	return nil
}

// fromOpenAPI returns the JSON Schema that a schema of the older form means. That has
// its types in capitals, and may have numbers in quotes.
func fromOpenAPI(_ string, s *ordered.Value) *ordered.Value {
	if !s.Is(ordered.Object) {
		return s
	}
	s = camelCase(s)
	kind := strings.ToLower(s.Str("type"))
	if kind != "" {
		s.Put("type", ordered.Optional(strings.TrimSuffix(kind, "type_unspecified")))
	}
	for _, bound := range []string{"minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"} {
		s.Put(bound, unquoted(s.Get(bound)))
	}
	if values := s.Get("enum"); values.Is(ordered.Array) && (kind == "integer" || kind == "number") {
		values = values.Copy()
		for i, value := range values.Items {
			values.Items[i] = unquoted(value)
		}
		s.Put("enum", values)
	}
	if name, ok := strings.CutPrefix(s.Str("ref"), "#/defs/"); ok { // Vertex's
		s.Put("ref", nil, "$ref", "#/$defs/"+name)
	}
	if defs := s.Get("defs"); defs != nil {
		s.Put("defs", nil, "$defs", defs)
	}
	s = outline.Map(s, fromOpenAPI)
	if s.Get("nullable").IsBool(true) {
		return ordered.NewObject("anyOf", ordered.NewArray(s.With("nullable", nil, "$defs", nil), ordered.NewObject("type", "null")), "$defs", s.Get("$defs"))
	}
	return s
}

// unquoted returns the number that a string holds, and any other value as it is.
func unquoted(v *ordered.Value) *ordered.Value {
	if number, _ := ordered.Parse([]byte(v.Str())); number.Is(ordered.Number) {
		return number
	}
	return v
}
