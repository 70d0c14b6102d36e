package repair

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Apply puts in the value what the model's reply has for each slot, and removes the
// members that can only go. The reply may be nil. It also reports whether the model said
// that it does not know a value.
//
// A new member goes at the end of its object, so that the text before the first fault stays as it is.
func (p *Plan) Apply(reply *ordered.Value) (fixes []partialjson.Fix, unknown bool) {
	fix := func(kind string, path []string) {
		fixes = append(fixes, partialjson.Fix{Kind: kind, Path: ordered.Pointer(path)})
	}
	remove := func(path []string) {
		p.doc.Value.At(path[:len(path)-1]...).Delete(path[len(path)-1])
		fix(Removed, path)
	}
	given := make([]*ordered.Value, len(p.Slots))
	for i, s := range p.Slots {
		given[i] = p.find(s, reply)
	}
	for i, s := range p.Slots {
		value, written := given[i], p.doc.Value.At(s.path...)
		parentPath, token := s.path[:len(s.path)-1], s.path[len(s.path)-1]
		switch parent := p.doc.Value.At(parentPath...); {
		case value == nil:
		case s.names != nil && slices.Contains(s.names, value.Str()) && parent.Get(value.Str()) == nil:
			parent.Rename(token, value.Str())
			fix(Removed, s.path)
			fix(Added, append(slices.Clip(parentPath), value.Str()))
		case s.names != nil && !value.Given() && !holdsRows(written):
			remove(s.path)
		case !value.Given() && !s.node.Allows(ordered.Null):
			unknown = true
		case s.names != nil, value.Equal(written):
		case written == nil:
			parent.Set(token, value)
			fix(Added, s.path)
		case parent.Kind == ordered.Array:
			parent.Items[ordered.Index(token)] = value
			fix(Replaced, s.path)
		default:
			parent.Set(token, value)
			fix(Replaced, s.path)
		}
	}
	for _, path := range p.strays {
		remove(path)
	}
	return fixes, unknown
}

// find returns a slot's value in a reply. A model may give more than it was asked for:
// the slot's row or the whole answer. But nothing is taken from another row, nor from
// a list of another length, whose rows may have shifted.
func (p *Plan) find(s Slot, reply *ordered.Value) *ordered.Value {
	last := len(s.path) - 1
	// If the reply has a member that the slot is inside of, one named like the slot is another.
	outer := slices.ContainsFunc(s.path[s.depth:last], func(name string) bool { return name != s.key && reply.Get(name) != nil })
	if value := reply.Get(s.key); value != nil && !outer && !p.contradicts(s, reply) {
		return value
	}
	for from := s.depth; from <= last && s.names == nil && (from == s.depth || len(p.Slots) == 1); from++ {
		theirs := reply
		for k := from; k <= last; k++ {
			ours := p.doc.Value.At(s.path[:k]...)
			if !theirs.Is(ours.Kind) || ours.Kind == ordered.Array && len(ours.Items) != len(theirs.Items) || k == last && (outer && from == last || p.contradicts(s, theirs)) {
				theirs = nil
			}
			theirs = theirs.At(s.path[k])
		}
		if theirs != nil {
			return theirs
		}
	}
	return nil
}

// contradicts reports whether an object has members of the slot's own object that were
// right, and gives another value for each: it then describes something else.
func (p *Plan) contradicts(s Slot, object *ordered.Value) (differs bool) {
	parentPath := s.path[:len(s.path)-1]
	parent := p.doc.Value.At(parentPath...)
	for i, name := range parent.Keys {
		asked := func(other Slot) bool {
			return other.key == name || slices.Equal(other.path, append(slices.Clip(parentPath), name))
		}
		if theirs := object.Get(name); theirs != nil && theirs.Kind < ordered.Array && !slices.ContainsFunc(p.Slots, asked) {
			if theirs.Text == parent.Items[i].Text {
				return false
			}
			differs = true
		}
	}
	return differs
}
