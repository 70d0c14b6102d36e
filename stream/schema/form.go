package schema

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// kinds is a set with a bit for each [ordered.Kind].
type kinds uint8

const (
	anyKind    kinds = 1<<(ordered.Object+1) - 1
	containers kinds = 1<<ordered.Array | 1<<ordered.Object
	scalars    kinds = 1<<ordered.Bool | 1<<ordered.Number | 1<<ordered.String // other than null
)

var kindNames = [...]string{"null", "boolean", "number", "string", "array", "object"}

func (k kinds) has(kind ordered.Kind) bool { return k&(1<<kind) != 0 }

// A form is one way to satisfy a schema: the keywords of several nodes taken
// together, with a branch chosen from each union. It holds the keywords that can
// be checked while a value streams, so every value that the nodes allow fits it.
type form struct {
	id    int // 0 for those that the schema does not keep
	nodes []*node
	whole bool

	kinds    kinds
	integer  bool
	values   map[string]any // by identity; nil allows any
	list     []any          // the same in order
	bounds   []bound
	formats  []*format
	patterns []*pattern
	judges   []*node // that only the library can apply, to the complete value

	length, items span

	members     map[string]member // by escaped name
	spelled     map[string]string // the escaped names by their [fold]; empty where two have the same
	others      *shape            // for other members; nil if patterns decide
	names       *shape            // nil allows any
	requires    []string
	requiredIDs []int // the number of each
	required    nameSet
	unique      bool
	prefix      []*shape
	rest        *shape
}

type member struct {
	shape    *shape
	required bool
	id       int // of its name in a [nameSet], if it is required
}

type span struct{ min, max int }

var unbounded = span{0, math.MaxInt}

func (s span) has(n int) bool { return s.min <= n && n <= s.max }

func (s *span) narrow(low, high *int) {
	if low != nil {
		s.min = max(s.min, *low)
	}
	if high != nil {
		s.max = min(s.max, *high)
	}
}

// A bound refuses the numbers on one side of a limit.
type bound struct {
	limit     *big.Rat
	near      float64 // the limit, rounded
	side      int     // -1 refuses numbers below the limit, and +1 those above
	exclusive bool
}

// newForm gathers the keywords of nodes, except those about members and elements.
func newForm(id int, nodes []*node) *form {
	f := &form{id: id, nodes: nodes, kinds: anyKind, length: unbounded, items: unbounded}
	for _, n := range nodes {
		f.add(n)
	}
	if f.values != nil {
		var present kinds
		for _, v := range f.list {
			present |= 1 << kindOf(v)
		}
		f.kinds &= present
	}
	return f
}

func (f *form) add(n *node) {
	s := n.lib
	f.whole = f.whole || n.source["x-stream"] != nil || n.judge != nil
	f.unique = f.unique || n.unique
	f.length.narrow(s.MinLength, s.MaxLength)
	f.items.narrow(s.MinItems, s.MaxItems)
	if n.never() {
		f.kinds = 0
	}
	if s.Types != nil {
		f.addTypes(s.Types.ToStrings())
	}
	if s.Const != nil {
		f.addValues([]any{*s.Const}, identify([]any{*s.Const}))
	}
	if n.values != nil {
		f.addValues(n.enum, n.values)
	}
	for i, limit := range []*big.Rat{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum} {
		if limit != nil {
			near, _ := limit.Float64()
			f.bounds = append(f.bounds, bound{limit, near, i%2*2 - 1, i >= 2})
		}
	}
	if n.format != nil {
		f.formats = append(f.formats, n.format)
	}
	if n.pattern != nil {
		f.patterns = append(f.patterns, n.pattern)
	}
	if n.judge != nil {
		f.judges = append(f.judges, n.judge)
	}
}

func (f *form) addTypes(names []string) {
	var allowed kinds
	for k, name := range kindNames {
		if slices.Contains(names, name) {
			allowed |= 1 << k
		}
	}
	if !allowed.has(ordered.Number) && slices.Contains(names, "integer") {
		allowed, f.integer = allowed|1<<ordered.Number, true
	}
	f.kinds &= allowed
}

func (f *form) addValues(list []any, values map[string]any) {
	if f.values == nil {
		f.list, f.values = list, values
		return
	}
	f.values, f.list = maps.Clone(f.values), nil
	for _, id := range sortedKeys(f.values) {
		if v, ok := values[id]; ok {
			f.list = append(f.list, v)
		} else {
			delete(f.values, id)
		}
	}
}

func (f *form) typeNames() (names []string) {
	for k, name := range kindNames {
		if f.integer && name == "number" {
			name = "integer"
		}
		if f.kinds.has(ordered.Kind(k)) {
			names = append(names, name)
		}
	}
	return names
}

// free reports whether every beginning of a string may be shown.
func (f *form) free() bool { return f.values == nil && f.formats == nil && f.patterns == nil }

// holds reports whether an object or array must be complete before it is shown.
func (f *form) holds() bool { return f.kinds&containers != 0 && (f.whole || f.values != nil) }

// silent reports whether f is the form of a value about which the schema says nothing.
func (f *form) silent() bool { return len(f.nodes) == 0 && f.judges == nil }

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
