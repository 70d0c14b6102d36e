package relay

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Kind says what a [Slot] holds.
type Kind uint8

// The kinds of slot.
const (
	None Kind = iota // what is no slot, and passes unchanged
	Text
	Call
)

// A Slot is a block of text, or a call, in a response.
type Slot struct {
	Kind     Kind
	Index    int  // the vendor's number for its block or item
	Streamed bool // the response has events for it
	Ours     bool // the events that open and close it are ours to write

	// These are set once the answer is valid.
	Text     string // or arguments
	ID, Name string
	Renamed  bool // a repair chose another tool
	Dropped  bool // it has no place in the answer

	open, complete bool
	sent           int // bytes of its text
}

// A Turn is what a model said.
type Turn struct {
	Texts []string
	Calls []ToolCall
}

// A ToolCall is a call in a [Turn].
type ToolCall struct{ ID, Name, Arguments string }

// Usage counts tokens. Cached is part of Input, and Reasoning of Output.
type Usage struct{ Input, Output, Cached, Reasoning int }

// Slots are those of one response, in its order.
type Slots struct {
	// These are set once the answer is valid.
	Summary *ordered.Value // what was done to it
	Extra   Usage          // of the calls that the response does not count

	all        []*Slot
	byIndex    map[int]*Slot
	dropped    []int // their indexes, in order
	next       int   // above every index so far
	judgesText bool
	callsWere  bool // the model made calls
	callsAre   bool // the valid answer has some
}

const summaryKey = "streamproxy"

// Sum adds the summary to an event.
func (s *Slots) Sum(event *ordered.Value) { event.Put(summaryKey, s.Summary) }

// Holds reports whether what is of that kind is a slot.
func (s *Slots) Holds(kind Kind) bool { return kind == Call || kind == Text && s.judgesText }

// At returns the slot to which an event with that index belongs, or nil. If there is none
// yet and the event is of a kind that has one, it makes it.
func (s *Slots) At(index int, kind Kind) *Slot {
	s.next = max(s.next, index+1)
	if s.byIndex[index] == nil && s.Holds(kind) {
		if s.byIndex == nil {
			s.byIndex = map[int]*Slot{}
		}
		s.byIndex[index] = s.add(&Slot{Kind: kind, Index: index, Streamed: true})
	}
	return s.byIndex[index]
}

// Free notes that a new block begins at an index, which some vendors use again.
func (s *Slots) Free(index int) { delete(s.byIndex, index) }

func (s *Slots) add(slot *Slot) *Slot {
	s.all = append(s.all, slot)
	return slot
}

// Position returns an index as the client is to see it, without the gaps of dropped slots.
func (s *Slots) Position(index int) int {
	gaps, _ := slices.BinarySearch(s.dropped, index)
	return index - gaps
}

// Reason returns the reason for finishing, given the vendor's and its words for an
// answer with calls and one without.
func (s *Slots) Reason(given, calls, text string) string {
	switch {
	case s.callsAre == s.callsWere:
		return given
	case s.callsAre:
		return calls
	}
	return text
}

// Of returns the slots of one kind.
func (s *Slots) Of(kind Kind) []*Slot {
	return slices.DeleteFunc(slices.Clone(s.all), func(slot *Slot) bool { return slot.Kind != kind })
}

// List returns a whole list of blocks or items, with each slot put in by fill. For a slot
// that the list lacks, fill gets nil, and may return that.
func (s *Slots) List(items []*ordered.Value, kindOf func(*ordered.Value) Kind, fill func(*ordered.Value, *Slot) *ordered.Value) *ordered.Value {
	list, left := ordered.NewArray(), map[Kind][]*Slot{Text: s.Of(Text), Call: s.Of(Call)}
	put := func(item *ordered.Value, slot *Slot) {
		if slot.Dropped {
			return
		}
		if item = fill(item, slot); item != nil {
			list.Items = append(list.Items, item)
		}
	}
	for _, item := range items {
		if kind := kindOf(item); !s.Holds(kind) {
			list.Items = append(list.Items, item)
		} else if len(left[kind]) > 0 { // or else the reader never saw it, and nobody has judged it
			put(item, left[kind][0])
			left[kind] = left[kind][1:]
		}
	}
	for _, slot := range slices.Concat(left[Text], left[Call]) {
		put(nil, slot)
	}
	return list
}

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
