package schema

import (
	"maps"
	"math"
	"math/big"
	"slices"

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
