package schema

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// allows reports whether a complete value, as it stands on a tape, may be shown.
// What is inside an object or array is taken to have been checked.
func (s *Schema) allows(m *meter, f *form, text []byte) bool {
	kind := ordered.KindAt(text[0])
	switch {
	case !f.kinds.has(kind),
		kind == ordered.Number && !f.allowsNumber(text),
		kind == ordered.String && !f.allowsString(m, text),
		f.values != nil && !f.lists(m, text):
		return false
	case f.judges == nil || s.graph.dynamic: // a part of a dynamic schema means nothing alone
		return true
	}
	m.charge(len(text) / 8)
	return s.graph.passes(m, text, f.judges...)
}

func (f *form) lists(m *meter, text []byte) bool {
	m.charge(len(text) / 32)
	_, ok := lookup(m, f.values, text)
	return ok
}

// lookup finds a value, as it stands on a tape, in a map by identity.
func lookup[V any](m *meter, byIdentity map[string]V, text []byte) (V, bool) {
	v, ok := byIdentity[string(text)]
	if kind := ordered.KindAt(text[0]); ok || kind < ordered.Array && (kind != ordered.Number || !bytes.ContainsAny(text, "-.eE")) {
		return v, ok
	}
	defer m.releaseTo(m.held)
	if in := read(m, text); in.oversize == nil {
		v, ok = byIdentity[string(appendIdentity(nil, in.value))]
	}
	return v, ok
}

func (f *form) allowsNumber(text []byte) bool {
	if oversize(text) || f.integer && bytes.ContainsAny(text, ".eE") && !exact(string(text)).IsInt() {
		return false
	}
	if f.bounds == nil {
		return true
	}
	near, _ := strconv.ParseFloat(string(text), 64) // out of range gives an infinity, which still compares
	for _, b := range f.bounds {
		side := cmp.Compare(near, b.near)
		if side == 0 { // rounding keeps order, but can make a tie
			side = exact(string(text)).Cmp(b.limit)
		}
		if side == b.side || side == 0 && b.exclusive {
			return false
		}
	}
	return true
}

func (f *form) allowsString(m *meter, text []byte) bool {
	if f.formats == nil && f.patterns == nil {
		return true
	}
	s := unquote(text)
	return !slices.ContainsFunc(f.formats, func(format *format) bool { return format.check(m, s) != nil }) &&
		!slices.ContainsFunc(f.patterns, func(p *pattern) bool { return !p.match(m, s) })
}

// fitsLength reports whether a value, if it is a string, has a length that f allows.
func (f *form) fitsLength(text []byte) bool {
	return f.length == unbounded || text[0] != '"' || f.length.has(length(text))
}

// length returns the number of characters in a string as it stands on a tape.
func length(text []byte) int {
	if bytes.IndexByte(text, '\\') < 0 {
		return utf8.RuneCount(text) - len(`""`)
	}
	return utf8.RuneCountInString(unquote(text))
}

func unquote(text []byte) string { return unescape(text[1 : len(text)-1]) }

func unescape(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text)
	}
	return string(ordered.AppendUnescaped(nil, text))
}
