package repair

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Apply puts in the value what the model's reply has for each slot, and removes the
// members that are not allowed. The reply may be nil. It also reports whether the model said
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
		case written != nil && value.Kind >= ordered.Array && value.Kind != written.Kind && s.node.Keyword("type") == nil && s.node.Allows(written.Kind):
			// A scalar that fails a rule of its own type would pass inside any list or object.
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
