package stream

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/lossless"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// faults are the problems that a patch is to mend. They bound what it may touch.
type faults []schema.Problem

func (f faults) rule() lossless.Rule {
	return lossless.Rule{Problems: f, Surplus: []string{"maxItems", "unevaluatedItems"}}
}

func (f faults) tooLong(path string) bool { return f.rule().TooLong(path) }

// misplaceRows reports whether a value in error holds array elements and has to go,
// or change its type. A patch could only mend that by dropping or repeating them.
func (f faults) misplaceRows(doc *ordered.Value) bool {
	return slices.ContainsFunc(f, func(p schema.Problem) bool {
		value := doc.At(ordered.Split(p.Path)...)
		return slices.Contains([]string{"type", "additionalProperties", "propertyNames", "false"}, p.Keyword) && value != nil && lossless.HoldsElements(value)
	})
}

func parentOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// apply returns doc after one operation of RFC 6902, or nil if that is not allowed.
func (f faults) apply(doc, operation *ordered.Value) *ordered.Value {
	op, path, value := operation.Get("op"), operation.Get("path"), operation.Get("value")
	if op == nil || path == nil || path.Kind != ordered.String || !f.rule().InError(path.Text) {
		return nil
	}
	remove := op.Text == "remove"
	if !remove && (value == nil || op.Text != "add" && op.Text != "replace") {
		return nil
	}
	tokens := ordered.Split(path.Text)
	if len(tokens) == 0 {
		if remove {
			return nil
		}
		return value
	}
	parent, name := doc.At(tokens[:len(tokens)-1]...), tokens[len(tokens)-1]
	index, exists := ordered.Index(name), doc.At(tokens...) != nil
	switch {
	case parent == nil, remove && !exists:
		return nil
	case parent.Kind == ordered.Object && remove:
		parent.Delete(name)
	case parent.Kind == ordered.Object: // models often say replace for a missing member
		parent.Set(name, value)
	case parent.Kind != ordered.Array:
		return nil
	case remove && f.tooLong(parentOf(path.Text)):
		parent.Items = slices.Delete(parent.Items, index, index+1)
	case op.Text == "replace" && exists:
		parent.Items[index] = value
	case op.Text == "add" && (name == "-" || index == len(parent.Items)):
		parent.Items = append(parent.Items, value)
	case op.Text == "add" && exists && f.rule().InError(parentOf(path.Text)):
		parent.Items = slices.Insert(parent.Items, index, value)
	default:
		return nil
	}
	return doc
}
