package stepdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// rules has the words for each keyword that is worth a sentence. ▢ stands for its value.
var rules = map[string]string{
	"pattern": "must match ▢", "default": "is ▢ by default",
	"minimum": "must be at least ▢", "exclusiveMinimum": "must be more than ▢",
	"maximum": "must be at most ▢", "exclusiveMaximum": "must be less than ▢", "multipleOf": "must be a multiple of ▢",
	"minLength": "must have at least ▢ characters", "maxLength": "must have at most ▢ characters",
	"minItems": "must have at least ▢ items", "maxItems": "must have at most ▢ items", "uniqueItems": "must have no item twice",
}

// shownElsewhere are the keywords that need no rule, and those that say nothing to a model.
var shownElsewhere = strings.Fields("type enum const properties required items prefixItems additionalProperties description definitions nullable title propertyOrdering")

// rulesOf returns what is to be said of a schema's values. What has no words is given as JSON Schema.
func rulesOf(s *ordered.Value) (said []string) {
	if isChoice(s) {
		said = append(said, "must be "+listed(valuesOf(s)))
	}
	others := ordered.NewObject()
	for i, keyword := range s.Keys {
		value := s.Items[i]
		text := cmp.Or(value.Str(), string(value.JSON()))
		switch {
		case !worthSaying(keyword, value), keyword == "uniqueItems" && value.IsBool(false):
		case keyword == "format":
			said = append(said, "must be a valid "+cmp.Or(outline.FormatLayout(text), text))
		case keyword == "minLength" && text == "1": // told not to write "", a small model writes it
		case rules[keyword] != "" && text == "1":
			said = append(said, strings.TrimSuffix(strings.ReplaceAll(rules[keyword], "▢", text), "s"))
		case rules[keyword] != "":
			said = append(said, strings.ReplaceAll(rules[keyword], "▢", text))
		case !slices.Contains(shownElsewhere, keyword) && (!isUnion(s) || keyword != "anyOf" && keyword != "oneOf"):
			others.Set(keyword, value)
		}
	}
	if len(others.Keys) > 0 {
		said = append(said, "must fit "+string(others.JSON()))
	}
	return said
}

// valuesOf returns the values that a schema lists.
func valuesOf(s *ordered.Value) []*ordered.Value {
	if only := s.Get("const"); only != nil {
		return []*ordered.Value{only}
	}
	return s.List("enum")
}

// isChoice reports whether a schema lists several values, the first of them a string.
func isChoice(s *ordered.Value) bool {
	values := valuesOf(s)
	return len(values) > 1 && values[0].Is(ordered.String)
}

var plainWord = regexp.MustCompile(`^\pL[\pL\d_-]*$`)

// listed returns values as a sentence lists them, with quotes only if one needs them.
func listed(values []*ordered.Value) string {
	var words []string
	plain := allWords(values)
	for _, value := range values {
		if plain {
			words = append(words, value.Text)
		} else {
			words = append(words, string(value.JSON()))
		}
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func allWords(values []*ordered.Value) bool {
	return !slices.ContainsFunc(values, func(v *ordered.Value) bool { return !plainWord.MatchString(v.Str()) })
}
