package relay

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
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
