package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A reading is a value that a scalar or string may stand for.
type reading struct {
	fix      string
	text     []byte  // as a tape; nil if there is no such reading
	currency string  // the one that was dropped from a number
	forms    []*form // that allow it
}

// readScalar returns the reading of a scalar or string that one of the forms allows, if
// there is exactly one. An object or array need only be of the right kind.
func (f *Filter) readScalar(forms []*form, text []byte) (only reading) {
	var readings []reading
	switch ordered.KindAt(text[0]) {
	case ordered.String:
		readings = f.readingsOfString(forms, unquote(text))
	case ordered.Number:
		// A number that is out of bounds stays wrong, and one that a list would take is as likely that.
		if !slices.ContainsFunc(forms, takesNumbers) {
			readings = []reading{{fix: fixScalarType, text: ordered.AppendQuote(nil, text)}}
		}
	}
	for _, r := range readings {
		if r.text == nil || bytes.Equal(r.text, only.text) {
			continue
		}
		if r.forms = f.fitting(forms, r.text); r.forms == nil {
			continue
		}
		if only.text != nil {
			return reading{}
		}
		only = r
	}
	return only
}

// takesNumbers reports whether f allows a number, or a list of them.
func takesNumbers(f *form) bool {
	return f.kinds.has(ordered.Number) || f.kinds.has(ordered.Array) && f.rest.kinds.has(ordered.Number)
}

func (f *Filter) readingsOfString(forms []*form, s string) []reading {
	readings := []reading{f.readListed(forms, s), {fix: fixCoerced, text: f.unquotedValue(s)}}
	if s = strings.TrimSpace(s); len(s) > maxFormatted {
		return readings
	}
	if thousandsOrFraction.MatchString(s) && onlyIntegers(forms) { // "1.000" is as likely a thousand as one
		return readings[:1]
	}
	return append(readings, readWord(s), readNumber(forms, s), readDate(forms, s))
}

// maxFormatted is the length in bytes past which a string is not taken for a formatted value.
const maxFormatted = 80

// fitting returns the forms that allow a value, or nil.
func (f *Filter) fitting(forms []*form, text []byte) (fitting []*form) {
	f.meter.charge(len(forms) / 8)
	kind := ordered.KindAt(text[0])
	for _, form := range forms {
		if form.kinds.has(kind) && (kind >= ordered.Array || f.schema.allows(&f.meter, form, text) && form.fitsLength(text)) {
			fitting = append(fitting, form)
		}
	}
	return fitting
}

// readWord reads the words for true, false and null.
func readWord(s string) reading {
	switch strings.ToLower(s) {
	case "yes", "true":
		return reading{fix: fixScalarType, text: []byte("true")}
	case "no", "false":
		return reading{fix: fixScalarType, text: []byte("false")}
	case "null":
		return reading{fix: fixNoValue, text: []byte("null")}
	}
	return reading{}
}

// readListed finds the only listed string that is s but for letter case, or else but for spelling.
func (f *Filter) readListed(forms []*form, s string) reading {
	if found := f.listed(forms, 64, func(listed string) bool { return strings.EqualFold(listed, s) }); len(found) > 0 {
		return onlyListed(fixCoerced, found)
	}
	var want, got []byte
	return onlyListed(fixEnumSpelling, f.listed(forms, 16, func(listed string) bool {
		if want == nil {
			want = fold([]byte{}, s)
		}
		got = fold(got[:0], listed)
		return len(want) > 0 && bytes.Equal(got, want)
	}))
}

// listed returns the listed strings that pass a test, of which perStep are a step of work.
func (f *Filter) listed(forms []*form, perStep int, passes func(string) bool) (found []string) {
	for _, form := range forms {
		f.meter.charge(len(form.list) / perStep)
		for _, v := range form.list {
			if listed, ok := v.(string); ok && passes(listed) {
				found = append(found, listed)
			}
		}
	}
	return slices.Compact(found)
}

func onlyListed(fix string, found []string) reading {
	if len(found) != 1 {
		return reading{}
	}
	return reading{fix: fix, text: ordered.AppendQuote(nil, found[0])}
}

// unquotedValue returns the number, boolean, object or array that s spells, as a tape, or nil.
func (f *Filter) unquotedValue(s string) []byte {
	if s == "true" || s == "True" || s == "TRUE" || s == "false" || s == "False" || s == "FALSE" {
		return []byte(strings.ToLower(s))
	}
	text := []byte(s)
	if !json.Valid(text) {
		return nil
	}
	switch trimmed := bytes.TrimSpace(text); ordered.KindAt(trimmed[0]) {
	case ordered.Number:
		if len(trimmed) == len(text) {
			return text
		}
	case ordered.Array, ordered.Object:
		if value := f.schema.compact(text); value != nil && lossless(text, value) {
			return value
		}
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
