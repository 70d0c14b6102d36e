package schema

import (
	"math"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A typed tape shows what may turn out valid. This file works out how much of it is certain
// to, so that no repair will touch it.
//
// Under a single form that holds all its keywords, each part of a value is judged as it
// arrives. Otherwise the value is unsure: none of it is settled until it has ended well.
// That goes for an object or array with several forms, until a tag picks one; for an
// element that must be unique; and for whatever has keywords that forms leave out. The
// library judges the last kind, and only the outermost unsure value, so that no byte is
// judged twice.

// settling is what a filter needs to work out how much is settled.
type settling struct {
	pause    int  // nothing in out from here on is settled, because of a fault or a guess
	unsure   int  // index in the stack of the outermost unsure value, or 0
	unjudged bool // only the library can tell whether that value is valid
	spoiled  bool // it is known not to be

	latest struct{ start, from int } // of the value that began last, as in its frame
}

// Settled returns how many bytes of the typed tape the value will start with, whatever is
// coerced, trimmed or repaired by value, given that so many bytes of the source stand, as
// from Parser.Settled. It never covers the root's closer. An earlier, greater result
// still holds unless [Filter.Resets] has risen.
func (f *Filter) Settled(source int) int {
	n, lag, v := min(f.shown, f.pause), f.source.Pos-source, f.top()
	switch {
	case f.stopped != nil || source == 0:
		return 0
	case len(f.stack) == 1 && n > 0:
		if f.out[0] != '{' && f.out[0] != '[' { // it has come whole, or as far as it ever settles
			return 0
		}
		n, lag = min(n, len(f.out)-1), lag-1
	case f.unsure > 0:
		n = min(n, f.stack[f.unsure].from)
	case v.kind == ordered.String && v.mode == passing:
		if sure := len(f.out) - max(lag, 0); sure-v.at > v.shape.sureAfter {
			return min(n, sure)
		}
		n = min(n, v.from)
	}
	switch {
	case lag <= 0:
		return n
	case source >= f.latest.start-len(","):
		return min(n, f.latest.from)
	}
	return 0
}

// pauseAt ends the settled part at an offset in out.
func (f *Filter) pauseAt(offset int) {
	if f.pause = min(f.pause, offset); f.unsure > 0 {
		f.pause = min(f.pause, f.stack[f.unsure].from)
	}
}

// distrust makes the innermost value unsure, unless one around it is.
func (f *Filter) distrust() {
	if f.unsure == 0 {
		f.unsure, f.unjudged, f.spoiled = len(f.stack)-1, false, false
	}
}

// examine decides whether v, an object or array that has just opened, is unsure.
func (f *Filter) examine(parent, v *frame) {
	unique, blind := false, isBlind(parent, v.kind)
	if v.shape == nil || v.shape.uniqueOrNames { // a wide union is spared the loop
		for _, form := range v.forms {
			unique = unique || form.unique && v.kind == ordered.Array
			blind = blind || v.kind == ordered.Object && form.names != nil && !form.names.decidesNames()
		}
	}
	if blind || len(v.forms) > 1 {
		f.distrust()
	}
	if v.unique = unique && f.unsure == 0; v.unique {
		v.elements = map[string]bool{}
	}
	f.unjudged = f.unjudged || blind || unique && !v.unique
}

// trustTagged ends the doubt about v, the innermost value, if its tag has left it one form.
func (f *Filter) trustTagged(v *frame) {
	if at := len(f.stack) - 1; f.unsure == at && len(v.forms) == 1 && !f.unjudged && !f.stack[at-1].unique {
		f.unsure = 0
	}
}

// isBlind reports whether a kind of child of parent has keywords that its forms leave out.
func isBlind(parent *frame, kind ordered.Kind) bool {
	for _, s := range parent.next {
		if s.blind.has(kind) {
			return true
		}
	}
	return false
}

// confirm checks what forms cannot of v, the innermost value, which is complete and fits them.
func (f *Filter) confirm(parent, v *frame) {
	if f.keep {
		return
	}
	rivals := len(v.forms) > 1 && slices.ContainsFunc(parent.next, func(s *shape) bool { return s.exclusive })
	if rivals || isBlind(parent, v.kind) {
		f.distrust()
		f.unjudged = true
	}
	if f.unsure != len(f.stack)-1 || f.spoiled || !f.unjudged && !parent.unique {
		return
	}
	f.meter.charge((len(f.out) - v.at) / 16)
	held := f.meter.held
	in := read(&f.meter, f.out[v.at:])
	if f.unjudged {
		f.judge(v, in)
	}
	if f.meter.releaseTo(held); !parent.unique || f.spoiled {
		return
	}
	if id := string(appendIdentity(nil, in.value)); parent.elements[id] {
		f.noteSurplus(parent, v)
	} else {
		f.meter.hold(entryInMap/2 + len(id))
		parent.elements[id] = true
	}
}

// judge has the library check v, the innermost value.
func (f *Filter) judge(v *frame, in instance) {
	g, nodes := f.schema.graph, v.shape.nodes
	if g.dynamic {
		nodes = []*node{g.root}
	}
	for _, n := range nodes {
		for _, problem := range g.problems(&f.meter, n, in) {
			f.pauseAt(v.from)
			f.noteInvalid(ordered.Pointer(f.path()) + problem.Path)
		}
	}
}

// blindKinds returns the kinds of value for which n itself has keywords that forms leave out.
func (n *node) blindKinds() (k kinds) {
	s := n.lib
	if s.Not != nil || s.If != nil || s.DynamicRef != nil || s.RecursiveRef != nil {
		return anyKind
	}
	if s.MultipleOf != nil {
		k |= 1 << ordered.Number
	}
	if s.Contains != nil || s.UnevaluatedItems != nil || n.unique && !n.constrains() {
		k |= 1 << ordered.Array
	}
	if s.MinProperties != nil || s.MaxProperties != nil || s.UnevaluatedProperties != nil ||
		len(s.Dependencies)+len(s.DependentRequired)+len(s.DependentSchemas) > 0 {
		k |= 1 << ordered.Object
	}
	return k
}

// survey sets what s knows of itself: when its forms decide, and when a string is sure to pass.
// Where choices were merged, one form may hide that two branches of a oneOf fit.
func (s *shape) survey(nodes []*node, merged bool) {
	s.nodes = nodes
	for _, n := range nodes {
		s.blind, s.exclusive = s.blind|n.blind, s.exclusive || n.exclusive
	}
	if s.exclusive && merged {
		s.blind = anyKind
	}
	strings := s.byKind[ordered.String]
	if s.blind.has(ordered.String) || s.exclusive && len(strings) > 1 {
		return
	}
	for _, f := range strings {
		if f.free() && f.length.max == math.MaxInt {
			const widest = len(`\u0000`)
			s.sureAfter = min(s.sureAfter, max(0, (f.length.min-1)*widest+1))
		}
	}
}

// decidesNames reports whether a name that fits a form of s is sure to pass as a propertyNames.
func (s *shape) decidesNames() bool {
	return !s.blind.has(ordered.String) && !s.exclusive && !slices.ContainsFunc(s.forms, func(f *form) bool { return f.length != unbounded })
}
