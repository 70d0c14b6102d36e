package upstream

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// A message's State is its turn as the vendor wrote it, less what Text and Calls hold:
//
//	{"dialect": "anthropic", "parts": [
//		{"kind": "reasoning", "fields": {"type": "thinking", "signature": "…"}},
//		{"kind": "text"},
//		{"kind": "call", "id": "toolu_1"}]}
//
// Where there are several parts of text, all but the last keep theirs, which tells
// where to cut the message's. [Fallbacks] put it inside {"fallback": 1, "state": …},
// which says whose it is. Programs store all this, so it may only gain members.

var kindNames = []string{dialect.Text: "text", dialect.Call: "call", dialect.Reasoning: "reasoning", dialect.Vendor: "vendor"}

// save returns the State of a turn, or nil if its vendor needs none.
func save(turn dialect.Turn, d *dialect.Dialect) json.RawMessage {
	needed := turn.Fields.OrNil() != nil
	parts, last := ordered.NewArray(), lastText(turn.Parts)
	for i, p := range turn.Parts {
		part := ordered.NewObject("kind", kindNames[p.Kind], "id", ordered.Optional(p.ID), "fields", p.Fields.OrNil())
		if p.Kind == dialect.Text && i != last {
			part.Put("text", p.Text)
		}
		parts.Items, needed = append(parts.Items, part), needed || p.Fields.OrNil() != nil
	}
	if !needed {
		return nil
	}
	return ordered.NewObject("dialect", d.Name, "fields", turn.Fields.OrNil(), "parts", parts).JSON()
}

// stateOf returns nil for a State that is missing or damaged.
func stateOf(m Message) *ordered.Value {
	if m.State == nil {
		return nil
	}
	state, _ := ordered.Parse(m.State)
	return state
}

// restore lays out an assistant's turn in the order in which the vendor wrote it,
// but with the text and calls that it has now.
func restore(m Message, d *dialect.Dialect) dialect.Turn {
	turn := dialect.Turn{Role: m.Role}
	state := stateOf(m)
	for state.Get("fallback") != nil {
		state = state.Get("state")
	}
	if state.Str("dialect") == d.Name {
		turn.Fields = state.Get("fields")
		for _, part := range state.List("parts") {
			kind, fields := slices.Index(kindNames, part.Str("kind")), part.Get("fields")
			if kind > 0 && (fields.Is(ordered.Object) || fields == nil && kind <= int(dialect.Call)) {
				turn.Parts = append(turn.Parts, dialect.Part{Kind: dialect.Kind(kind), Text: part.Str("text"), ID: part.Str("id"), Fields: fields})
			}
		}
	}
	written := len(turn.Parts)
	parts := placeCalls(placeText(turn.Parts, m.Text), m.Calls)
	parts = slices.DeleteFunc(parts, func(p dialect.Part) bool { return p.Kind == dialect.Text && blank(p.Text) })
	for len(parts) > 0 && parts[len(parts)-1].Kind == dialect.Reasoning { // vendors refuse reasoning that leads to nothing
		parts = parts[:len(parts)-1]
	}
	added := slices.ContainsFunc(parts, func(p dialect.Part) bool { return p.Fields == nil })
	turn.Parts, turn.Intact = parts, len(parts) == written && !added
	return turn
}

func lastText(parts []dialect.Part) int {
	for i, p := range slices.Backward(parts) {
		if p.Kind == dialect.Text {
			return i
		}
	}
	return -1
}

// placeText leaves the text spread over its parts if it starts as it did, and
// otherwise puts all of it in the last.
func placeText(parts []dialect.Part, text string) []dialect.Part {
	last := lastText(parts)
	if last < 0 {
		if last = slices.IndexFunc(parts, func(p dialect.Part) bool { return p.Kind == dialect.Call }); last < 0 {
			last = len(parts)
		}
		parts = slices.Insert(parts, last, dialect.Part{Kind: dialect.Text})
	}
	rest, unchanged := strings.CutPrefix(text, dialect.Turn{Parts: parts[:last]}.Text())
	for i := 0; i < last && !unchanged; i++ {
		parts[i].Text = ""
	}
	parts[last].Text = rest
	return parts
}

// placeCalls updates, removes and adds parts until they hold exactly calls.
func placeCalls(parts []dialect.Part, calls []Call) (placed []dialect.Part) {
	calls = slices.Clone(calls)
	for _, p := range parts {
		if p.Kind == dialect.Call {
			i := slices.IndexFunc(calls, func(c Call) bool { return c.ID == p.ID })
			if i < 0 {
				continue
			}
			p.Name, p.Text = calls[i].Name, calls[i].Arguments
			calls = slices.Delete(calls, i, i+1)
		}
		placed = append(placed, p)
	}
	for _, c := range calls {
		placed = append(placed, dialect.Part{Kind: dialect.Call, ID: c.ID, Name: c.Name, Text: c.Arguments})
	}
	return placed
}
