package relay

import (
	"crypto/rand"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Role says what an event means to a [Relay].
type Role uint8

// The roles.
const (
	Opening Role = iota // it only begins the response, or keeps it alive
	Other               // it has nothing to do with a slot
	Part                // it opens a slot, or adds to it
	Closes              // it ends a slot, or has all of one, so it waits for the valid answer
	Ends                // it ends the response, or comes after that
)

// A Rewriter knows where the slots are in one response of a dialect. An event is an
// object, or a string if its data is not one.
type Rewriter interface {
	// Classify sees each event as it arrives. It returns the event's slot, if it has one.
	Classify(event *ordered.Value) (Role, *Slot)
	// Rewrite sees each event as it is sent, and returns what takes its place. It may change
	// the event. It removes the pieces of a slot's text, and replaces the whole of it.
	Rewrite(event *ordered.Value, s *Slot) []*ordered.Value
	// RewriteWhole does the same, in place, for a response that was not streamed.
	RewriteWhole(body *ordered.Value)

	// AppendPiece appends a whole server-sent event that adds text to a slot.
	AppendPiece(dst []byte, s *Slot, text []byte) []byte
	// Open and Close return the events around the pieces of a slot that is ours.
	Open(s *Slot) []*ordered.Value
	Close(s *Slot) []*ordered.Value
	// Name returns the name of an event, if the dialect's have names.
	Name(event *ordered.Value) string
}

// Count adds n to the number at a path beneath usage, if that is there.
func Count(usage *ordered.Value, n int, path ...string) {
	if last := len(path) - 1; n != 0 && usage.At(path...).Given() {
		usage.At(path[:last]...).Put(path[last], usage.Int(path...)+n)
	}
}

// NewID returns an ID for a call. Mistral takes nine letters and digits, and nothing else.
func NewID() string { return rand.Text()[:9] }

// UniqueID returns id, or a new one if id is empty or taken, and marks it taken.
func UniqueID(id string, taken map[string]bool) string {
	if id == "" || taken[id] {
		id = NewID()
	}
	taken[id] = true
	return id
}
