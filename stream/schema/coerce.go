package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Coerce converts the strings in the JSON text value that fail s as written and
// have exactly one other reading that loses nothing: a number, a boolean, an
// object or an array in quotes, or an enum or const in other letter case.
//
// It returns compact JSON and a fix for each, or value itself if there was
// nothing to convert. The result may still be invalid.
func (s *Schema) Coerce(value []byte) ([]byte, []partialjson.Fix) {
	v, err := ordered.Parse(value)
	if err != nil {
		return value, nil
	}
	f := s.NewFilter(true)
	f.keep = true
	coerced, _ := f.Update(v.JSON(), 0)
	if f.fixes == nil || f.stopped != nil {
		return value, nil
	}
	return coerced, f.fixes
}

// coerceString returns the other reading of a quoted string, if one of the forms allows
// it, and the forms that do. An object or array need only be of the right kind.
func (f *Filter) coerceString(forms []*form, quoted []byte) (coerced []byte, fitting []*form) {
	s := unquote(quoted)
	for _, text := range [][]byte{f.sameLetters(forms, s), unquotedValue(s)} {
		if text == nil {
			continue
		}
		f.meter.charge(len(forms) / 8)
		fitting = slices.DeleteFunc(slices.Clone(forms), func(form *form) bool {
			if kind := ordered.KindAt(text[0]); kind >= ordered.Array {
				return !form.kinds.has(kind)
			}
			return !f.schema.allows(&f.meter, form, text) || !form.fitsLength(text)
		})
		if len(fitting) > 0 {
			return text, fitting
		}
	}
	return nil, nil
}

// sameLetters returns the only listed string that equals s but for letter case, or nil.
func (f *Filter) sameLetters(forms []*form, s string) (quoted []byte) {
	var found string
	for _, form := range forms {
		f.meter.charge(len(form.list) / 64)
		for _, v := range form.list {
			if listed, ok := v.(string); ok && strings.EqualFold(listed, s) {
				if quoted != nil && listed != found {
					return nil
				}
				found, quoted = listed, ordered.AppendQuote(nil, listed)
			}
		}
	}
	return quoted
}

// unquotedValue returns the number, boolean, object or array that s spells, as a tape, or nil.
func unquotedValue(s string) []byte {
	if s == "true" || s == "True" || s == "TRUE" || s == "false" || s == "False" || s == "FALSE" {
		return []byte(strings.ToLower(s))
	}
	text := []byte(s)
	if !json.Valid(text) {
		return nil
	}
	v := ordered.Trusted(text)
	value := v.JSON()
	if v.Kind == ordered.Number && v.Text == s || v.Kind >= ordered.Array && lossless(text, value) {
		return value
	}
	return nil
}

// lossless reports whether normalising text dropped no repeated key and replaced no lone surrogate.
func lossless(text, normal []byte) bool {
	replacement := []byte("\ufffd")
	return countStrings(text) == countStrings(normal) &&
		bytes.Count(normal, replacement) <= bytes.Count(text, replacement)+bytes.Count(bytes.ToLower(text), []byte(`\ufffd`))
}

func countStrings(text []byte) (n int) {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			n, i = n+1, ordered.StringEnd(text, i+1)
		}
	}
	return n
}

// noteFix lists the coercion of the innermost value.
func (f *Filter) noteFix() {
	if f.keep {
		path := pointer(f.path())
		f.meter.charge(len(path) / 4)
		f.fixes = append(f.fixes, partialjson.Fix{Kind: "coerced", Path: path})
	}
}

// path returns the names and indexes that lead to the innermost value.
func (f *Filter) path() (tokens []string) {
	for i := 2; i < len(f.stack); i++ {
		if parent, v := &f.stack[i-1], &f.stack[i]; parent.kind == ordered.Array {
			tokens = append(tokens, strconv.Itoa(parent.count-1))
		} else {
			tokens = append(tokens, unquote(bytes.TrimPrefix(f.out[v.from:v.at-1], []byte(","))))
		}
	}
	return tokens
}
