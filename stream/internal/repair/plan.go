package repair

import (
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A Plan is a repair by value.
type Plan struct {
	Slots []Slot

	doc    Document
	strays [][]string // the paths of members that are not allowed, and have no other name to take
}

// A Slot is one thing to ask the model for: a value, or the right name of a member.
type Slot struct {
	key      string   // its name in the reply
	path     []string // in the value
	depth    int      // the tokens of path that lead to the answer or the arguments
	node     outline.Node
	names    []string // if a name is asked for, those that it may be
	messages []string // what is wrong
}

// NewPlan returns nil unless each of the problems lies in one value that can be asked
// for by itself, or in a member that can be removed or renamed.
func NewPlan(d Document) *Plan {
	if len(d.Problems) == 0 || len(d.Problems) >= schema.MaxProblems { // then there may be many more
		return nil
	}
	p := &Plan{doc: d}
	var strays []Slot
	for _, problem := range slices.SortedStableFunc(slices.Values(d.Problems), byDepth) {
		path := ordered.Split(problem.Path)
		node, depth := d.node(path)
		if depth < 0 || len(path) == depth {
			return nil
		}
		s, written, parent := Slot{path: path, depth: depth, node: node}, d.Value.At(path...), d.Value.At(path[:len(path)-1]...)
		covers := func(outer Slot) bool { return hasPrefix(path, outer.path) }
		switch i := slices.IndexFunc(p.Slots, covers); {
		case slices.ContainsFunc(strays, covers):
		case i >= 0 && len(p.Slots[i].path) == len(path):
			p.Slots[i].messages = append(p.Slots[i].messages, problem.Message)
		case i >= 0:
		case parent.Is(ordered.Object) && slices.Contains([]string{"additionalProperties", "false"}, problem.Keyword):
			strays = append(strays, s)
		case written == nil && !parent.Is(ordered.Object), holdsRows(written), problem.Keyword == "propertyNames",
			written.Is(ordered.Array) && problem.Keyword != "type", written.Is(ordered.Object) && problem.Keyword != "type":
			return nil // what is inside it may be right
		default:
			s.messages = []string{problem.Message}
			p.Slots = append(p.Slots, s)
		}
	}
	for _, s := range strays {
		if !p.addStray(s) {
			return nil
		}
	}
	slices.SortStableFunc(p.Slots, func(a, b Slot) int { return slices.CompareFunc(a.path, b.path, compareTokens) })
	p.nameSlots()
	return p
}

func hasPrefix(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(prefix, path[:len(prefix)])
}

// compareTokens orders indexes, and leaves names as they are.
func compareTokens(a, b string) int { return ordered.Index(a) - ordered.Index(b) }

// addStray plans for a member that is not allowed. It may be one of the absent members
// under a wrong name, so the model is asked which, and its value is moved as it is. It
// reports false if removing it would lose rows, or a member that is only in the wrong object.
func (p *Plan) addStray(s Slot) bool {
	d := p.doc
	parentPath, written := s.path[:len(s.path)-1], d.Value.At(s.path...)
	for k, name := s.depth, s.path[len(parentPath)]; k < len(parentPath); k++ {
		outer := d.Value.At(s.path[:k]...)
		if node, _ := d.node(s.path[:k]); outer.Is(ordered.Object) && outer.Get(name) == nil && slices.Contains(node.For(outer).Names(), name) {
			return false
		}
	}
	parent := d.Value.At(parentPath...)
	node, _ := d.node(parentPath)
	absent := slices.DeleteFunc(node.For(parent).Names(), func(name string) bool { return parent.Get(name) != nil })
	for _, name := range absent {
		path := append(slices.Clip(parentPath), name)
		asked := func(other Slot) bool { return slices.Equal(other.path, path) }
		if !node.Child(parent, name).Allows(written.Kind) {
			continue
		}
		if holdsRows(written) { // they are not asked for again
			p.Slots = slices.DeleteFunc(p.Slots, asked)
		}
		if !slices.ContainsFunc(p.Slots, asked) {
			s.names = append(s.names, name)
		}
	}
	if s.names != nil {
		p.Slots = append(p.Slots, s)
		return true
	}
	p.strays = append(p.strays, s.path)
	misplaced := func(name string) bool { return !p.asksWithin(parentPath, name) && holdsMember(written, name) }
	return !slices.ContainsFunc(absent, misplaced) && (!holdsRows(written) || !node.HasLists())
}

// holdsMember reports whether v, or any object inside it, has a member of that name.
func holdsMember(v *ordered.Value, name string) bool {
	return v.Get(name) != nil || slices.ContainsFunc(v.Items, func(item *ordered.Value) bool { return holdsMember(item, name) })
}

// nameSlots gives each slot the name of its member, with a number if that is not enough.
func (p *Plan) nameSlots() {
	uses := map[string]int{}
	for i := range p.Slots {
		s := &p.Slots[i]
		for k := s.depth; k < len(s.path); k++ {
			if p.doc.Value.At(s.path[:k]...).Is(ordered.Object) {
				s.key = s.path[k]
			} else {
				s.key = strings.TrimPrefix(s.key+"_item", "_")
			}
		}
		if s.names != nil {
			s.key = "name_for_" + s.key
		}
		uses[s.key]++
	}
	for i := range p.Slots {
		if s := &p.Slots[i]; uses[s.key] > 1 {
			for s.key += "_" + strconv.Itoa(i+1); uses[s.key] > 0; {
				s.key += "_"
			}
			uses[s.key] = 1
		}
	}
}
