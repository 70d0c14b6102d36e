package stepdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

func isClosed(schema *ordered.Value) bool {
	return schema.Get("additionalProperties").IsBool(false)
}

// isObjectSchema reports whether vendors take schema for that of an object.
func isObjectSchema(schema *ordered.Value) bool {
	union := cmp.Or(schema.Get("anyOf"), schema.Get("oneOf")) != nil
	return schema.Str("type") == "object" && (!union || schema.Get("properties") != nil)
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
	outline.Walk(schema, func(s *ordered.Value) bool {
		fits = fits && (s.IsBool(false) || fitsStrictItself(s))
		return fits
	})
	return fits
}

func fitsStrictItself(s *ordered.Value) bool {
	unknown := func(keyword string) bool { return !slices.Contains(strictKeywords, keyword) }
	switch {
	case slices.ContainsFunc(s.Keys, unknown), s.Get("format") != nil && !slices.Contains(commonFormats, s.Str("format")):
		return false
	case s.Get("$ref") != nil:
		return len(s.Keys) == 1
	case outline.HasType(s, "object"):
		properties := s.Get("properties")
		return isClosed(s) && properties != nil && len(s.List("required")) == len(properties.Keys)
	case outline.HasType(s, "array"):
		return s.Get("items").Is(ordered.Object)
	}
	return s.Get("type") != nil || s.Get("anyOf") != nil
}
