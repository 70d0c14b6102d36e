// Package ordered is a JSON tree that keeps the order of members and every digit
// of every number, which a map[string]any does not.
package ordered

import (
	"slices"
)

// Kind is the JSON type of a [Value].
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A Value is one JSON value.
type Value struct {
	Kind  Kind
	Text  string   // a string's characters, or the literal of a number, boolean or null
	Keys  []string // an object's names, in order; change them through Set and Delete
	Items []*Value // an array's elements, or the value of each of Keys

	// index numbers the names of an object too large to search. The numbers rise along
	// Keys, and are the positions until Delete leaves gaps in them.
	index map[string]int
}

const maxSearched = 16

// Str returns a string value.
func Str(s string) *Value { return &Value{Kind: String, Text: s} }

func (v *Value) find(key string) int {
	if v.index == nil {
		return slices.Index(v.Keys, key)
	}
	number, ok := v.index[key]
	if !ok {
		return -1
	}
	if number < len(v.Keys) && v.Keys[number] == key {
		return number
	}
	i, _ := slices.BinarySearchFunc(v.Keys, number, func(key string, number int) int { return v.index[key] - number })
	return i
}

func (v *Value) reindex() {
	v.index = nil
	if len(v.Keys) > maxSearched {
		v.index = make(map[string]int, len(v.Keys))
		for i, key := range v.Keys {
			v.index[key] = i
		}
	}
}

// Get returns the member named key. It is nil if there is none, also when v is
// nil or not an object, so calls can be chained.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if i := v.find(key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// Set replaces the object's member named key in its place, or adds it at the end.
func (v *Value) Set(key string, item *Value) {
	if i := v.find(key); i >= 0 {
		v.Items[i] = item
		return
	}
	if v.Keys == nil { // most objects are small: spare them growing one member at a time
		v.Keys, v.Items = make([]string, 0, 4), make([]*Value, 0, 4)
	}
	v.Keys, v.Items = append(v.Keys, key), append(v.Items, item)
	if last := len(v.Keys) - 1; v.index != nil && last > 0 {
		v.index[key] = v.index[v.Keys[last-1]] + 1
	} else {
		v.reindex()
	}
}

// Delete removes the object's member named key, if it has one.
func (v *Value) Delete(key string) {
	if i := v.find(key); i >= 0 {
		v.Keys, v.Items = slices.Delete(v.Keys, i, i+1), slices.Delete(v.Items, i, i+1)
		delete(v.index, key)
	}
}

// Rename gives the object's member named key a name that no other has, in its place.
func (v *Value) Rename(key, name string) {
	v.Keys[v.find(key)] = name
	v.reindex()
}

// Equal reports whether v and w are the same value. The order of members does
// not count; numbers are compared as written.
func (v *Value) Equal(w *Value) bool {
	if v == nil || w == nil {
		return v == w
	}
	if v.Kind != w.Kind || v.Text != w.Text || len(v.Items) != len(w.Items) {
		return false
	}
	for i, item := range v.Items {
		other := w.Items[i]
		if v.Kind == Object {
			other = w.Get(v.Keys[i])
		}
		if !item.Equal(other) {
			return false
		}
	}
	return true
}

// Key returns a text that two values share only if they are [Value.Equal].
func (v *Value) Key() string { return string(v.sorted().JSON()) }

func (v *Value) sorted() *Value {
	if v.Kind < Array {
		return v
	}
	sorted := &Value{Kind: v.Kind, Keys: slices.Sorted(slices.Values(v.Keys))}
	for i, item := range v.Items {
		if v.Kind == Object {
			item = v.Get(sorted.Keys[i])
		}
		sorted.Items = append(sorted.Items, item.sorted())
	}
	return sorted
}

// JSON returns v as compact JSON with canonical strings.
func (v *Value) JSON() []byte { return v.Append(make([]byte, 0, v.size())) }

// size is about the length of v's JSON, or less if it has many escapes.
func (v *Value) size() int {
	n := len(v.Text) + len(`"",`)
	if v.Kind == String {
		n += len(v.Text) / 16 // prose has about so many
	}
	for _, key := range v.Keys {
		n += len(key) + len(`"":`)
	}
	for _, item := range v.Items {
		if item != elided {
			n += item.size()
		}
	}
	return n
}

// MarshalJSON implements json.Marshaler.
func (v *Value) MarshalJSON() ([]byte, error) { return v.JSON(), nil }

// Append appends [Value.JSON] to dst.
func (v *Value) Append(dst []byte) []byte {
	brackets := "[]"
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case Bool, Number:
		return append(dst, v.Text...)
	case String:
		return AppendQuote(dst, v.Text)
	case Object:
		brackets = "{}"
	}
	if v.Text != "" { // see [Outer]
		return append(dst, v.Text...)
	}
	dst = append(dst, brackets[0])
	for i, item := range v.Items {
		if item == elided {
			continue
		}
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.Kind == Object {
			dst = append(AppendQuote(dst, v.Keys[i]), ':')
		}
		dst = item.Append(dst)
	}
	return append(dst, brackets[1])
}

// Clone returns a deep copy of v.
func (v *Value) Clone() *Value { return Trusted(v.JSON()) }
