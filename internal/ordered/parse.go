package ordered

import "encoding/json"

// Parse reads one JSON value. Of a repeated key the last value wins, in the
// place of the first. Errors are those of encoding/json.
func Parse(text []byte) (*Value, error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(json.RawMessage))
	}
	return Trusted(text), nil
}

// Trusted is [Parse] for text that is known to be valid JSON.
func Trusted(text []byte) *Value {
	b := builder{Reader: Reader{text: text}, slab: min(len(text)/12+1, maxSlab)}
	if len(text) <= maxShared {
		b.Reader = NewReader(text)
	}
	var members [32]member
	v, _ := b.value(members[:0])
	return v
}

// Any part of a tree may keep so many of its neighbours, and a text of so many bytes, in memory.
const (
	maxSlab   = 64
	maxShared = 4 << 10
)

// A builder makes a tree in few allocations.
type builder struct {
	Reader
	slab   int // how many of each of these to allocate at a time
	values []Value
	keys   []string
	items  []*Value
}

type member struct {
	key   string
	value *Value
}

// take returns an empty slice with room for n, cut from a slab of at least that size.
func take[T any](slab *[]T, n, size int) []T {
	if len(*slab) < n {
		*slab = make([]T, max(n, size))
	}
	room := (*slab)[:0:n]
	*slab = (*slab)[n:]
	return room
}

// value reads the next value. It takes and returns a stack of the members of the open
// objects and arrays, which wait there until their number is known.
func (b *builder) value(stack []member) (*Value, []member) {
	v, base := &take(&b.values, 1, b.slab)[:1][0], len(stack)
	for v.Kind, v.Text = b.Next(); v.Kind >= Array && b.More(); {
		var m member
		if v.Kind == Object {
			m.key = b.Quoted()
		}
		m.value, stack = b.value(stack)
		stack = append(stack, m)
	}
	members := stack[base:]
	if len(members) > 0 {
		if v.Items = take(&b.items, len(members), b.slab); v.Kind == Object {
			v.Keys = take(&b.keys, len(members), b.slab)
		}
	}
	for _, m := range members {
		if v.Kind == Object {
			v.Set(m.key, m.value)
		} else {
			v.Items = append(v.Items, m.value)
		}
	}
	return v, stack[:base]
}
