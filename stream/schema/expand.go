package schema

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// maxProduct bounds the forms that come of applying two unions to one value.
const maxProduct = 1024

// constrains reports whether n itself has any of the keywords that a form holds.
func (n *node) constrains() bool {
	s := n.lib
	return n.never() || n.source["x-stream"] != nil || s.Types != nil || s.Const != nil || n.values != nil ||
		cmp.Or(s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum) != nil || n.format != nil || n.pattern != nil ||
		cmp.Or(s.MinLength, s.MaxLength, s.MinItems, s.MaxItems) != nil || cmp.Or(n.rest, n.others, n.names) != nil ||
		s.Properties != nil || s.Required != nil || n.patterned != nil || n.prefix != nil
}

// expand returns the ways to satisfy n, each as the nodes that then apply.
func (b *shapeBuilder) expand(n *node) [][]*node {
	if choices, ok := b.choices[n]; ok {
		return choices
	}
	choices := [][]*node{nil}
	if n.constrains() {
		choices[0] = []*node{n}
	}
	and := func(right [][]*node) {
		var ok bool
		all := len(choices) * len(right)
		if choices, ok = b.product(choices, right, n); !ok {
			choices = b.standIn(n)
		}
		if n.exclusive && len(choices) < all { // one form may hide that two branches fit
			n.blind = anyKind
		}
	}
	n.blind = n.blindKinds()
	within := func(inner *node) [][]*node {
		choices := b.expand(inner)
		n.blind, n.exclusive = n.blind|inner.blind, n.exclusive || inner.exclusive
		return choices
	}
	if n.ref != nil {
		and(within(n.ref))
	}
	for _, part := range n.lib.AllOf {
		and(within(b.graph.byLib[part]))
	}
	for _, u := range n.unions {
		var either [][]*node
		for _, branch := range u.branches {
			more := within(branch)
			if !b.spend(entries(more) / 8) {
				more = b.standIn(branch)
			}
			either = append(either, more...)
		}
		n.exclusive = n.exclusive || u.exclusive
		and(either)
	}
	b.choices[n] = choices
	return choices
}

// product returns each of left together with each of right. If those are too
// many, a stand-in for owner, which implies right, takes the place of right.
// It reports false if there is no room.
func (b *shapeBuilder) product(left, right [][]*node, owner *node) (both [][]*node, ok bool) {
	if len(left)*len(right) > max(maxProduct, len(left), len(right)) {
		right = b.standIn(owner)
	}
	if !b.spend((len(right)*entries(left) + len(left)*entries(right)) / 8) {
		return nil, false
	}
	for _, l := range left {
		for _, r := range right {
			both = append(both, merge(l, r))
		}
	}
	return distinct(both), true
}

// standIn returns one choice in place of all those of n: a node that leaves n to the library.
func (b *shapeBuilder) standIn(n *node) [][]*node {
	if b.standIns[n] == nil {
		b.standIns[n] = &node{id: len(b.graph.nodes) + n.id, lib: &blank, judge: n}
	}
	return [][]*node{{b.standIns[n]}}
}

// entries estimates the memory of choices, in eighths of an entry of the budget.
func entries(choices [][]*node) (n int) {
	for _, choice := range choices {
		n += 4 + len(choice)
	}
	return n
}

// merge returns the nodes of a and b in order of id, each once.
func merge(a, b []*node) []*node {
	nodes := slices.Concat(a, b)
	slices.SortFunc(nodes, func(m, n *node) int { return m.id - n.id })
	return slices.Compact(nodes)
}

func distinct(choices [][]*node) [][]*node {
	if len(choices) < 2 {
		return choices
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(choices, func(choice []*node) bool {
		key := keyOf(choice)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func keyOf(nodes []*node) string {
	var key []byte
	for _, n := range nodes {
		key = binary.AppendUvarint(key, uint64(n.id))
	}
	return string(key)
}
