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

	table []int32 // scratch for hasRepeat
}

type span struct{ from, to int }

type frame struct {
	start    int // in the output
	firstKey int
	oddity   oddity
}

// An oddity is a way of opening a container that calls for another closer.
type oddity uint8

const (
	tuple oddity = iota + 1
	doubled
)

func (t *nesting) reset() {
	t.top, t.frames, t.keys, t.repeats = len(t.closers), t.frames[:0], t.keys[:0], false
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
	t.closers = slices.Concat(make([]byte, t.top), t.closers)
}

func (t *nesting) open(opener byte, start int) {
	t.pushCloser(opener + ('}' - '{')) // and likewise from [ to ]
	t.frames = append(t.frames, frame{start: start, firstKey: len(t.keys)})
}

func (t *nesting) close(out []byte) {
	last := len(t.frames) - 1
	first := t.frames[last].firstKey
	if len(t.keys)-first > 1 && !t.repeats {
		t.repeats = t.hasRepeat(out, t.keys[first:])
	}
	t.top, t.frames, t.keys = t.top+1, t.frames[:last], t.keys[:first]
}

// inObject reports whether the innermost container is an object.
func (t *nesting) inObject() bool {
	return len(t.frames) > 0 && t.closers[len(t.closers)-len(t.frames)] == '}'
}

func (t *nesting) oddity() *oddity { return &t.frames[len(t.frames)-1].oddity }

var keySeed = maphash.MakeSeed()

func (t *nesting) hasRepeat(out []byte, keys []span) bool {
	same := func(a, b span) bool {
		return a.to-a.from == b.to-b.from && out[a.from+1] == out[b.from+1] && bytes.Equal(out[a.from:a.to], out[b.from:b.to])
	}
	if len(keys) <= 16 {
		for i, key := range keys {
			for _, earlier := range keys[:i] {
				if same(key, earlier) {
					return true
				}
			}
		}
		return false
	}
	// An open-addressed table, since a map would allocate for each key.
	size := 2 << bits.Len(uint(len(keys)))
	t.table = append(t.table[:0], make([]int32, size)...)
	for i, key := range keys {
		slot := int(maphash.Bytes(keySeed, out[key.from:key.to])) & (size - 1)
		for ; t.table[slot] != 0; slot = (slot + 1) & (size - 1) {
			if same(key, keys[t.table[slot]-1]) {
				return true
			}
		}
		t.table[slot] = int32(i + 1)
	}
	return false
}
