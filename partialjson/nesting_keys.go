package partialjson

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// Noticing a repeated key as the text streams. Close removes it; see repeats.go.

// findRepeats reports whether an object on the tape, open or not, may hold a key twice.
func (t *nesting) findRepeats(tape []byte) bool {
	return t.repeats || len(t.keys) > t.checked && t.checkKeys(tape)
}

// checkKeys looks at the keys that the tape has gained since the last call.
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

var keySeed = maphash.MakeSeed()

// hasRepeat reports whether a key of the open object at depth repeats an earlier one of
// that object. It looks at those from t.checked up to t.keys[end].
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
