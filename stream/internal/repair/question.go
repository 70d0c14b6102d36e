package repair

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// What a model is told of the slots. It holds no pointer and no example, which small
// models copy, and nothing of another row, from which they borrow.

// maxShown is the most bytes of each other member of a slot's row.
const maxShown = 200

// Question returns the words that ask for the slots. With hideWritten, they leave out what
// was written, for a model that has only repeated it.
func (p *Plan) Question(hideWritten bool) string {
	var text strings.Builder
	last := ""
	for _, s := range p.Slots {
		from := p.rowOf(s)
		if row := string(p.show(s.path[:from], 0).JSON()); row != last && row != "{}" && row != "[]" {
			what := "your answer"
			if from > s.depth {
				what = "one item of your answer"
			}
			fmt.Fprintf(&text, "This is %s: %s\n", what, row)
			last = row
		}
		name, written := p.describe(s, from), p.doc.Value.At(s.path...)
		switch {
		case s.names != nil:
			fmt.Fprintf(&text, "It has %s: %s, but no member may have that name. Under which name does that belong? Give it as %q, or null if under none.\n", name, clip(written).JSON(), s.key)
			continue
		case written == nil:
			fmt.Fprintf(&text, "Its %s is missing.", name)
		case hideWritten:
			fmt.Fprintf(&text, "Its %s %s.", name, strings.Join(s.messages, ", and "))
		default:
			fmt.Fprintf(&text, "For its %s you wrote %s, but it %s.", name, written.JSON(), strings.Join(s.messages, ", and "))
		}
		if strconv.Quote(s.key) != name {
			fmt.Fprintf(&text, " Give it as %q.", s.key)
		}
		text.WriteByte('\n')
	}
	return text.String() + "Give the right value, from what I told you. If that does not tell, give null."
}

// rowOf returns how many tokens of a slot's path lead to its row: the innermost object
// in a list that holds it, or else the whole answer.
func (p *Plan) rowOf(s Slot) int {
	for k := len(s.path) - 1; k > s.depth; k-- {
		if p.doc.Value.At(s.path[:k-1]...).Is(ordered.Array) && p.doc.Value.At(s.path[:k]...).Is(ordered.Object) {
			return k
		}
	}
	return s.depth
}

// describe names a slot within its row, as in: item 2 of "tags" in "author".
func (p *Plan) describe(s Slot, from int) string {
	var words []string
	for k := from; k < len(s.path); k++ {
		if p.doc.Value.At(s.path[:k]...).Is(ordered.Array) {
			words = append(words, "item "+strconv.Itoa(ordered.Index(s.path[k])+1))
		} else {
			words = append(words, string(ordered.AppendQuote(nil, s.path[k])))
		}
	}
	slices.Reverse(words)
	return strings.Join(words, " of ")
}

// show returns the value at path less its slots, its strays, and whatever is long.
func (p *Plan) show(path []string, depth int) *ordered.Value {
	const maxDepth, maxMembers = 2, 24
	value := p.doc.Value.At(path...)
	if !value.Is(ordered.Object) {
		return &ordered.Value{Kind: value.Kind}
	}
	shown := ordered.NewObject()
	for i, name := range value.Keys[:min(len(value.Keys), maxMembers)] {
		inner, item := append(slices.Clip(path), name), value.Items[i]
		isInner := func(other []string) bool { return slices.Equal(other, inner) }
		switch {
		case slices.ContainsFunc(p.strays, isInner) || slices.ContainsFunc(p.Slots, func(s Slot) bool { return isInner(s.path) }):
		case item.Kind == ordered.Object && depth < maxDepth:
			shown.Put(name, p.show(inner, depth+1).OrNil())
		case item.Kind == ordered.String || !p.asksWithin(path, name) && !holdsRows(item) && len(item.JSON()) <= maxShown:
			shown.Set(name, clip(item))
		}
	}
	return shown
}

// clip shortens a long value to the start of its text.
func clip(v *ordered.Value) *ordered.Value {
	text := v.Text
	if v.Kind >= ordered.Array {
		text = string(v.JSON())
	}
	if len(text) <= maxShown {
		return v
	}
	return ordered.Str(strings.ToValidUTF8(text[:maxShown], "") + "…")
}

// Schema returns that of the reply. It is made of the subschemas that failed, so an
// engine that enforces it must give values that fit them, or null.
func (p *Plan) Schema() []byte {
	var bundle outline.Bundle
	properties, required := ordered.NewObject(), ordered.NewArray()
	for _, s := range p.Slots {
		choice := bundle.Add(s.node)
		if s.names != nil {
			names := ordered.NewArray()
			for _, name := range s.names {
				names.Items = append(names.Items, ordered.Str(name))
			}
			choice = ordered.NewObject("type", "string", "enum", names)
		}
		if s.names != nil || !s.node.Allows(ordered.Null) {
			choice = ordered.NewObject("anyOf", ordered.NewArray(choice, ordered.NewObject("type", "null")))
		}
		properties.Set(s.key, choice)
		required.Items = append(required.Items, ordered.Str(s.key))
	}
	return bundle.Document(ordered.NewObject("type", "object", "properties", properties, "required", required, "additionalProperties", false)).JSON()
}
