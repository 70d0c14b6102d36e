package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxChain     = 200 // subschemas applied one within another to the same value
	maxShortEnum = 8   // the library searches an enum from end to end
)

// A node is one subschema: the library's compiled form of it, and the keywords that
// were taken over from that (see adapter.go).
type node struct {
	id     int
	lib    *jsonschema.Schema
	source map[string]any // as written

	ref       *node
	unions    []*union
	prefix    []*node // still applied by lib
	rest      *node   // for elements after prefix
	patterned []patterned
	others    *node // for members that no name or pattern covers
	names     *node
	pattern   *pattern
	format    *format
	enum      []any
	values    map[string]any // enum by identity
	unique    bool

	weight    int   // steps that lib takes on its own keywords
	height    int   // of the chain of subschemas that it applies to the same value
	blind     kinds // for which that chain has keywords that forms leave out; set by expand
	exclusive bool  // that chain has a oneOf; likewise
	annotated bool  // an unevaluated keyword needs to know what it evaluated
	inLoop    bool  // it was added by [graph.metered]
	judge     *node // if set, this node has no keywords and means "the library accepts judge"
}

type patterned struct {
	pattern *pattern
	node    *node
}

// A graph is the nodes of one schema.
type graph struct {
	root      *node
	nodes     []*node
	byLib     map[*jsonschema.Schema]*node
	bytes     int  // an estimate of the memory held
	height    int  // the longest chain
	dynamic   bool // the target of some reference depends on the way to it
	annotated bool // some node is
	formats   bool // they are asserted

	runs    sync.Map // the validations under way, by id
	lastRun atomic.Uint64
}

func newGraph(m *meter, doc []byte, formats bool) (*graph, error) {
	c := compiler{memory: m}
	if err := c.compile(doc); err != nil {
		return nil, err
	}
	slices.SortFunc(c.objects, func(a, b *jsonschema.Schema) int { return cmp.Compare(a.Location, b.Location) })
	g := &graph{byLib: map[*jsonschema.Schema]*node{}, bytes: c.kept, formats: formats}
	overlaps := &overlaps{memory: m, known: map[[2]*pattern]bool{}}
	dynamicRefs := resolveDynamic(c.objects)
	g.dynamic = dynamicRefs > 0
	for _, s := range c.objects {
		g.node(s).source = c.sources[s]
	}
	g.root = g.node(c.root)
	for i := 0; i < len(g.nodes); i++ { // this adds nodes
		g.takeOver(g.nodes[i], overlaps)
	}
	for _, n := range g.nodes {
		if err := g.measure(n, 1); err != nil {
			return nil, err
		}
		if n.lib.UnevaluatedProperties != nil || n.lib.UnevaluatedItems != nil || g.dynamic {
			g.annotate(n)
		}
	}
	g.height *= 1 + dynamicRefs
	return g, nil
}

// resolveDynamic turns each dynamic reference that has only one possible target
// into a plain one, and returns how many are left.
func resolveDynamic(schemas []*jsonschema.Schema) (left int) {
	anchors := map[string]int{}
	for _, s := range schemas {
		anchors[s.DynamicAnchor]++
	}
	for _, s := range schemas {
		if d := s.DynamicRef; d != nil && (d.Anchor == "" || anchors[d.Anchor] < 2) && s.Ref == nil {
			s.Ref, s.DynamicRef = d.Ref, nil
		} else if d != nil || s.RecursiveRef != nil {
			left++
		}
	}
	return left
}

func (g *graph) node(s *jsonschema.Schema) *node {
	if s != nil && g.byLib[s] == nil {
		g.byLib[s] = &node{id: len(g.nodes), lib: s}
		g.nodes = append(g.nodes, g.byLib[s])
	}
	return g.byLib[s]
}

func (g *graph) each(schemas []*jsonschema.Schema) []*node {
	nodes := make([]*node, len(schemas))
	for i, s := range schemas {
		nodes[i] = g.node(s)
	}
	return nodes
}

// inPlace returns the nodes that n applies to the same value as itself.
func (g *graph) inPlace(n *node) []*node {
	s := n.lib
	nodes := append(g.each(s.AllOf), n.ref, g.node(s.Not), g.node(s.If), g.node(s.Then), g.node(s.Else))
	for _, u := range n.unions {
		nodes = append(nodes, u.branches...)
	}
	for _, name := range sortedKeys(s.DependentSchemas) {
		nodes = append(nodes, g.node(s.DependentSchemas[name]))
	}
	for _, name := range sortedKeys(s.Dependencies) {
		nodes = append(nodes, g.additional(s.Dependencies[name]))
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

// measure sets the height of n, and refuses references that go round in a circle.
func (g *graph) measure(n *node, depth int) error {
	const open = -1
	if n.height == open {
		return fmt.Errorf("%s refers to itself without end", clip(strings.TrimPrefix(n.lib.Location, base), maxMessage))
	}
	if n.height == 0 && depth <= maxChain {
		height := 1
		n.height = open
		for _, next := range g.inPlace(n) {
			if err := g.measure(next, depth+1); err != nil {
				return err
			}
			height = max(height, 1+next.height)
		}
		n.height, g.height = height, max(g.height, height)
	}
	if max(depth, n.height) > maxChain {
		stop("a chain of more than %d references and combinations", maxChain)
	}
	return nil
}

// annotate marks n, and all that it applies in place, as annotated.
func (g *graph) annotate(n *node) {
	if !n.annotated {
		n.annotated, g.annotated = true, true
		for _, next := range g.inPlace(n) {
			g.annotate(next)
		}
	}
}

// never reports whether n is the schema false.
func (n *node) never() bool { return n.lib.Bool != nil && !*n.lib.Bool }

// isAlias reports whether n is a reference and nothing else.
func (n *node) isAlias() bool {
	return n.ref != nil && !n.constrains() && n.unions == nil && n.lib.AllOf == nil && n.blindKinds() == 0
}

// closed reports whether n allows only the members that it names. The library checks that
// in passing, where taking it over would need another loop.
func (n *node) closed() bool {
	return n.lib.AdditionalProperties == false && n.patterned == nil && n.names == nil
}

// unnamed appends the nodes that apply to a member other than by its name.
func (n *node) unnamed(dst []*node, m *meter, name string) []*node {
	before := len(dst)
	for _, p := range n.patterned {
		if p.pattern.match(m, name) {
			dst = append(dst, p.node)
		}
	}
	if len(dst) == before && n.others != nil && n.lib.Properties[name] == nil {
		dst = append(dst, n.others)
	}
	return dst
}

func identify(values []any) map[string]any {
	set := make(map[string]any, len(values))
	for _, v := range values {
		set[string(appendIdentity(nil, v))] = v
	}
	return set
}
