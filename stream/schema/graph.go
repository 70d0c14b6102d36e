package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxChain     = 200 // subschemas applied one within another to the same value
	maxShortEnum = 8   // the library searches an enum from end to end
)

// A node is one subschema. The keywords through which the library could run
// without bound are moved out of lib and into the node, which applies them as
// an extension of lib: see [node.Validate].
type node struct {
	id     int
	lib    *jsonschema.Schema
	source map[string]any

	ref       *node
	unions    []*union
	prefix    []*node // still applied by lib
	rest      *node   // for elements after prefix
	patterned []patterned
	others    *node // for members that no name or pattern covers
	names     *node
	pattern   *pattern
	enum      []any
	values    map[string]any // enum by identity
	unique    bool

	weight    int   // steps that lib takes on its own keywords
	height    int   // of the chain of subschemas that it applies to the same value
	annotated bool  // an unevaluated keyword needs to know what it evaluated
	toll      bool  // it stands before ref in a loop of the library's
	judge     *node // if set, the node stands for this one where a form cannot express it
}

type patterned struct {
	pattern *pattern
	node    *node
}

// A graph is the nodes of one schema.
type graph struct {
	root         *node
	nodes        []*node
	byLib        map[*jsonschema.Schema]*node
	instructions int  // in all patterns
	height       int  // the longest chain
	dynamic      bool // the target of some reference depends on the way to it
}

func newGraph(doc []byte) (*graph, error) {
	var c compiler
	if err := c.compile(doc); err != nil {
		return nil, err
	}
	slices.SortFunc(c.objects, func(a, b *jsonschema.Schema) int { return cmp.Compare(a.Location, b.Location) })
	g := &graph{byLib: map[*jsonschema.Schema]*node{}, instructions: c.instructions}
	dynamicRefs := resolveDynamic(c.objects)
	g.dynamic = dynamicRefs > 0
	for _, s := range c.objects {
		g.node(s).source = c.sources[s]
	}
	g.root = g.node(c.root)
	for i := 0; i < len(g.nodes); i++ { // linking adds nodes
		g.link(g.nodes[i])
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

// additional returns the node for a keyword that the library keeps as a schema or a boolean.
func (g *graph) additional(v any) *node {
	if allowed, ok := v.(bool); ok {
		s := blank
		s.Bool = &allowed
		v = &s
	}
	s, _ := v.(*jsonschema.Schema)
	return g.node(s)
}

// link moves keywords from n.lib to n.
func (g *graph) link(n *node) {
	s := n.lib
	if s.DraftVersion < 2019 && s.Ref != nil { // its siblings do not count
		ref := s.Ref
		hollow(s)
		s.Ref = ref
	}
	if n.source["nullable"] == true {
		g.allowNull(n)
	}
	n.ref, n.names, n.unique = g.node(s.Ref), g.node(s.PropertyNames), s.UniqueItems
	n.pattern, _ = s.Pattern.(*pattern)
	for i, branches := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		if len(branches) > 0 {
			n.unions = append(n.unions, &union{exclusive: i == 1, branches: g.each(branches)})
		}
	}
	s.Ref, s.PropertyNames, s.UniqueItems, s.Pattern, s.AnyOf, s.OneOf = nil, nil, false, nil, nil, nil
	if s.Enum != nil {
		n.enum, n.values = s.Enum.Values, identify(s.Enum.Values)
		if len(n.enum) > maxShortEnum {
			s.Enum = nil
		}
	}
	if s.Format != nil && s.Format.Name == "regex" { // the library's would keep every value in the compiler
		s.Format = &jsonschema.Format{Name: "regex", Validate: validateRegex}
	}
	g.linkItems(n)
	g.linkMembers(n)
	s.Contains, s.UnevaluatedItems, s.UnevaluatedProperties = g.toll(s.Contains), g.toll(s.UnevaluatedItems), g.toll(s.UnevaluatedProperties)

	n.weight = 1 + len(g.inPlace(n)) + (len(s.Required)+len(s.Dependencies)+len(s.DependentRequired))/8
	for _, u := range n.unions {
		n.weight -= len(u.branches) // charged as they are tried
	}
	if n.weight > 1 || n.unions != nil || n.rest != nil || n.others != nil || n.names != nil || n.patterned != nil ||
		n.pattern != nil || n.unique || len(n.enum) > maxShortEnum || s.Properties != nil || n.prefix != nil ||
		s.DynamicRef != nil || s.RecursiveRef != nil {
		s.Extensions = []jsonschema.SchemaExt{n}
	}
}

// allowNull applies OpenAPI's nullable, by making n a union of null and what it was.
func (g *graph) allowNull(n *node) {
	value, null := *n.lib, blank
	null.Types = new(jsonschema.Types)
	null.Types.Add("null")
	hollow(n.lib)
	n.lib.AnyOf = []*jsonschema.Schema{&value, &null}
	source := maps.Clone(n.source)
	delete(source, "nullable")
	g.node(&value).source = source
}

func (g *graph) linkItems(n *node) {
	s := n.lib
	prefix, rest := s.PrefixItems, any(s.Items2020)
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		prefix, rest = tuple, s.AdditionalItems
	} else if s.Items != nil {
		rest, s.Items = s.Items, nil
	}
	if len(prefix) > 0 {
		n.prefix = g.each(prefix)
	}
	n.rest, s.Items2020, s.AdditionalItems = g.additional(rest), nil, nil
}

func (g *graph) linkMembers(n *node) {
	s := n.lib
	for _, name := range sortedKeys(s.Properties) {
		g.node(s.Properties[name])
	}
	byText := func(a, b jsonschema.Regexp) int { return cmp.Compare(a.String(), b.String()) }
	for _, re := range slices.SortedFunc(maps.Keys(s.PatternProperties), byText) {
		n.patterned = append(n.patterned, patterned{re.(*pattern), g.node(s.PatternProperties[re])})
	}
	n.others, s.PatternProperties, s.AdditionalProperties = g.additional(s.AdditionalProperties), nil, nil
}

func (g *graph) toll(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	gate := blank
	gate.Ref = s
	g.node(&gate).toll = true
	return &gate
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

func (g *graph) annotate(n *node) {
	if !n.annotated {
		n.annotated = true
		for _, next := range g.inPlace(n) {
			g.annotate(next)
		}
	}
}

// never reports whether n is the schema false.
func (n *node) never() bool { return n.lib.Bool != nil && !*n.lib.Bool }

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

func validateRegex(v any) (err error) {
	if s, ok := v.(string); ok {
		_, err = newPattern(s)
	}
	return err
}
