package extract

import (
	"cmp"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// A finding is what one part gave for one place in the value.
type finding struct {
	part  int // from 0
	value *ordered.Value
}

// A conflict is a place for which parts gave different values.
type conflict struct {
	path     string
	node     outline.Node
	findings []finding
	slot     *ordered.Value // its place in the merged value, yet to be filled
}

// name is what the model calls the place.
func (c conflict) name() string { return cmp.Or(c.path, "value") }

// A merger joins the parts' values, and notes where they disagree.
type merger struct {
	conflicts []conflict
}

// merge returns the value at path, given at least one finding for it, in the
// document's order. Objects merge by member and arrays are joined.
func (m *merger) merge(path string, node outline.Node, findings []finding) *ordered.Value {
	findings = without(findings, func(v *ordered.Value) bool { return v.Kind == ordered.Null })
	findings = without(findings, func(v *ordered.Value) bool { return v.Kind == ordered.String && v.Text == "" })
	first := findings[0].value
	alike := !slices.ContainsFunc(findings, func(f finding) bool { return f.value.Kind != first.Kind })
	switch {
	case alike && first.Kind == ordered.Object:
		return m.mergeMembers(path, node, findings)
	case alike && first.Kind == ordered.Array && !isTuple(node):
		return join(node, findings)
	}
	findings = without(findings, func(v *ordered.Value) bool { return v.Kind == ordered.Array && len(v.Items) == 0 })
	if first = findings[0].value; !slices.ContainsFunc(findings, func(f finding) bool { return !f.value.Equal(first) }) {
		return first
	}
	slot := new(ordered.Value)
	m.conflicts = append(m.conflicts, conflict{path, node, findings, slot})
	return slot
}

// without returns the findings whose values are not blank, or all of them if all are.
func without(findings []finding, blank func(*ordered.Value) bool) []finding {
	if rest := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return blank(f.value) }); len(rest) > 0 {
		return rest
	}
	return findings
}

// mergeMembers puts declared members in the schema's order, and others after them.
func (m *merger) mergeMembers(path string, node outline.Node, findings []finding) *ordered.Value {
	names, byName := node.Names(), map[string][]finding{}
	for _, f := range findings {
		for i, name := range f.value.Keys {
			names = append(names, name)
			byName[name] = append(byName[name], finding{f.part, f.value.Items[i]})
		}
	}
	merged := ordered.NewObject()
	for _, name := range names {
		if byName[name] != nil && merged.Get(name) == nil {
			merged.Set(name, m.merge(ordered.Join(path, name), node.Member(name), byName[name]))
		}
	}
	return merged
}

// join concatenates arrays. Parts do not overlap, so a repeated row is repeated
// in the document, and stays unless the schema says uniqueItems.
func join(node outline.Node, findings []finding) *ordered.Value {
	var rows []*ordered.Value
	for _, f := range findings {
		rows = append(rows, f.value.Items...)
	}
	if slices.ContainsFunc(node.Keyword("uniqueItems"), func(v *ordered.Value) bool { return v.IsBool(true) }) {
		rows = distinct(rows)
	}
	return ordered.NewArray(rows...)
}

// distinct returns the first of each set of equal values.
func distinct(values []*ordered.Value) (firsts []*ordered.Value) {
	seen := map[string]bool{}
	for _, v := range values {
		if key := v.Key(); !seen[key] {
			firsts, seen[key] = append(firsts, v), true
		}
	}
	return firsts
}

// isTuple reports whether an array's positions have meanings, so that it is one value.
func isTuple(node outline.Node) bool {
	return len(node.Keyword("prefixItems")) > 0 ||
		slices.ContainsFunc(node.Keyword("items"), func(v *ordered.Value) bool { return v.Kind == ordered.Array })
}
