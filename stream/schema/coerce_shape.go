package schema

import (
	"regexp"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// reshape enters the innermost value, an object or array of a kind that its place does not
// allow, with a wrapper or list taken off or put on, if just one of those fits.
func (f *Filter) reshape(c *cursor) bool {
	_, v := f.innermost()
	if v.shape == nil {
		f.skip(v)
		return true
	}
	var w wrapper
	var name string // of the member that it may be
	var wraps, waits bool
	if v.kind == ordered.Array {
		w = findListOfOne(c, v)
		name, waits = listHolder(c, v)
		wraps = name != ""
	} else {
		var key []byte
		key, waits = c.firstKey(v.start)
		w = f.findWrapper(c, v)
		list := f.missingList()
		wraps = list != nil && key != nil && list.rest.declares(key)
		if wraps && w.content > 0 && ordered.KindAt(c.text[w.content]) < ordered.Array {
			w = wrapper{} // {"value":1} is an element, since a wrapper would hold a list
		}
	}
	switch {
	case waits || w.waits:
		return false
	case wraps == (w.content > 0) || f.contested():
		f.skip(v)
		return true
	case wraps:
		f.wrap(name)
	default:
		f.unwrap(c, w)
		v.kind = ordered.KindAt(c.text[v.start])
		f.findForms(f.innermost())
	}
	return f.enter(c)
}

// reshapeObject is called for an undeclared member, the innermost value, which may show that
// its object is a wrapper or lacks one. It reports whether it took the step over, and if so,
// whether it could finish it.
func (f *Filter) reshapeObject(c *cursor, key []byte) (done, taken bool) {
	object, _ := f.innermost()
	if object.count == 1 {
		switch w, name := f.findWrapper(c, object), soleHolder(object.shape, key); {
		case w.waits:
			return false, true
		case w.content > 0:
			if f.guess(key, hasRequired) {
				f.unwrapMembers(c, w)
				return true, true
			}
		case name != "" && !object.unwrapped && !f.contested() && f.guess(key, hasRequired):
			return f.wrapMembers(c, name), true
		}
		return false, false
	}
	// A wrapper after other members: in {"name":"save","arguments":{"name":"Jo"}}, which is the name?
	if word := string(fold(nil, string(key))); plainWrappers[word] {
		p := c.peek(object.start, c.memberStart())
		if callWrappers[word] && object.shape.declares([]byte("name")) || p.holdsMembers(object.shape, p.next(), word) {
			f.collide(key)
		}
		return false, p.waits
	}
	return false, false
}

// unwrap makes the content of w the source of the innermost value.
func (f *Filter) unwrap(c *cursor, w wrapper) {
	v := f.top()
	if v.kind == ordered.Array {
		f.noteFix(fixExtraList)
	} else {
		f.noteFix(fixExtraWrapper)
	}
	c.skipTo(w.content + 1)
	v.start, v.wrappers, v.unwrapped, v.reshaped = w.content, append(v.wrappers, w), true, true
}

// unwrapMembers takes back the innermost value, the first member of the wrapper w, and goes
// on with the members of w's content. The opening brace, which has been shown, serves for both.
func (f *Filter) unwrapMembers(c *cursor, w wrapper) {
	f.takeBack()
	if f.unwrap(c, w); c.token == tape.String {
		f.top().mode = quotedMembers
	}
}

// readQuotedMembers ends the innermost value, an open object, with the one in a string.
func (f *Filter) readQuotedMembers(quoted []byte) {
	inner := f.unquotedValue(unquote(quoted))
	if inner == nil {
		f.giveUp()
	}
	f.noteFix(fixCoerced)
	f.top().mode = passing
	f.readInside(inner)
}

// takeBack removes the innermost value, the first member of its object, before it is entered.
func (f *Filter) takeBack() {
	parent, v := f.innermost()
	f.out, parent.count = f.out[:v.from], 0
	f.pop()
}

// wrap makes the innermost value the only child of a new list, or of a new object if it
// is given a name there.
func (f *Filter) wrap(name string) {
	parent, v := f.innermost()
	kind, opener := v.kind, byte('[')
	if v.kind = ordered.Array; name != "" {
		v.kind, opener = ordered.Object, '{'
	}
	f.findForms(parent, v)
	f.open(v, opener)
	f.pushOnlyChild(kind, name)
}

// wrapMembers takes back the innermost value, the first member of an object, and reads that
// object as the member called name of a new one. The opening brace serves for the new one.
func (f *Filter) wrapMembers(c *cursor, name string) bool {
	f.takeBack()
	f.pushOnlyChild(ordered.Object, name)
	token := c.token
	c.token = tape.Object
	f.enter(c) // the first key has arrived, so this need not wait
	c.token, c.again = token, true
	return f.step(c)
}

// pushOnlyChild begins the child of the innermost value, from the same source as that.
func (f *Filter) pushOnlyChild(kind ordered.Kind, name string) {
	if name == "" {
		f.noteFix(fixMissingList)
	} else {
		f.noteFix(fixMissingWrapper)
	}
	parent, v := f.push(kind, f.top().start, []byte(name))
	parent.implied, v.reshaped = true, true
	f.findShapes(parent, []byte(name))
	f.findForms(parent, v)
}

// list returns the only form of array that s has, if its elements are all alike.
func (s *shape) list() *form {
	if lists := s.byKind[ordered.Array]; len(lists) == 1 && lists[0].prefix == nil {
		return lists[0]
	}
	return nil
}

// missingList returns the list of which the innermost value may be the only element, or nil.
// An element is never put in a list: [1,2] is as likely [[1,2]] as [[1],[2]].
func (f *Filter) missingList() *form {
	parent, v := f.innermost()
	if v.shape == nil || v.unwrapped || parent.kind == ordered.Array && len(f.stack) > 2 {
		return nil
	}
	if list := v.shape.list(); list != nil && list.items.has(1) {
		return list
	}
	return nil
}

var (
	// oneItem matches text with nothing in it that could part one item from the next.
	oneItem = regexp.MustCompile(`^[_./@#~-]*[\pL\pN][\pL\pM\pN_./@#~:?=%-]*$`)
	noItems = wordSet("none null nil nothing empty undefined unknown unspecified n/a na nan no false tbd all any")
)

// wrapScalar ends the innermost value, a scalar or string, as a list of itself. It reports
// false, and does nothing, if the value would not fit, or might stand for several or for none.
func (f *Filter) wrapScalar(c *cursor, text []byte) bool {
	list := f.missingList()
	if list == nil || f.top().shape.kinds&scalars != 0 || meansNothing(text) || f.contested() {
		return false
	}
	forms, item := list.rest.forms, text
	if text[0] == '"' && f.fitting(forms, text) == nil {
		item = f.readScalar(forms, text).text
	}
	if item == nil || ordered.KindAt(item[0]) >= ordered.Array {
		return false
	}
	if forms = f.fitting(forms, item); forms == nil {
		return false
	}
	s := strings.Trim(string(text), `"`)
	if forms[0].values == nil && (!oneItem.MatchString(s) || noItems[strings.ToLower(strings.TrimRight(s, "."))]) {
		return false
	}
	f.wrap("")
	v := f.top()
	v.mode = pending
	f.end(c, v)
	return true
}

// soleMember returns the member without which s, a single form of object, says nothing: its
// only required one, or else its only one.
func soleMember(s *shape) (escaped string, object *form) {
	objects := s.byKind[ordered.Object]
	if len(objects) != 1 {
		return "", nil
	}
	object = objects[0]
	if len(object.requires) == 1 {
		return string(ordered.AppendEscaped(nil, object.requires[0])), object
	}
	if len(object.members) == 1 {
		return sortedKeys(object.members)[0], object
	}
	return "", nil
}

// soleHolder returns the sole member of s, if that is an object, or a list of them, that declares key.
func soleHolder(s *shape, key []byte) string {
	name, object := soleMember(s)
	if name == "" {
		return ""
	}
	inner := object.members[name].shape
	if list := inner.list(); list != nil && list.items.has(1) && !inner.kinds.has(ordered.Object) {
		inner = list.rest
	}
	if !inner.declares(key) || inner.declares([]byte(name)) {
		return ""
	}
	for other, m := range object.members {
		if other != name && (m.shape.declares(key) || m.shape.list() != nil && m.shape.list().rest.declares(key)) {
			return ""
		}
	}
	return name
}

// listHolder returns the member that the array v, the innermost value, may be: the sole
// member of its shape, if that is a list and no other is.
func listHolder(c *cursor, v *frame) (name string, waits bool) {
	name, object := soleMember(v.shape)
	if name == "" || v.unwrapped {
		return "", false
	}
	for other, m := range object.members {
		if m.shape.kinds.has(ordered.Array) != (other == name) {
			return "", false
		}
	}
	list := object.members[name].shape.list()
	p := c.peek(v.start, v.start+1)
	if p.next() == tape.Object && list != nil { // its first key shows whether the list holds the object instead
		if token := p.next(); token != tape.None && token != tape.End && v.shape.declares(p.key()) && !list.rest.declares(p.key()) {
			return "", false
		}
	}
	return name, p.waits
}
