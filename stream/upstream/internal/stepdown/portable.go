package stepdown

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// anyValue allows what {} and true do. llama.cpp reads the one as "an object", and
// refuses the other.
var anyValue = ordered.NewObject("description", "Any JSON value.")

// portable returns r with its schemas in the spelling that most vendors take. They
// allow the same values as before, or in strict mode a few more.
func portable(r dialect.Request) dialect.Request {
	if f := r.Format; f != nil && f.Schema != nil {
		// A schema that was given apart from the body is strict if it can be.
		if schema, fits := respell(f.Schema, f.Strict || f.Source == nil); schema != f.Schema || fits && !f.Strict {
			r.Format = new(*f)
			r.Format.Schema, r.Format.Strict = schema, f.Strict || fits
		}
	}
	r.Tools = slices.Clone(r.Tools)
	for i, t := range r.Tools {
		if t.Schema.OrNil() != nil {
			r.Tools[i].Schema, _ = respell(t.Schema, t.Strict)
		}
	}
	return r
}

// respell also reports whether strict mode is wanted and possible.
func respell(schema *ordered.Value, strict bool) (_ *ordered.Value, fits bool) {
	schema = withoutOurKeywords("", schema)
	if strict {
		if other := withAnyOf("", schema); fitsStrict(other) {
			return other, true
		}
	}
	return schema, false
}

// withoutOurKeywords also spells out a schema that allows any value, given the
// keyword that holds it.
func withoutOurKeywords(keyword string, s *ordered.Value) *ordered.Value {
	if s.Get("x-stream") != nil {
		s = s.With("x-stream", nil)
	}
	if s.Is(ordered.Object) && len(s.Keys) == 0 || s.IsBool(true) && slices.Contains([]string{"", "properties", "items", "prefixItems"}, keyword) {
		return anyValue
	}
	return outline.Map(s, withoutOurKeywords)
}

// withAnyOf writes each oneOf as anyOf, which is the same if its branches exclude each
// other, as those of a discriminated union do.
func withAnyOf(_ string, s *ordered.Value) *ordered.Value {
	if s.Get("oneOf") != nil && s.Get("anyOf") == nil {
		s = s.With("anyOf", s.Get("oneOf"), "oneOf", nil, "discriminator", nil)
	}
	return outline.Map(s, withAnyOf)
}
