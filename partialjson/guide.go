package partialjson

import "github.com/streamproxy/streamproxy/internal/ordered"

// A Guide tells a [Parser] what is expected at one place in the answer, so that it can
// read text that only a schema settles. It is asked only where the text stops being JSON.
type Guide interface {
	// Kinds returns what may stand here.
	Kinds() Kinds
	// Member returns the guide of an object's member, or nil if none of that name is declared.
	Member(name string) Guide
	// Element returns the guide of an array's elements, or nil if they have no common one.
	Element() Guide
	// Fits reports whether a value would be accepted as the whole answer. It is asked only of the root.
	Fits(value []byte) bool
}

// Kinds are the kinds of value that a [Guide] allows.
type Kinds struct {
	Text     bool // a string that need not come from a list
	Choice   bool // a string from a list
	Number   bool
	Fraction bool // a number that is not an integer
	Array    bool
	Object   bool
}

// A nil guide expects nothing, which these three functions spare their callers from checking.

func kindsOf(g Guide) Kinds {
	if g == nil {
		return Kinds{}
	}
	return g.Kinds()
}

// memberOf takes a key as it stands in a tape, without its quotes.
func memberOf(g Guide, key []byte) Guide {
	if g == nil {
		return nil
	}
	return g.Member(string(ordered.AppendUnescaped(nil, key)))
}

func elementOf(g Guide) Guide {
	if g == nil {
		return nil
	}
	return g.Element()
}

// A guidedFrame is the guide of the container that starts at a place in the output.
type guidedFrame struct {
	start int
	guide Guide
}

// forgetGuides drops what was remembered by its place in the output.
func (m *mender) forgetGuides() { m.guides, m.latest = m.guides[:0], expectation{} }

// containerGuide returns the guide of the open container at depth, which for the
// root is zero. Each is looked up once, and only when a rule needs it.
func (m *mender) containerGuide(depth int) Guide {
	if depth == 0 || m.guide == nil {
		return m.guide
	}
	f := m.nest.frames[depth]
	if depth >= len(m.guides) || m.guides[depth].start != f.start {
		g := m.childGuide(depth-1, f.firstKey)
		for len(m.guides) <= depth {
			m.guides = append(m.guides, guidedFrame{})
		}
		m.guides[depth] = guidedFrame{f.start, g}
	}
	return m.guides[depth].guide
}

// childGuide returns the guide of a child of the container at depth, given how many keys were open when it began.
func (m *mender) childGuide(depth, keys int) Guide {
	parent := m.containerGuide(depth)
	if m.out[m.nest.frames[depth].start] == '[' {
		return elementOf(parent)
	}
	return memberOf(parent, m.key(keys-1))
}

// expected returns what may be the latest value of the innermost container.
func (m *mender) expected() Kinds {
	if m.guide == nil || len(m.nest.frames) == 0 || m.nest.inObject() && len(m.nest.keys) == m.nest.innermost().firstKey {
		return Kinds{}
	}
	if inside, keys := m.nest.innermost().start+1, len(m.nest.keys); m.latest.inside != inside || m.latest.keys != keys {
		m.latest = expectation{inside, keys, kindsOf(m.childGuide(len(m.nest.frames)-1, keys))}
	}
	return m.latest.Kinds
}

// An expectation is the guide's last reply, which holds for a member or for all of a list's elements.
type expectation struct {
	inside int // where in the output the container's contents begin
	keys   int // how many were open
	Kinds
}

// lacks reports whether the open object at depth is declared to have a member that it
// does not have among the first so many open keys.
func (m *mender) lacks(depth, keys int, key []byte) bool {
	if m.out[m.nest.frames[depth].start] != '{' || memberOf(m.containerGuide(depth), key) == nil {
		return false
	}
	for i := m.nest.frames[depth].firstKey; i < keys; i++ {
		if string(m.key(i)) == string(key) {
			return false
		}
	}
	return true
}

// key returns one of the open keys, without its quotes.
func (m *mender) key(i int) []byte { return m.out[m.nest.keys[i].from+1 : m.nest.keys[i].to-1] }
