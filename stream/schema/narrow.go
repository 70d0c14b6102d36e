package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// nothing is the shape that no value has.
var nothing = new(shape)

// findShapes sets what each form of parent expects of the child that has just begun,
// and reports whether any of them declares it. An element counts as declared.
func (f *Filter) findShapes(parent *frame, key []byte) (declared bool) {
	f.meter.charge(1 + len(parent.forms)/8)
	parent.next = parent.next[:0]
	full := parent.kind == ordered.Array && len(f.stack) > 2
	for _, form := range parent.forms {
		s := form.rest
		if parent.kind == ordered.Object {
			m, named := form.members[string(key)]
			s, declared = m.shape, declared || named
			parent.seen.add(m.id)
			if !named || form.names != nil {
				s = f.member(form, key, s)
			}
		} else if parent.count <= len(form.prefix) {
			s = form.prefix[parent.count-1]
		}
		parent.next, full = append(parent.next, s), full && parent.count > form.items.max
	}
	if full {
		f.noteViolation()
		f.noteSurplus(parent, f.top())
	}
	return declared || parent.kind == ordered.Array
}

// member returns the shape of a member, given the one that object declares for it, if any.
func (f *Filter) member(object *form, key []byte, declared *shape) *shape {
	if object.names != nil {
		quoted := slices.Concat([]byte{'"'}, key, []byte{'"'})
		if !slices.ContainsFunc(object.names.forms, func(form *form) bool { return f.schema.allows(&f.meter, form, quoted) }) {
			return nothing
		}
	}
	switch {
	case declared != nil:
		return declared
	case object.others != nil:
		return object.others
	}
	return f.schema.builder.of(f.schema.graph.member(&f.meter, object, unescape(key))...)
}

// findForms sets the forms that v may have, going by its kind and its parent.
func (f *Filter) findForms(parent, v *frame) {
	v.shape = nil
	for _, s := range parent.next {
		if s.kinds != 0 && v.shape != nil && s != v.shape {
			v.own = f.union(v.own[:0], parent.next, 1<<v.kind)
			v.shape, v.forms = nil, v.own
			return
		}
		if s.kinds != 0 {
			v.shape = s
		}
	}
	if v.forms = nil; v.shape != nil {
		v.forms = v.shape.byKind[v.kind]
	}
}

// union appends, each once, the forms of the shapes that allow any of the kinds.
func (f *Filter) union(dst []*form, shapes []*shape, kinds kinds) []*form {
	f.marks.clear()
	for i, s := range shapes {
		if i > 0 && s == shapes[i-1] {
			continue
		}
		f.meter.charge(len(s.forms) / 16)
		for _, form := range s.forms {
			if form.kinds&kinds != 0 && (form.id == 0 || !f.marks.has(form)) {
				f.marks.add(form)
				dst = append(dst, form)
			}
		}
	}
	return dst
}

// narrow drops the forms of parent that do not allow its finished child v.
func (f *Filter) narrow(parent, v *frame) {
	f.marks.clear()
	for _, form := range v.forms {
		f.marks.add(form)
	}
	parent.retainParent(func(_ *form, next *shape) bool {
		if next == v.shape || slices.ContainsFunc(next.forms, f.marks.has) {
			return true
		}
		parent.contested = parent.contested || v.contested || next.kinds != 0 && !next.kinds.has(v.kind)
		return false
	})
}

// retainParent is retain for a value with an open child: it also filters v.next.
func (v *frame) retainParent(passes func(*form, *shape) bool) {
	next := v.next[:0]
	v.retain(func(i int, form *form) bool {
		ok := passes(form, v.next[i])
		if ok {
			next = append(next, v.next[i])
		}
		return ok
	})
	v.next = next
}

// pick sets the forms of v to those that their index gives for a value, and
// reports whether there are any.
func (v *frame) pick(forms []*form, l *valueIndex, text []byte) bool {
	groups, _ := lookup(new(meter), l.groups, text) // of a scalar
	v.own = v.own[:0]
	for _, i := range groups {
		v.own = append(v.own, forms[i])
	}
	v.forms = v.own
	return groups != nil
}

// retain keeps the forms of v that pass a test. It copies them only if some fail,
// because they may belong to the schema.
func (v *frame) retain(passes func(int, *form) bool) {
	for i, form := range v.forms {
		if passes(i, form) {
			continue
		}
		kept := append(v.own[:0], v.forms[:i]...)
		for i++; i < len(v.forms); i++ {
			if passes(i, v.forms[i]) {
				kept = append(kept, v.forms[i])
			}
		}
		v.own, v.forms = kept, kept
		return
	}
}

// streams reports whether a string may be shown as it grows, whichever shape it turns out to have.
func streams(shapes []*shape) (ok bool) {
	for _, s := range shapes {
		if s.kinds.has(ordered.String) && !s.streams {
			return false
		}
		ok = ok || s.streams
	}
	return ok
}

// marks is a set of forms that is emptied in constant time.
type marks struct {
	byID []uint32
	now  uint32
}

func (m *marks) clear() { m.now++ }

func (m *marks) has(f *form) bool { return f.id < len(m.byID) && m.byID[f.id] == m.now }

func (m *marks) add(f *form) {
	if f.id >= len(m.byID) {
		m.byID = append(m.byID, make([]uint32, f.id+1-len(m.byID))...)
	}
	m.byID[f.id] = m.now
}
