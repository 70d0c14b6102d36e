package relay

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/partialjson"
)

// fill shares out the valid answer among the slots, adding and dropping some if need be.
func (s *Slots) fill(written, final Turn, live *Slot) {
	s.callsWere, s.callsAre = len(written.Calls) > 0, len(final.Calls) > 0
	was, text := strings.Join(written.Texts, ""), strings.Join(final.Texts, "")
	if s.judgesText {
		s.fillText(written.Texts, text, live)
	} else if s.callsWere && !s.callsAre && text != was {
		s.append(Text).Text = text
	}
	s.fillCalls(written.Calls, final.Calls)
	for _, slot := range s.all {
		if slot.Dropped && slot.Streamed {
			s.dropped = append(s.dropped, slot.Index)
		}
	}
	slices.Sort(s.dropped)
}

// append adds a slot that the vendor's response lacks.
func (s *Slots) append(kind Kind) *Slot {
	s.next++
	return s.add(&Slot{Kind: kind, Index: s.next - 1, Ours: true})
}

// atLeast returns the slots of a kind, of which there must be n. A response that has
// them only in a whole list has made none yet.
func (s *Slots) atLeast(n int, kind Kind) []*Slot {
	slots := s.Of(kind)
	for len(slots) < n {
		slots = append(slots, s.add(&Slot{Kind: kind}))
	}
	return slots
}

// fillText leaves text that has not changed where it was. Otherwise it all goes in one
// slot, since SDKs parse each by itself.
func (s *Slots) fillText(written []string, text string, live *Slot) {
	slots := s.atLeast(len(written), Text)
	if text == strings.Join(written, "") && (live == nil || live.Kind != Text) {
		for i, text := range written {
			slots[i].Text = text
		}
		return
	}
	if len(slots) == 0 {
		slots = append(slots, s.append(Text))
	}
	target := slots[len(slots)-1]
	if slices.Contains(slots, live) {
		target = live
	}
	target.Text = text
	for _, slot := range slots {
		slot.Dropped = slot.Text == "" // vendors refuse an empty block in the next turn
	}
}

// fillCalls gives each valid call the slot, and so the ID, of the call that it mends: the
// first of those that are most like it.
func (s *Slots) fillCalls(written, final []ToolCall) {
	slots := s.atLeast(len(written), Call)
	for _, slot := range slots {
		slot.Dropped = true
	}
	if slices.EqualFunc(written, final, func(a, b ToolCall) bool { return a.ID == b.ID && a.Name == b.Name }) { // as after all but a new answer
		for i, call := range final {
			slots[i].take(call, call)
		}
		return
	}
	placed := make([]bool, len(final))
	for _, likeness := range []func(ToolCall) string{
		func(c ToolCall) string { return c.Name + "\x00" + valueOf(c) },
		valueOf,
		func(c ToolCall) string { return c.Name },
		func(ToolCall) string { return "" },
	} {
		alike := map[string][]int{}
		for k, call := range final {
			if !placed[k] {
				key := likeness(call)
				alike[key] = append(alike[key], k)
			}
		}
		for i, old := range written {
			if slot := slots[i]; slot.Dropped && len(alike) > 0 {
				if key := likeness(old); len(alike[key]) > 0 {
					slot.take(old, final[alike[key][0]])
					placed[alike[key][0]], alike[key] = true, alike[key][1:]
				}
			}
		}
	}
	taken := map[string]bool{}
	for _, old := range written {
		taken[old.ID] = true
	}
	for k, call := range final {
		if !placed[k] {
			s.append(Call).take(ToolCall{ID: UniqueID(call.ID, taken)}, call)
		}
	}
}

func (s *Slot) take(old, valid ToolCall) {
	s.Dropped, s.ID, s.Name, s.Renamed, s.Text = false, old.ID, valid.Name, valid.Name != old.Name, valid.Arguments
}

// valueOf returns a call's arguments in one spelling, if they can be read.
func valueOf(c ToolCall) string {
	if value, err := partialjson.Repair([]byte(c.Arguments)); err == nil {
		return string(value)
	}
	return c.Arguments
}
