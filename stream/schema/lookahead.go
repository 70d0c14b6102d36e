package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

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

// resolveSilence deals with an innermost value that one branch of a union refuses
// and another allows only by saying nothing about it. That does not show which branch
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

// A lookahead walks ahead of a cursor to find an object's tag. It notes the tags of
// the objects within as it goes, so no part of a tape is read ahead twice.
type lookahead struct {
	walker   tape.Walker // over the text from base
	base     int
	active   bool
	reached  int      // where it last stopped
	furthest int      // the greatest offset at which a walk or a [peek] has ended
	open     []opened // innermost last
	tags     map[place]span
}

type opened struct {
	start int
	name  string // if it may be a tag
}

// A place is a member of the object that begins at an offset.
type place struct {
	object int
	name   string
}

// find returns the value of the member called name in the object at start,
// looking from the member at from on. The value is nil if the object has no
// such scalar, and known is false if the text does not tell yet.
func (s *lookahead) find(text []byte, start, from int, name string, names map[string]string) (value []byte, known bool) {
	if !s.active && (start < s.base || start >= s.reached) {
		s.begin(text, start, from)
	}
	if s.active && !s.walk(text, name, names) {
		return nil, false
	}
	if at, ok := s.tags[place{start, name}]; ok {
		value = text[at.min:at.max]
	}
	return value, true
}

// skim reports whether the lookahead has reached the end of the object at start.
func (s *lookahead) skim(text []byte, start int, names map[string]string) bool {
	if !s.active {
		s.begin(text, start, start+1)
	}
	return s.walk(text, `"`, names) // a bare quote is no escaped name, so no tag ends the walk
}

func (s *lookahead) begin(text []byte, start, from int) {
	if len(s.tags) > 8 || s.tags == nil { // clearing takes as long as the map was ever large
		s.tags = map[place]span{}
	}
	clear(s.tags)
	s.base, s.active, s.open = start, true, append(s.open[:0], opened{start: start})
	s.walker.Reset()
	s.walker.Next(text[start:])
	s.walker.Pos = from - start
}

// walk goes on until the outermost object has its tag or ends, and reports
// whether it got that far. It notes the members that have one of the names.
func (s *lookahead) walk(text []byte, name string, names map[string]string) bool {
	w, text := &s.walker, text[s.base:]
	for s.active {
		token := w.Next(text)
		s.reached = s.base + w.Pos
		switch token {
		case tape.None:
			return false
		case tape.Object, tape.Array:
			s.open = append(s.open, opened{start: s.base + w.From})
		case tape.String, tape.Scalar:
			s.open = append(s.open, opened{s.base + w.From, names[string(w.Key(text))]})
		}
		if token != tape.End && token != tape.Scalar {
			continue
		}
		last := len(s.open) - 1
		v := s.open[last]
		s.open, s.active = s.open[:last], last > 1 || last == 1 && v.name != name
		if v.name != "" {
			if at := (place{s.open[last-1].start, v.name}); s.tags[at] == (span{}) {
				s.tags[at] = span{v.start, s.reached}
			}
		}
	}
	s.furthest = max(s.furthest, s.reached)
	return true
}

// keep tells the lookahead how much of the text is unchanged, and reports whether
// all that it has learnt still holds.
func (s *lookahead) keep(kept int) bool {
	if s.active {
		return s.walker.Keep(kept-s.base) != tape.ToStart
	}
	return kept >= s.furthest
}
