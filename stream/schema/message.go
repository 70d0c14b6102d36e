package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

const (
	maxMessage = 400 // bytes
	maxQuoted  = 200 // bytes of one value or pattern in a message
)

// describe returns the keyword that f is about, and says what is wrong.
func describe(f *failure) (keyword, message string) {
	switch k := f.ErrorKind.(type) {
	case *kind.Type:
		return "type", "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Const:
		return "const", "must be " + quote(k.Want)
	case *kind.Enum:
		return "enum", oneOf(k.Want)
	case *kind.Format:
		if layout := outline.FormatLayout(k.Want); layout != "" {
			return "format", "must be a valid " + layout
		}
		return "format", "must be a valid " + k.Want + ": " + k.Err.Error()
	case *kind.Pattern:
		return "pattern", "must match the pattern " + clip(k.Want, maxMessage)
	case *kind.Minimum:
		return "minimum", "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "maximum", "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "exclusiveMinimum", "must be greater than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "exclusiveMaximum", "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "multipleOf", "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return "minLength", mustHave(k.Want, k.Got, "character", "characters")
	case *kind.MaxLength:
		return "maxLength", mustHave(k.Want, k.Got, "character", "characters")
	case *kind.MinItems:
		return "minItems", mustHave(k.Want, k.Got, "item", "items")
	case *kind.MinProperties:
		return "minProperties", mustHave(k.Want, k.Got, "property", "properties")
	case *kind.MaxProperties:
		return "maxProperties", mustHave(k.Want, k.Got, "property", "properties")
	case *kind.Contains:
		return "contains", `must have an item that fits "contains"`
	case *kind.MinContains:
		return "minContains", mustHave(k.Want, len(k.Got), `item that fits "contains"`, `items that fit "contains"`)
	case *kind.MaxContains:
		return "maxContains", mustHave(k.Want, len(k.Got), `item that fits "contains"`, `items that fit "contains"`)
	case *kind.UniqueItems:
		return "uniqueItems", fmt.Sprintf("must have unique items, but %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	case *kind.Not:
		return "not", `must not fit the schema under "not"`
	case *kind.OneOf:
		return "oneOf", `must fit exactly one alternative of "oneOf"`
	case *kind.RefCycle:
		stop("a dynamic reference leads to itself without end")
	}
	return "", "does not fit the schema"
}

func mustHave(want, got int, one, many string) string {
	bound := "most"
	if got < want {
		bound = "least"
	}
	if want == 1 {
		many = one
	}
	return fmt.Sprintf("must have at %s %d %s, not %d", bound, want, many, got)
}

func oneOf(values []any) string {
	var list []string
	size := 0
	for _, v := range values {
		text := quote(v)
		if size += len(text) + len(", "); size > maxMessage-50 {
			list = append(list, "… (see the schema)")
			break
		}
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	switch len(list) {
	case 0:
		return "is not allowed"
	case 1:
		return "must be " + list[0]
	}
	return "must be one of " + strings.Join(list, ", ")
}

// quote returns a value from a schema as JSON, clipped.
func quote(v any) string {
	text, _ := jsonline.Marshal(v) // it was read from JSON
	return clip(string(text), maxQuoted)
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len("…")], "") + "…"
}
