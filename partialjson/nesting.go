package partialjson

import "slices"

// nesting holds the open containers of a value, and notices repeated keys.
type nesting struct {
	closers  []byte // closers[top:] closes the tape, innermost first
	top      int
	frames   []frame
	keys     []span // the keys of the open objects, as places in the output
	maxDepth int
	repeats  bool // some object may hold a key twice

	checked int       // how many of keys are known to repeat none before them
	tables  [][]int32 // by depth, the keys of a large object
}

type span struct{ from, to int }

type frame struct {
	start    int // in the output
	firstKey int
	oddity   oddity
	indexed  bool // its checked keys are in nesting.tables
}

// An oddity is a way of opening a container that calls for another closer.
type oddity uint8

const (
	tuple oddity = iota + 1
	doubled
)

func (t *nesting) reset() {
	if t.closers == nil {
		t.growClosers()
	}
	t.top, t.frames, t.keys, t.repeats, t.checked = len(t.closers), t.frames[:0], t.keys[:0], false, 0
}

func (t *nesting) pushCloser(c byte) {
	if t.top == 0 {
		t.growClosers()
	}
	t.top--
	t.closers[t.top] = c
}

func (t *nesting) growClosers() {
	t.top = max(len(t.closers), 32)
	t.closers = slices.Grow(slices.Concat(make([]byte, t.top), t.closers), wordSize) // for Snapshot to read past the end
}

func (t *nesting) open(opener byte, start int) {
	t.pushCloser(opener + ('}' - '{')) // and likewise from [ to ]
	t.frames = append(t.frames, frame{start: start, firstKey: len(t.keys)})
}

func (t *nesting) close(out []byte) {
	last := len(t.frames) - 1
	first := t.frames[last].firstKey
	if len(t.keys)-first > 1 && !t.repeats {
		t.repeats = t.hasRepeat(out, last, len(t.keys))
	}
	t.top, t.frames, t.keys, t.checked = t.top+1, t.frames[:last], t.keys[:first], min(t.checked, first)
}

// inObject reports whether the innermost container is an object.
func (t *nesting) inObject() bool {
	return len(t.frames) > 0 && t.closers[len(t.closers)-len(t.frames)] == '}'
}

func (t *nesting) innermost() *frame { return &t.frames[len(t.frames)-1] }
