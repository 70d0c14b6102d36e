package partialjson

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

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
	indexed  bool // its table has its checked keys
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

// findRepeats reports whether an object on the tape, open or not, may hold a key twice.
func (t *nesting) findRepeats(tape []byte) bool {
	return t.repeats || len(t.keys) > t.checked && t.checkKeys(tape)
}

func (t *nesting) checkKeys(tape []byte) bool {
	shown := len(t.keys)
	if t.keys[shown-1].to > len(tape) {
		shown--
	}
	for depth, end := len(t.frames)-1, shown; end > t.checked && !t.repeats; depth-- {
		t.repeats = t.hasRepeat(tape, depth, end)
		end = t.frames[depth].firstKey
	}
	t.checked = shown
	return t.repeats
}

// inObject reports whether the innermost container is an object.
func (t *nesting) inObject() bool {
	return len(t.frames) > 0 && t.closers[len(t.closers)-len(t.frames)] == '}'
}

func (t *nesting) oddity() *oddity { return &t.frames[len(t.frames)-1].oddity }

var keySeed = maphash.MakeSeed()

// hasRepeat reports whether the open object at depth, whose keys end at an index, has
// one that is not yet checked and repeats another.
func (t *nesting) hasRepeat(out []byte, depth, end int) bool {
	same := func(a, b span) bool {
		return a.to-a.from == b.to-b.from && out[a.from+1] == out[b.from+1] && bytes.Equal(out[a.from:a.to], out[b.from:b.to])
	}
	object := &t.frames[depth]
	keys, from := t.keys[object.firstKey:end], max(t.checked-object.firstKey, 0)
	if len(keys) <= 16 {
		for i := from; i < len(keys); i++ {
			for _, earlier := range keys[:i] {
				if same(keys[i], earlier) {
					return true
				}
			}
		}
		return false
	}
	// An open-addressed table, since a map would allocate for each key.
	for len(t.tables) <= depth {
		t.tables = append(t.tables, nil)
	}
	table := t.tables[depth]
	if !object.indexed || 2*len(keys) > len(table) {
		table = append(table[:0], make([]int32, 2<<bits.Len(uint(len(keys))))...)
		t.tables[depth], object.indexed, from = table, true, 0
	}
	for i := from; i < len(keys); i++ {
		key := keys[i]
		slot := int(maphash.Bytes(keySeed, out[key.from:key.to])) & (len(table) - 1)
		for ; table[slot] != 0; slot = (slot + 1) & (len(table) - 1) {
			if same(key, keys[table[slot]-1]) {
				return true
			}
		}
		table[slot] = int32(i + 1)
	}
	return false
}
