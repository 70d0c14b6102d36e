package schema

import (
	"math"
	"slices"
	"sync"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A shape is all the forms that a value at some place may have.
type shape struct {
	forms      []*form
	kinds      kinds
	byKind     [ordered.Object + 1][]*form
	streams    bool        // a string may be shown as it grows
	nonEmpty   bool        // the empty string is too short
	holds      bool        // an object or array is shown only when complete
	valueIndex *valueIndex // of the forms, if there are many

	nodes         []*node // that it was made from
	blind         kinds   // for which the nodes have keywords that its forms leave out
	exclusive     bool    // a value that fits several forms may fail a oneOf
	uniqueOrNames bool    // some form has uniqueItems or propertyNames
	sureAfter     int     // a string of so many bytes passes, however it goes on

	tag    *tag            // of the objects
	common map[string]bool // escaped names of members for which all the objects have the same schema
}

// A shapeBuilder works out the shapes of one schema, each once. Nearly all are made
// while it is compiled; only members that patterns select add any later. Unions can
// multiply, so memory has a budget, past which values are left to the library.
type shapeBuilder struct {
	graph *graph

	mu       sync.Mutex
	size     int // entries spent
	room     int // entries allowed
	byNodes  map[string]*shape
	forms    map[string]*form
	choices  map[*node][][]*node
	standIns map[*node]*node
	nameIDs  map[string]int // see [nameSet]
	pending  []*form        // their members and elements are still unset
	untagged []*shape       // their tags are still unset
	meter    meter
	memory   *meter // until the schema is compiled

	tagNames map[string]string // the escaped names of tags, interned; fixed once the schema is compiled
	compiled bool
}

// entryBytes is about the memory of one entry in a shapeBuilder's budget.
const entryBytes = 128

func newShapeBuilder(g *graph, memory *meter) *shapeBuilder {
	return &shapeBuilder{
		graph: g, memory: memory, room: 50_000 + 20*len(g.nodes),
		byNodes: map[string]*shape{}, forms: map[string]*form{}, choices: map[*node][][]*node{},
		standIns: map[*node]*node{}, nameIDs: map[string]int{}, tagNames: map[string]string{},
		meter: meter{size: 16 * len(g.nodes)},
	}
}

// reserve ends compilation, leaves some room for later, and returns the most
// entries that the shapes will ever have.
func (b *shapeBuilder) reserve() int {
	b.compiled, b.room, b.memory = true, b.size, nil
	if slices.ContainsFunc(b.graph.nodes, func(n *node) bool { return n.patterned != nil }) {
		b.room += 2000 + b.size
	}
	return b.room
}

// of returns the shape of the values that satisfy all the nodes.
func (b *shapeBuilder) of(nodes ...*node) *shape {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.shape(nodes)
	for ; len(b.pending) > 0; b.pending = b.pending[1:] {
		b.fillMembers(b.pending[0])
		b.fillElements(b.pending[0])
	}
	for ; len(b.untagged) > 0; b.untagged = b.untagged[1:] {
		b.fillTag(b.untagged[0])
		b.fillValueIndex(b.untagged[0])
	}
	return s
}

// spend takes entries from the budget, and reports whether it had them.
func (b *shapeBuilder) spend(entries int) bool {
	if b.size+entries > b.room {
		return false
	}
	if b.size += entries; b.memory != nil {
		b.memory.hold(entryBytes * entries)
	}
	return true
}

func (b *shapeBuilder) shape(nodes []*node) *shape {
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		for n.isAlias() {
			n = n.ref
		}
		nodes[i] = n
	}
	nodes = merge(nodes, nil)
	if s := b.byNodes[keyOf(nodes)]; s != nil {
		return s
	}
	choices, ok, merged := [][]*node{nil}, true, false
	for i := 0; ok && i < len(nodes); i++ {
		right := b.expand(nodes[i])
		all := len(choices) * len(right)
		choices, ok = b.product(choices, right, nodes[i])
		merged = merged || len(choices) < all
	}
	cost := 1
	for _, choice := range choices {
		cost += b.cost(choice)
	}
	if len(nodes) > 0 && (!ok || !b.spend(cost)) {
		return b.leftToLibrary(nodes)
	}
	var forms []*form
	for _, choice := range choices {
		if f := b.form(choice); f.kinds != 0 {
			forms = append(forms, f)
		}
	}
	s := newShape(forms)
	s.survey(nodes, merged)
	b.byNodes[keyOf(nodes)], b.untagged = s, append(b.untagged, s)
	return s
}

// leftToLibrary returns a shape that takes no room: its one form holds a value
// back until the library has judged it.
func (b *shapeBuilder) leftToLibrary(nodes []*node) *shape {
	f := *b.shape(nil).forms[0]
	f.id, f.whole, f.judges = 0, true, nodes
	f.others, f.rest = b.shape(nil), b.shape(nil)
	return newShape([]*form{&f})
}

func newShape(forms []*form) *shape {
	s := &shape{forms: forms, sureAfter: math.MaxInt}
	for _, f := range forms {
		s.kinds, s.holds = s.kinds|f.kinds, s.holds || f.holds()
		s.uniqueOrNames = s.uniqueOrNames || slices.ContainsFunc(f.nodes, func(n *node) bool { return n.unique || n.names != nil })
		for k := range s.byKind {
			if f.kinds.has(ordered.Kind(k)) {
				s.byKind[k] = append(s.byKind[k], f)
			}
		}
	}
	// A string that turns out to have the wrong length might be another kind of value in quotes.
	onlyText := s.kinds&^(1<<ordered.String|1<<ordered.Null) == 0
	strings := s.byKind[ordered.String]
	s.streams = slices.ContainsFunc(strings, func(f *form) bool { return f.free() && (f.length == unbounded || onlyText || len(forms) == 1) }) &&
		!slices.ContainsFunc(strings, func(f *form) bool { return f.whole })
	s.nonEmpty = s.streams && !slices.ContainsFunc(strings, func(f *form) bool { return f.length.min == 0 })
	return s
}

// cost returns the entries that the form of nodes would add.
func (b *shapeBuilder) cost(nodes []*node) int {
	if b.forms[keyOf(nodes)] != nil {
		return 1
	}
	children, values := 2, 0
	for _, n := range nodes {
		children += len(n.lib.Properties) + len(n.lib.Required) + len(n.prefix) + len(n.patterned)
		values += len(n.enum)
	}
	return 2 + children*(1+len(nodes)/8) + values/64*len(nodes)
}

func (b *shapeBuilder) form(nodes []*node) *form {
	key := keyOf(nodes)
	if b.forms[key] == nil {
		b.forms[key] = newForm(len(b.forms)+1, nodes)
		b.pending = append(b.pending, b.forms[key])
	}
	return b.forms[key]
}

func (b *shapeBuilder) fillMembers(f *form) {
	if !f.kinds.has(ordered.Object) {
		return
	}
	required := map[string]bool{}
	var others, names []*node
	for _, n := range f.nodes {
		for name := range n.lib.Properties {
			if !required[name] {
				required[name] = false
			}
		}
		for _, name := range n.lib.Required {
			required[name] = true
		}
		if n.others != nil {
			others = append(others, n.others)
		}
		if n.names != nil {
			names = append(names, n.names)
		}
	}
	f.members, f.spelled = make(map[string]member, len(required)), make(map[string]string, len(required))
	for _, name := range sortedKeys(required) {
		m := member{shape: b.shape(b.graph.member(&b.meter, f, name)), required: required[name]}
		if m.required {
			if b.nameIDs[name] == 0 {
				b.nameIDs[name] = len(b.nameIDs) + 1
			}
			m.id = b.nameIDs[name]
			f.requires, f.requiredIDs = append(f.requires, name), append(f.requiredIDs, m.id)
			f.required.add(m.id)
		}
		f.addMember(string(ordered.AppendEscaped(nil, name)), m)
	}
	f.others = b.shape(others)
	for _, n := range f.nodes {
		for _, p := range n.patterned {
			f.others = nil
			b.shape([]*node{p.node}) // ready for a name that only this pattern matches
		}
	}
	if names != nil {
		f.names = b.shape(names)
	}
}

func (f *form) addMember(escaped string, m member) {
	f.members[escaped] = m
	folded := string(fold(nil, escaped))
	if _, taken := f.spelled[folded]; taken {
		escaped = ""
	}
	f.spelled[folded] = escaped
}

// member returns the nodes that f applies to the member with the given name.
func (g *graph) member(m *meter, f *form, name string) (nodes []*node) {
	for _, n := range f.nodes {
		if s := n.lib.Properties[name]; s != nil {
			nodes = append(nodes, g.byLib[s])
		}
		nodes = n.unnamed(nodes, m, name)
	}
	return nodes
}

func (b *shapeBuilder) fillElements(f *form) {
	for i := 0; f.rest == nil && f.kinds.has(ordered.Array); i++ {
		var nodes []*node
		inPrefix := false
		for _, n := range f.nodes {
			if i < len(n.prefix) {
				nodes, inPrefix = append(nodes, n.prefix[i]), true
			} else if n.rest != nil {
				nodes = append(nodes, n.rest)
			}
		}
		if inPrefix {
			f.prefix = append(f.prefix, b.shape(nodes))
		} else {
			f.rest = b.shape(nodes)
		}
	}
}
