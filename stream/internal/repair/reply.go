package repair

import (
	"bytes"
	"iter"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// Finding the slots' values in a reply. A model may give more than it was asked for: a
// slot's row, or the whole answer. But nothing is taken from another row, nor from a list
// whose elements may have moved.

// find returns a slot's value in a reply, or nil.
func (p *Plan) find(s Slot, reply *ordered.Value) *ordered.Value {
	last := len(s.path) - 1
	if isAnswer := reply.Get(s.path[s.depth]) != nil; !isAnswer && p.isOtherRow(s.path[:p.rowOf(s)], reply) {
		return nil
	}
	// If the reply has a member that the slot is inside of, one named like the slot is another.
	outer := slices.ContainsFunc(s.path[s.depth:last], func(name string) bool { return name != s.key && reply.Get(name) != nil })
	if value := reply.Get(s.key); value != nil && !outer && !p.contradicts(s.path[:last], reply) {
		return value
	}
	if s.names != nil {
		return nil
	}
	value := p.follow(s, s.depth, reply, outer)
	// If there is only one slot, the reply may be any of the values around it.
	for from := s.depth + 1; value == nil && from <= last && len(p.Slots) == 1; from++ {
		value = p.follow(s, from, reply, outer)
	}
	return value
}

// follow takes theirs for the value to which so many tokens of a slot's path lead, and
// returns what it has at the end of the path. With outer, theirs is not the slot's parent.
func (p *Plan) follow(s Slot, from int, theirs *ordered.Value, outer bool) *ordered.Value {
	last := len(s.path) - 1
	if outer && from == last {
		return nil
	}
	for k := from; k <= last; k++ {
		path := s.path[:k]
		switch ours := p.doc.Value.At(path...); {
		case !theirs.Is(ours.Kind),
			ours.Kind == ordered.Array && (len(ours.Items) != len(theirs.Items) || k == last && p.changesElements(path, theirs)),
			ours.Kind == ordered.Object && (p.isOtherRow(path, theirs) || k == last && p.contradicts(path, theirs)):
			return nil
		}
		theirs = theirs.At(s.path[k])
	}
	return theirs
}

// contradicts reports whether theirs has members of the object at path that were right,
// and gives another value for each: it then describes something else.
func (p *Plan) contradicts(path []string, theirs *ordered.Value) bool {
	names := p.sharedMembers(path, theirs)
	return len(names) > 0 && countEqual(names, theirs, p.doc.Value.At(path...)) == 0
}

// isOtherRow reports whether the value at path is a row, and theirs is more like another of its list.
func (p *Plan) isOtherRow(path []string, theirs *ordered.Value) bool {
	if len(path) == 0 || !p.doc.Value.At(path[:len(path)-1]...).Is(ordered.Array) {
		return false
	}
	names := p.sharedMembers(path, theirs)
	own := countEqual(names, theirs, p.doc.Value.At(path...))
	if own == len(names) {
		return false
	}
	for _, row := range elements(p.doc.Value.At(path[:len(path)-1]...)) {
		if row[0] == '{' && countEqual(names, theirs, ordered.Outer(row, 1)) > own {
			return true
		}
	}
	return false
}

// changesElements reports whether theirs, which is as long as the list at path, differs
// from it in an element that was right.
func (p *Plan) changesElements(path []string, theirs *ordered.Value) bool {
	for i, element := range elements(p.doc.Value.At(path...)) {
		if !bytes.Equal(element, theirs.Items[i].JSON()) && !p.asksWithin(path, strconv.Itoa(i)) {
			return true
		}
	}
	return false
}

// sharedMembers returns the names of the members of the object at path that were right, and
// for which theirs has a scalar.
func (p *Plan) sharedMembers(path []string, theirs *ordered.Value) (names []string) {
	for _, name := range p.doc.Value.At(path...).Keys {
		isKey := func(s Slot) bool { return s.key == name }
		if v := theirs.Get(name); v != nil && v.Kind < ordered.Array && !slices.ContainsFunc(p.Slots, isKey) && !p.asksWithin(path, name) {
			names = append(names, name)
		}
	}
	return names
}

// asksWithin reports whether a slot is at or inside a child of the value at path.
func (p *Plan) asksWithin(path []string, token string) bool {
	return slices.ContainsFunc(p.Slots, func(s Slot) bool {
		return hasPrefix(s.path, path) && len(s.path) > len(path) && s.path[len(path)] == token
	})
}

// countEqual returns how many of the named members have the same text in both objects.
func countEqual(names []string, theirs, ours *ordered.Value) (n int) {
	for _, name := range names {
		if v := ours.Get(name); v != nil && v.Text == theirs.Get(name).Text {
			n++
		}
	}
	return n
}

// elements yields the JSON of each element of a list. It reads the list's text, since
// [ordered.Sparse] builds only some elements of a long one.
func elements(list *ordered.Value) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var w tape.Walker
		for text := list.JSON(); w.Pos < len(text); {
			token := w.Next(text)
			if w.Depth() == 1 && (token == tape.End || token == tape.Scalar) && !yield(w.Count()-1, text[w.Start:w.Pos]) {
				return
			}
		}
	}
}
