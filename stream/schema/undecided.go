package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Where the text so far does not tell which form of a union an object has, the filter
// waits and looks ahead: for its tag, or for the names of all its members.

// narrowByTag narrows the object v by its tag, before a member on which its forms
// differ is begun. It reports false while the tag may be yet to come.
func (f *Filter) narrowByTag(c *cursor, v *frame) bool {
	key, s := c.Key(c.text), v.shape
	if s.common[string(key)] {
		return true
	}
	// A wrapper's tag is inside it, so there is none to wait for here.
	if string(key) != s.tag.escaped && f.coerce && v.count == 0 && !c.lookahead.active && plainWrappers[string(key)] {
		if w := f.findWrapper(c, v); w.waits || w.content > 0 && f.mayGuess(v.forms, key, hasRequired) {
			return !w.waits
		}
	}
	text, known := c.lookahead.find(c.text, v.start, c.memberStart(), s.tag.escaped, f.schema.builder.tagNames)
	if !known {
		return false
	}
	v.undecided = false
	defer f.trustTagged(v)
	all := s.byKind[ordered.Object]
	if text == nil || len(v.forms) < len(all) || v.pick(all, s.tag.valueIndex, text) {
		return true
	}
	if f.coerce {
		if r := f.readScalar(s.tag.forms, text); r.text != nil && v.pick(all, s.tag.valueIndex, r.text) {
			return true
		}
	}
	v.forms = all // the tag is a bad member, and the others narrow as they come
	return true
}

// resolveSilence deals with an innermost value that one branch of a union refuses, and
// another allows only because it is silent: it has no keyword for that value. That does not show which branch
// is meant, so it waits for the end of the object and goes by the required members.
// The text is that of the value, or nil if only its kind is known.
func (f *Filter) resolveSilence(c *cursor, text []byte) bool {
	parent, v := f.innermost()
	if !f.onlySilenceAllows(parent, v, text) {
		return true
	}
	at := len(f.stack) - 2
	for ; slices.ContainsFunc(f.stack[at].forms, (*form).silent); at-- {
		if f.stack[at].shape != nil { // a branch of its own union allows anything
			return true
		}
	}
	object := &f.stack[at]
	if object.kind != ordered.Object || object.skimmed {
		return true
	}
	if !c.lookahead.skim(c.text, object.start, f.schema.builder.tagNames) {
		return false
	}
	object.skimmed = true
	f.meter.charge((c.lookahead.reached - object.start) / 16)
	var seen nameSet
	for key := range keysOf(c.text[object.start:c.lookahead.reached]) {
		folded := fold(nil, string(key))
		f.meter.charge(len(object.forms) / 8)
		for _, form := range object.forms {
			m, declared := form.members[string(key)]
			if name := form.spelled[string(folded)]; !declared && f.coerce && name != "" { // it may be respelt
				m = form.members[name]
			}
			seen.add(m.id)
		}
	}
	f.restrict(at, seen.satisfies)
	return true
}

func (f *Filter) onlySilenceAllows(parent, v *frame, text []byte) bool {
	return slices.ContainsFunc(v.forms, (*form).silent) &&
		slices.ContainsFunc(parent.next, func(s *shape) bool { return !slices.ContainsFunc(s.forms, (*form).silent) }) &&
		!slices.ContainsFunc(v.forms, func(form *form) bool {
			return !form.silent() && (text == nil || f.schema.allows(&f.meter, form, text))
		})
}

// restrict keeps the forms of the open value at an index that pass a test, if any
// does, and narrows the values open within it to match.
func (f *Filter) restrict(at int, passes func(*form) bool) {
	last := len(f.stack) - 2
	for i := last; i > at; i-- {
		if len(f.stack[i-1].forms) > 1 {
			f.narrow(&f.stack[i-1], &f.stack[i])
		}
	}
	if !slices.ContainsFunc(f.stack[at].forms, passes) {
		return
	}
	for i := at; i <= last; i++ {
		v := &f.stack[i]
		v.retainParent(func(form *form, _ *shape) bool { return passes(form) })
		f.union(nil, v.next, anyKind)
		passes = f.marks.has
	}
	f.findForms(f.innermost())
}
