package partialjson

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// Closers and brackets that were left out before the place where their lack shows.

const twoNestings = "a closer is missing, and could belong in more than one place"

// maxCuts bounds the other places that are tried for missing closers.
const maxCuts = 16

// supplyClosers is closeTo for closers that the text lacks. They may have been left out
// earlier, so that members have fallen into the wrong object. With a guide, they go
// where the fewest members are undeclared.
func (m *mender) supplyClosers(depth int) {
	m.fix(fixMissingCloser)
	g, from, missing := m.containerGuide(depth), m.nest.frames[depth].start, len(m.nest.frames)-depth
	ofLists := slices.ContainsFunc(m.nest.frames[depth:], func(f frame) bool { return bytes.HasPrefix(m.out[f.start:], []byte("[[")) })
	if m.closeTo(depth); ofLists && m.failure == "" && m.spend(len(m.out)-from) && mixesLists(m.out[from:]) {
		m.fail(twoNestings)
	}
	for text := m.out[from:]; m.guide != nil && missing > 0 && m.failure == "" && m.spend(len(text)); {
		least, cuts := findCuts(text, g, missing)
		if len(cuts) > maxCuts {
			m.fail(twoNestings)
			return
		}
		var best []byte
		moved, tied := 0, false
		for _, c := range cuts {
			other := slices.Concat(text[:c.at], c.closers, text[c.at:len(text)-missing], text[len(text)-missing+len(c.closers):])
			if !json.Valid(other) {
				continue
			}
			if strays, _ := findCuts(other, g, 0); strays < least {
				best, least, moved, tied = other, strays, len(c.closers), c.afterStray
			} else if strays == least {
				tied = true
			}
		}
		if tied {
			m.fail(twoNestings)
		}
		if tied || best == nil {
			return
		}
		copy(text, best)
		m.takeBack()
		missing, m.nest.repeats = missing-moved, true
	}
}

// mixesLists reports whether a list on a tape has a list after another kind of element,
// as when a row that was not closed has swallowed the next.
func mixesLists(text []byte) bool {
	var w tape.Walker
	var flat []bool // for each open value: it is a list, and does not begin with one
	for token := w.Next(text); token != tape.None; token = w.Next(text) {
		switch {
		case token == tape.Array && len(flat) > 0 && flat[len(flat)-1]:
			return true
		case token < tape.Scalar:
			flat = append(flat, token == tape.Array && text[w.Pos] != '[')
		case token == tape.End:
			flat = flat[:len(flat)-1]
		}
	}
	return false
}

// A cut is a comma in a tape before which closers would give the next member to an
// outer object that declares it.
type cut struct {
	at         int
	closers    []byte
	afterStray bool // the member before it is undeclared, and might go with it
}

// findCuts counts the members in a tape that are undeclared or repeated, and lists its
// cuts of up to so many closers.
func findCuts(text []byte, root Guide, closers int) (strays int, cuts []cut) {
	type container struct {
		guide     Guide
		closer    byte
		keys      map[string]bool
		cuts      int // how many there were when it began
		lastStray bool
	}
	var open []container
	var w tape.Walker
	for w.Pos < len(text) {
		end := w.Pos // of the token before
		token := w.Next(text)
		if token == tape.Text || token == tape.End && text[w.Start] == '"' {
			continue
		}
		g, last := root, len(open)-1
		switch {
		case token == tape.End:
			open = open[:last]
			continue
		case last < 0:
		case open[last].closer == ']': // the elements before this one closed as they should
			g, cuts = elementOf(open[last].guide), cuts[:open[last].cuts]
		default:
			parent, key := &open[last], w.Key(text)
			var shut []byte
			for i := last; text[end] == ',' && i > 0 && last-i < min(closers, maxCuts); i-- {
				if shut = append(shut, open[i].closer); open[i-1].closer == '}' && memberOf(open[i-1].guide, key) != nil {
					cuts = append(cuts, cut{end, slices.Clone(shut), parent.lastStray})
				}
			}
			if g = memberOf(parent.guide, key); g == nil || parent.keys[string(key)] {
				strays++
			}
			parent.keys[string(key)], parent.lastStray = true, g == nil && text[end] == ','
		}
		switch token {
		case tape.Object:
			open = append(open, container{guide: g, closer: '}', keys: map[string]bool{}})
		case tape.Array:
			open = append(open, container{guide: g, closer: ']', cuts: len(cuts)})
		}
	}
	return strays, cuts
}

// closedTooEarly reports whether a closer left over after the root may belong to a
// child, whose last members the guide does not expect where they now are.
func (m *mender) closedTooEarly() bool {
	if m.guide == nil || !m.spend(len(m.out)) {
		return m.guide != nil
	}
	var w tape.Walker
	var child Guide // the latest of the root's members that is an object
	for token := w.Next(m.out); token != tape.None; token = w.Next(m.out) {
		if token == tape.Scalar && w.Depth() == 1 || token < tape.Scalar && w.Depth() == 2 {
			g := memberOf(m.guide, w.Key(m.out))
			if g == nil && memberOf(child, w.Key(m.out)) != nil {
				return true
			}
			if token == tape.Object {
				child = g
			}
		}
	}
	return false
}

// nextRow reads a brace that stands where a key should. If the object is in a list and
// the brace has the same first key after it, the object's closer is missing.
func (m *mender) nextRow(a *ahead) int {
	depth, first := len(m.nest.frames)-1, m.nest.innermost().firstKey
	if depth == 0 || m.out[m.nest.frames[depth-1].start] != '[' || first == len(m.nest.keys) {
		return m.unexpected()
	}
	key := m.out[m.nest.keys[first].from:m.nest.keys[first].to]
	i := a.skipSpace(1)
	for j := range key {
		if c := a.at(i + j); a.starved {
			return 0
		} else if c != key[j] {
			return m.unexpected()
		}
	}
	m.out, m.state, m.guessed = m.out[:m.safe], afterValue, true
	m.supplyClosers(depth)
	m.feed(",")
	return 0
}

// keyInList reads a colon after a string in a list. If the object around the list
// lacks a member of that name, the list's closer is missing.
func (m *mender) keyInList() int {
	depth := len(m.nest.frames) - 1
	if depth == 0 || m.last() != '"' || m.out[m.start] != '"' || m.out[m.start-1] != ',' ||
		!m.lacks(depth-1, len(m.nest.keys), m.out[m.start+1:len(m.out)-1]) {
		return m.unexpected()
	}
	key := string(m.out[m.start-1:])
	m.takeBack()
	m.out, m.safe, m.guessed = m.out[:m.start-1], m.start-1, true
	m.fix(fixMissingCloser)
	m.closeTo(depth)
	m.feed(key)
	return 0
}

// wantsRows reports whether the answer can only be a list, and may be one of objects.
func (m *mender) wantsRows() bool {
	k := kindsOf(m.guide)
	return k.Array && !k.Object && kindsOf(elementOf(m.guide)).Object
}

// openRows makes the closed root the first element of a list, since another object follows it.
func (m *mender) openRows() {
	m.takeBack()
	for i := range m.fixes.list {
		m.fixes.list[i].at++
	}
	m.fixes.add(fixMissingOpener, m.pos.offset, 0)
	m.out = slices.Insert(m.out, 0, '[')
	m.nest.open('[', 0)
	m.safe, m.state, m.firstRow, m.str.start = len(m.out), afterValue, len(m.out), -1
	m.forgetGuides()
}

// afterRow reports whether one of the objects in a row has just ended.
func (m *mender) afterRow() bool {
	return m.firstRow > 0 && len(m.nest.frames) == 1 && m.state == afterValue
}

// onlyRepeatsRow reports whether the objects in a row are the same one again and
// again, which may as well be one answer that was repeated.
func (m *mender) onlyRepeatsRow() bool {
	return m.firstRow > 0 && len(m.out) > m.firstRow+1 && bytes.HasPrefix(m.out[1:], m.out[m.firstRow+1:len(m.out)-1]) &&
		(len(m.out)-1)%m.firstRow == 0
}
