package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A frame is one open value. A value may be shown as long as each open value
// has a form left that allows it.
type frame struct {
	kind     ordered.Kind
	mode     mode
	start    int // in the cursor's text
	from, at int // offsets in out: of its comma and key, and of the value itself
	forms    []*form
	shape    *shape  // the source of forms, if all the parent's forms give the same
	count    int     // children begun
	seen     nameSet // its members so far
	flags

	next []*shape // for each form, the shape of the latest child
	own  []*form  // a buffer for forms, when they are not the schema's own slice

	wrappers []wrapper         // that stand around it in the source, outermost first
	keys     map[string]string // if watched, how each member's name was written
	elements map[string]bool   // if unique, their identities
}

type flags struct {
	undecided bool // the shape's tag has not been looked for
	skimmed   bool // its members have been looked over to the end
	paused    bool // an element was bad, so no later one is shown
	declares  bool // it is an object, and the schema may name some of its members
	contested bool // a form was ruled out for a child's type, which coercion might have changed
	watched   bool // a member was renamed, so later ones may collide with it
	implied   bool // the source lacks it: it was put around its only child, and ends with that
	unwrapped bool // a wrapper was taken from around it
	reshaped  bool // it has wrappers, or there is work for [Filter.afterReshaped]
	unique    bool // it is an array whose elements are compared as they end
	surplus   bool // it is an array with an element too many
}

type mode uint8

const (
	passing       mode = iota // written as it arrives
	waiting                   // begun, but not yet entered
	pending                   // a scalar or string that is written when complete
	skipping                  // bad, or after a bad element
	naming                    // begun, but its key may be misspelt or a wrapper's
	quotedMembers             // an open object whose members are in a string, to be read when that is complete
)

func (f *Filter) top() *frame { return &f.stack[len(f.stack)-1] }

func (f *Filter) innermost() (parent, v *frame) { return &f.stack[len(f.stack)-2], f.top() }

// push adds a frame for a value that starts at an offset, and writes its comma and key.
func (f *Filter) push(kind ordered.Kind, start int, key []byte) (parent, v *frame) {
	n := len(f.stack)
	f.stack = slices.Grow(f.stack, 1)[:n+1]
	parent, v = f.innermost()
	v.kind, v.mode, v.start, v.from = kind, waiting, start, len(f.out)
	v.flags, v.count, v.seen.first, v.seen.later = flags{}, 0, 0, v.seen.later[:0]
	if f.latest.start, f.latest.from = start, v.from; parent.unique {
		f.distrust()
	}
	if len(f.out) > parent.at+1 {
		f.out = append(f.out, ',')
	}
	if parent.kind == ordered.Object {
		f.out = append(append(append(f.out, '"'), key...), '"', ':')
	}
	v.at = len(f.out)
	parent.count++
	return parent, v
}

func (f *Filter) holdBack() {
	if f.hold == 0 {
		f.hold = len(f.stack) - 1
	}
}

func (f *Filter) pop() {
	if f.stack = f.stack[:len(f.stack)-1]; f.hold == len(f.stack) {
		f.hold = 0
	}
	if f.unsure == len(f.stack) {
		f.unsure, f.unjudged = 0, false
	}
}
