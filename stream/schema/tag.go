package schema

import (
	"reflect"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A valueIndex says which of several groups of forms list a value.
type valueIndex struct {
	values []any
	groups map[string][]int // by the identity of the value
	open   kinds            // kinds that some form allows without a list, and so cannot be looked up
}

func newValueIndex() *valueIndex {
	return &valueIndex{groups: map[string][]int{}, open: containers}
}

// list adds the forms of a group. Groups come in order.
func (b *shapeBuilder) list(l *valueIndex, group int, forms []*form) {
	for _, f := range forms {
		if f.values == nil || !b.spend(len(f.list)/2) {
			l.open |= f.kinds
			continue
		}
		for _, v := range f.list {
			id := string(appendIdentity(nil, v))
			known := l.groups[id]
			if known == nil {
				l.values = append(l.values, v)
			}
			if known == nil || known[len(known)-1] != group {
				l.groups[id] = append(known, group)
			}
		}
	}
}

func (b *shapeBuilder) fillValueIndex(s *shape) {
	if len(s.forms) > maxShortEnum {
		s.valueIndex = newValueIndex()
		for i := range s.forms {
			b.list(s.valueIndex, i, s.forms[i:i+1])
		}
	}
}

// A tag is a member whose value tells groups of forms apart: a discriminator.
type tag struct {
	*valueIndex
	name, escaped string
	forms         []*form // of the value
}

// findTag returns the member that best tells the groups of object forms apart,
// or nil. Every form must list the scalars that it allows for it.
func (b *shapeBuilder) findTag(groups [][]*form) (best *tag) {
	forms := slices.Concat(groups...)
	if len(forms) < 2 {
		return nil
	}
	fewest := len(slices.DeleteFunc(slices.Clone(groups), func(g []*form) bool { return len(g) == 0 }))
	for _, name := range sortedKeys(forms[0].members) {
		if t := b.tagFor(groups, name); t != nil && name != "" {
			most := 0
			for _, g := range t.groups {
				most = max(most, len(g))
			}
			if most < fewest {
				best, fewest = t, most
			}
		}
	}
	return best
}

func (b *shapeBuilder) tagFor(groups [][]*form, escaped string) *tag {
	t := &tag{valueIndex: &valueIndex{groups: map[string][]int{}}, name: unescape([]byte(escaped)), escaped: escaped}
	for i, group := range groups {
		for _, f := range group {
			s := f.members[escaped].shape
			if s == nil || s.kinds&containers != 0 {
				return nil
			}
			if b.list(t.valueIndex, i, s.forms); t.open != 0 {
				return nil
			}
			t.forms = append(t.forms, s.forms...)
		}
	}
	return t
}

func (b *shapeBuilder) fillTag(s *shape) {
	objects := s.byKind[ordered.Object]
	t := b.findTag(slices.Collect(slices.Chunk(objects, 1)))
	if t == nil || b.compiled && b.tagNames[t.escaped] == "" {
		return
	}
	if !b.compiled {
		b.tagNames[t.escaped] = t.escaped
	}
	s.tag, s.common = t, map[string]bool{}
	for name, first := range objects[0].members {
		if !slices.ContainsFunc(objects[1:], func(f *form) bool { return !sameShape(first.shape, f.members[name].shape) }) {
			s.common[name] = true
		}
	}
}

// sameShape reports whether two shapes were written alike.
func sameShape(a, b *shape) bool {
	return a == b || b != nil && slices.EqualFunc(a.forms, b.forms, func(f, g *form) bool {
		return f.judges == nil && g.judges == nil &&
			slices.EqualFunc(f.nodes, g.nodes, func(m, n *node) bool { return m == n || reflect.DeepEqual(m.source, n.source) })
	})
}
