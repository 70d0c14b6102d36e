package schema

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// fold appends what all spellings of a name or listed value have in common: s in lower
// case, without spaces around it or a separator between two words. The hyphens of "A-",
// "-1" and "1-2" mean something, and stay.
func fold(dst []byte, s string) []byte {
	var before rune
	s = strings.TrimSpace(s)
	for i, r := range s {
		if r == ' ' || r == '_' || r == '-' {
			after, _ := utf8.DecodeRuneInString(s[i+1:])
			if unicode.IsLetter(before) && (unicode.IsLetter(after) || unicode.IsDigit(after)) || unicode.IsDigit(before) && unicode.IsLetter(after) {
				continue
			}
		}
		dst, before = utf8.AppendRune(dst, unicode.ToLower(r)), r
	}
	return dst
}

// spelling returns the escaped name of the member that key spells in any of the forms.
// The name is empty if there is none, or more than one.
func spelling(forms []*form, key []byte) (name string, found bool) {
	folded := fold(make([]byte, 0, 64), string(key))
	for _, form := range forms {
		if other, ok := form.spelled[string(folded)]; ok {
			if found && other != name {
				return "", true
			}
			name, found = other, true
		}
	}
	return name, found
}

// declares reports whether key, however it is spelt, names a member of s.
func (s *shape) declares(key []byte) bool {
	_, found := spelling(s.byKind[ordered.Object], key)
	return found
}

// name settles what the key of the innermost value means, and enters the value. It is
// called for a key that the schema does not declare, and for all keys after a respelt one.
func (f *Filter) name(c *cursor) bool {
	parent, v := f.innermost()
	key := c.Key(c.text)
	name, found := string(key), true
	if !slices.ContainsFunc(parent.forms, func(form *form) bool { return form.members[name].shape != nil }) {
		name, found = spelling(parent.forms, key)
	}
	switch {
	case name != "":
		f.respell(c, key, name)
	case found:
		f.collide(key)
	case f.stack[len(f.stack)-3].implied: // so the object is something else than was guessed
		f.giveUp()
	case parent.shape != nil:
		if done, reshaped := f.reshapeObject(c, key); reshaped {
			return done
		}
	}
	v.mode = waiting
	f.findForms(parent, v)
	return f.enter(c)
}

// respell gives the innermost value, whose key spells a declared name, that name, unless
// it is taken or the answer may be valid as written.
func (f *Filter) respell(c *cursor, key []byte, name string) {
	parent, v := f.innermost()
	if !parent.watched {
		f.meter.charge((c.From - parent.start) / 16)
		parent.keys, parent.watched = map[string]string{}, true
		for earlier := range keysOf(c.text[parent.start:c.memberStart()]) {
			if parent.shape == nil || parent.shape.declares(earlier) { // no other can be taken
				parent.keys[string(earlier)] = string(earlier)
			}
		}
	}
	switch written, taken := parent.keys[name]; {
	case taken && written != string(key):
		f.collide(key)
		return
	case name == string(key):
		parent.keys[name] = name
		return
	case !f.guess(key, func(form *form) bool { return form.members[name].required }):
		return
	}
	parent.keys[name] = string(key)
	f.out = append(append(f.out[:v.at-len(key)-len(`":`)], name...), `":`...)
	v.at = len(f.out)
	f.noteFix(fixKeySpelling)
	f.findShapes(parent, []byte(name))
}

// collide deals with an undeclared member that competes with declared ones, as when its key
// spells a name that is taken. It may stay in an answer that is valid as written, but no
// other answer is sure enough to be mended.
func (f *Filter) collide(key []byte) {
	if f.guess(key, lacksNothing) {
		f.giveUp()
	}
}

// keysOf yields the escaped keys of an object on a tape, which may be only its beginning.
func keysOf(object []byte) iter.Seq[[]byte] {
	object = bytes.TrimSuffix(object, []byte(","))
	return func(yield func([]byte) bool) {
		var w tape.Walker
		for w.Next(object); ; {
			depth := w.Depth()
			if token := w.Next(object); token == tape.None || depth == 1 && token != tape.End && !yield(w.Key(object)) {
				return
			}
		}
	}
}
