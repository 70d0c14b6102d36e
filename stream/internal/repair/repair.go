// Package repair changes what was wrong in a value, and nothing else. It calls no model.
//
// Each problem of a value leads to one of these:
//
//   - A surplus element is removed, by [Trim].
//   - A faulty or missing value becomes a [Slot]. The model is asked for the slots alone,
//     and [Plan.Apply] puts them in place: no other part of its reply can reach the value.
//   - Anything else takes a new answer, which [Compare] compares with the old.
//
// Every change is returned as a fix.
package repair

import (
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// The kinds of fix.
const (
	Added     = "patch_add"
	Replaced  = "patch_replace"
	Removed   = "patch_remove"
	Rewritten = "rewritten" // it was not in error, and a new answer changed it
)

// A Document is a value that failed, and what it should have been.
type Document struct {
	Value    *ordered.Value
	Problems []schema.Problem

	// Schema returns the schema that applies to the value at the start of a path, and
	// how many of its tokens lead there. That is the root, or a call's arguments. The
	// depth is negative if the path is inside no such value.
	Schema func(path []string) (node outline.Node, depth int)
}

// node returns what the schema says of the place at path.
func (d Document) node(path []string) (node outline.Node, depth int) {
	if node, depth = d.Schema(path); depth < 0 {
		return node, depth
	}
	for i := depth; i < len(path); i++ {
		node = node.Child(d.Value.At(path[:i]...), path[i])
	}
	return node, depth
}

// Trim removes from the value's lists each repeat of an element, where that is a problem,
// and then the elements at the end for which there is no room.
func Trim(d Document) (fixes []partialjson.Fix) {
	// Later paths come first, so that no removal shifts an element that another path leads through.
	for _, p := range slices.Backward(slices.SortedStableFunc(slices.Values(d.Problems), byDepth)) {
		list := d.Value.At(ordered.Split(p.Path)...)
		repeats := p.Keyword == "uniqueItems"
		if !list.Is(ordered.Array) || !repeats && (p.Limit == 0 || hasProblem(d.Problems, p.Path, "uniqueItems")) {
			continue
		}
		seen, kept := map[string]bool{}, list.Items[:0]
		for i, item := range list.Items {
			surplus := !repeats && i >= p.Limit
			if repeats {
				key := item.Key()
				surplus, seen[key] = seen[key], true
			}
			if surplus {
				fixes = append(fixes, partialjson.Fix{Kind: Removed, Path: ordered.Join(p.Path, strconv.Itoa(i))})
			} else {
				kept = append(kept, item)
			}
		}
		list.Items = kept
	}
	return fixes
}

// byDepth puts a problem before those of the values inside its own.
func byDepth(a, b schema.Problem) int { return len(a.Path) - len(b.Path) }

func hasProblem(problems []schema.Problem, path, keyword string) bool {
	return slices.ContainsFunc(problems, func(p schema.Problem) bool { return p.Path == path && p.Keyword == keyword })
}

// holdsRows reports whether v is or contains a list with more than scalars in it, or
// with more of those than anyone would mean as one value.
func holdsRows(v *ordered.Value) bool {
	const few = 8
	isContainer := func(item *ordered.Value) bool { return item.Kind >= ordered.Array }
	return v != nil && (v.Kind == ordered.Array && (len(v.Items) > few || slices.ContainsFunc(v.Items, isContainer)) || slices.ContainsFunc(v.Items, holdsRows))
}
