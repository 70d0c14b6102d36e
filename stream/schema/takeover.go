package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// This file moves keywords from the library's compiled schemas to their nodes. adapter.go says why.

// takeOver moves keywords from n.lib to n.
func (g *graph) takeOver(n *node, overlaps *overlaps) {
	s := n.lib
	if s.DraftVersion < 2019 && s.Ref != nil { // its siblings do not count, but the library has compiled these
		s.Const, s.Contains, s.PropertyNames, s.If, s.Then, s.Else = nil, nil, nil, nil, nil, nil
	}
	if n.source["nullable"] == true {
		g.allowNull(n)
	}
	n.ref, n.names, n.unique = g.node(take(&s.Ref)), g.node(take(&s.PropertyNames)), take(&s.UniqueItems)
	n.pattern, _ = take(&s.Pattern).(*pattern)
	for i, branches := range [][]*jsonschema.Schema{take(&s.AnyOf), take(&s.OneOf)} {
		if len(branches) > 0 {
			n.unions = append(n.unions, &union{exclusive: i == 1, branches: g.each(branches)})
		}
	}
	if s.Enum != nil {
		n.enum, n.values = s.Enum.Values, identify(s.Enum.Values)
		if len(n.enum) > maxShortEnum {
			s.Enum = nil
		}
	}
	if f := take(&s.Format); f != nil && g.formats {
		n.format = &format{f.Name, f.Validate, syntaxes()[f.Name]}
		if n.pattern != nil && n.format.syntax != nil && overlaps.disjoint(n.pattern, n.format.syntax) {
			n.format = nil // nothing could pass both, and the pattern is the more specific
		}
	}
	g.takeItems(n)
	g.takeMembers(n)
	s.Contains, s.UnevaluatedItems, s.UnevaluatedProperties = g.metered(s.Contains), g.metered(s.UnevaluatedItems), g.metered(s.UnevaluatedProperties)

	n.weight = 1 + len(g.inPlace(n)) + (len(s.Required)+len(s.Dependencies)+len(s.DependentRequired))/8
	for _, u := range n.unions {
		n.weight -= len(u.branches) // charged as they are tried
	}
	if n.weight > 1 || n.unions != nil || n.rest != nil || n.others != nil || n.names != nil || n.patterned != nil ||
		n.pattern != nil || n.format != nil || n.unique || len(n.enum) > maxShortEnum || s.Properties != nil || n.prefix != nil ||
		s.DynamicRef != nil || s.RecursiveRef != nil { // other nodes have nothing to apply or to meter
		s.Extensions = []jsonschema.SchemaExt{&extension{g, n}}
	}
}

// take returns the value of a keyword, and removes it.
func take[T any](keyword *T) (v T) {
	v, *keyword = *keyword, v
	return v
}

func (g *graph) takeItems(n *node) {
	s := n.lib
	prefix, rest := s.PrefixItems, any(take(&s.Items2020))
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		prefix, rest = tuple, take(&s.AdditionalItems)
	} else if s.Items != nil {
		rest = take(&s.Items)
	}
	if len(prefix) > 0 {
		n.prefix = g.each(prefix)
	}
	n.rest = g.additional(rest)
}

func (g *graph) takeMembers(n *node) {
	s := n.lib
	for _, name := range sortedKeys(s.Properties) {
		g.node(s.Properties[name])
	}
	byPattern := take(&s.PatternProperties)
	byText := func(a, b jsonschema.Regexp) int { return cmp.Compare(a.String(), b.String()) }
	for _, re := range slices.SortedFunc(maps.Keys(byPattern), byText) {
		n.patterned = append(n.patterned, patterned{re.(*pattern), g.node(byPattern[re])})
	}
	if n.others = g.additional(s.AdditionalProperties); !n.closed() {
		s.AdditionalProperties = nil
	}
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

// allowNull applies OpenAPI's nullable. The keywords that could refuse null become
// one branch of a union, and null the other. The rest concern only other types.
func (g *graph) allowNull(n *node) {
	s, value, null := n.lib, blank, blank
	value.Location, value.Types, value.Const, value.Enum = s.Location, take(&s.Types), take(&s.Const), take(&s.Enum)
	value.Ref, value.RecursiveRef, value.DynamicRef = take(&s.Ref), take(&s.RecursiveRef), take(&s.DynamicRef)
	value.AllOf, value.AnyOf, value.OneOf, value.Not = take(&s.AllOf), take(&s.AnyOf), take(&s.OneOf), take(&s.Not)
	value.If, value.Then, value.Else = take(&s.If), take(&s.Then), take(&s.Else)
	null.Types = new(jsonschema.Types)
	null.Types.Add("null")
	s.AnyOf = []*jsonschema.Schema{&value, &null}
	source := maps.Clone(n.source)
	delete(source, "nullable")
	g.node(&value).source = source
}

// metered returns a reference to s, which the library applies to each member or
// element in a loop of its own. Following the reference charges for each turn.
func (g *graph) metered(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	ref := blank
	ref.Ref = s
	g.node(&ref).inLoop = true
	return &ref
}
