package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// The kinds of fix. docs/schemas.md has the rule for each.
const (
	fixCoerced        = "coerced"
	fixScalarType     = "scalar_type"
	fixEnumSpelling   = "enum_spelling"
	fixNumberFormat   = "number_format"
	fixDateFormat     = "date_format"
	fixNoValue        = "no_value"
	fixKeySpelling    = "key_spelling"
	fixExtraWrapper   = "extra_wrapper"
	fixMissingWrapper = "missing_wrapper"
	fixExtraList      = "extra_list"
	fixMissingList    = "missing_list"
)

// Coerce converts the parts of the JSON text value that fail s as written and have
// exactly one other reading that drops and invents nothing, such as a number in quotes,
// a key in another case or a wrapper too many. A value that passes s is never changed.
//
// It returns compact JSON and a fix for each, or value itself if there was
// nothing to convert. The result may still be invalid.
func (s *Schema) Coerce(value []byte) ([]byte, []partialjson.Fix) {
	if source := s.compact(value); source != nil {
		if v := s.coerce(source, math.MaxInt); v.Fixes != nil {
			return v.Value, v.Fixes
		}
	}
	return value, nil
}

// coerce is Coerce for a tape, and lists at most so many fixes. Without any, it returns nothing.
func (s *Schema) coerce(source []byte, maxFixes int) Verdict {
	f := s.NewFilter(true)
	f.keep, f.maxFixes, f.out = true, maxFixes, make([]byte, 0, len(source))
	defer f.meter.releaseTo(0)
	if coerced, _ := f.Update(source, 0); f.fixes != nil && f.stopped == nil {
		return Verdict{Value: coerced, Fixes: f.fixes, FixCount: f.fixCount}
	}
	return Verdict{}
}

// compact returns a JSON text as a tape, or nil if it is not JSON.
func (s *Schema) compact(text []byte) []byte {
	const maxDepth = 10_000 // as in encoding/json
	if !json.Valid(text) {
		return nil
	}
	p := partialjson.Parser{Strict: true, MaxDepth: maxDepth, MaxBytes: len(text), Reserve: s.reserve}
	if _, _ = p.Write(text); p.Close() != nil {
		return nil
	}
	return p.Snapshot()
}

// coerceScalar ends the innermost value, a scalar or string that fails as written, with
// its other reading. It reports false, and does nothing, if there is none.
func (f *Filter) coerceScalar(c *cursor, text []byte) bool {
	parent, v := f.innermost()
	if parent.kind == ordered.Object && meansNothing(text) && f.readNoValue(c, text) {
		return true
	}
	r := f.readScalar(f.union(nil, parent.next, anyKind), text)
	if r.text == nil {
		return f.wrapScalar(c, text)
	}
	if r.fix != fixCoerced && f.contested() || r.currency != "" && f.describesOtherCurrency(r.currency) {
		return false
	}
	f.noteFix(r.fix)
	f.noteCurrency(r.currency)
	if v.kind = ordered.KindAt(r.text[0]); v.kind >= ordered.Array {
		f.findForms(parent, v)
		f.open(v, r.text[0])
		f.readInside(r.text)
		return true
	}
	f.replace(c, r)
	return true
}

// replace ends the innermost value, which is a scalar, with a reading of it.
func (f *Filter) replace(c *cursor, r reading) {
	parent, v := f.innermost()
	f.out, v.forms = append(f.out, r.text...), r.forms
	f.confirm(parent, v)
	f.narrow(parent, v)
	if f.pop(); v.reshaped {
		f.afterReshaped(c)
	}
}

// readInside reads the children of inner, an object or array that was sent as a string,
// as those of the innermost value, and ends that.
func (f *Filter) readInside(inner []byte) {
	c, latest := &cursor{text: inner}, f.latest
	c.Next(inner)
	f.top().start = 0
	for f.step(c) { // it is all there, so no step has to wait
	}
	f.latest = latest
}

// meansNothing reports whether a scalar or string is a way to give no value.
func meansNothing(text []byte) bool {
	return string(text) == "null" || string(text) == `""` || bytes.EqualFold(text, []byte(`"null"`))
}

// readNoValue ends the innermost value, a member that was given no value, as null or by
// leaving it out. It reports false if the schema allows neither.
func (f *Filter) readNoValue(c *cursor, text []byte) bool {
	parent, v := f.innermost()
	forms := f.union(nil, parent.next, anyKind)
	if r := f.readScalar(forms, text); r.text != nil || parent.implied || v.unwrapped {
		return false
	}
	null := []byte("null")
	if r := (reading{text: null, forms: f.fitting(forms, null)}); r.forms != nil {
		f.noteFix(fixNoValue)
		v.kind = ordered.Null
		f.replace(c, r)
		return true
	}
	key := string(f.key(v))
	optional := func(form *form) bool { m, ok := form.members[key]; return ok && !m.required }
	if !slices.ContainsFunc(parent.forms, optional) {
		return false
	}
	f.noteFix(fixNoValue)
	parent.retainParent(func(form *form, _ *shape) bool { return !form.members[key].required })
	f.out = f.out[:v.from]
	f.pop()
	return true
}

// contested reports whether a union around the innermost value has lost a branch that
// coercing an earlier value might have kept. A coercion here would be one of two readings.
func (f *Filter) contested() bool {
	f.meter.charge(len(f.stack) / 16)
	for i := range f.stack {
		if f.stack[i].contested {
			return true
		}
	}
	return false
}

// noteFix lists a coercion of the innermost value.
func (f *Filter) noteFix(kind string) {
	switch kind {
	case fixKeySpelling, fixExtraWrapper, fixMissingWrapper, fixExtraList, fixMissingList: // later text may prove it wrong
		f.pauseAt(f.top().from)
	}
	f.noteFault()
	if f.fixCount++; f.fixCount <= f.maxFixes {
		path := ordered.Pointer(f.path())
		f.meter.charge(len(path) / 4)
		f.meter.hold(entryInMap + len(path))
		f.fixes = append(f.fixes, partialjson.Fix{Kind: kind, Path: path, Offset: -1})
	}
}

// path returns the names and indexes that lead to the innermost value.
func (f *Filter) path() (tokens []string) {
	for i := 2; i < len(f.stack); i++ {
		if parent, v := &f.stack[i-1], &f.stack[i]; parent.kind == ordered.Array {
			tokens = append(tokens, strconv.Itoa(parent.count-1))
		} else {
			tokens = append(tokens, unescape(f.key(v)))
		}
	}
	return tokens
}

// key returns the escaped name under which the member v is written.
func (f *Filter) key(v *frame) []byte {
	return bytes.TrimPrefix(f.out[v.from:v.at-len(`":`)], []byte(","))[1:]
}
