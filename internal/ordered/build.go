package ordered

import (
	"maps"
	"slices"
	"strconv"
)

// NewObject builds an object from names and values in turn. A value is a string,
// a bool, an int or a *Value, which is left out if nil.
func NewObject(pairs ...any) *Value { return (&Value{Kind: Object}).Put(pairs...) }

// NewArray returns an array of the items.
func NewArray(items ...*Value) *Value { return &Value{Kind: Array, Items: items} }

// Optional is s as a value, or nil if s is empty.
func Optional(s string) *Value {
	if s == "" {
		return nil
	}
	return Str(s)
}

// With returns a copy of the object v with members set as by [NewObject]; a nil
// value deletes its member. Anything but an object counts as an empty one.
func (v *Value) With(pairs ...any) *Value {
	if !v.Is(Object) {
		return NewObject(pairs...)
	}
	return v.Copy().Put(pairs...)
}

// Put is [Value.With] in place. It returns v.
func (v *Value) Put(pairs ...any) *Value {
	for pair := range slices.Chunk(pairs, 2) {
		var item *Value
		switch x := pair[1].(type) {
		case string:
			item = Str(x)
		case bool:
			item = &Value{Kind: Bool, Text: strconv.FormatBool(x)}
		case int:
			item = &Value{Kind: Number, Text: strconv.Itoa(x)}
		case *Value:
			item = x
		}
		if item == nil {
			v.Delete(pair[0].(string))
		} else {
			v.Set(pair[0].(string), item)
		}
	}
	return v
}

// Merge returns a new object with the members of all objects; the last wins.
func Merge(objects ...*Value) *Value {
	v := NewObject()
	for _, o := range objects {
		if o != nil {
			for i, key := range o.Keys {
				v.Set(key, o.Items[i])
			}
		}
	}
	return v
}

// Copy returns a copy of v that shares the values inside it.
func (v *Value) Copy() *Value {
	return &Value{v.Kind, v.Text, slices.Clone(v.Keys), slices.Clone(v.Items), maps.Clone(v.index)}
}

// The methods below take nil for a missing value, and give a zero value for one
// of another kind.

// Is reports whether v is there and of that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Given reports whether v is there and not null.
func (v *Value) Given() bool { return v != nil && v.Kind != Null }

// OrNil returns v, or nil if it is null or has no members or elements.
func (v *Value) OrNil() *Value {
	if !v.Given() || v.Kind >= Array && len(v.Items) == 0 {
		return nil
	}
	return v
}

// IsBool reports whether v is the boolean b.
func (v *Value) IsBool(b bool) bool { return v.Is(Bool) && v.Text == strconv.FormatBool(b) }

// Str returns the string at a path beneath v.
func (v *Value) Str(path ...string) string {
	if v = v.At(path...); v.Is(String) {
		return v.Text
	}
	return ""
}

// Int returns the integer, in quotes or not, at a path beneath v.
func (v *Value) Int(path ...string) (n int) {
	if v = v.At(path...); v != nil {
		n, _ = strconv.Atoi(v.Text)
	}
	return n
}

// List returns the elements of the array at a path beneath v. Appending to them
// does not change it.
func (v *Value) List(path ...string) []*Value {
	if v = v.At(path...); v.Is(Array) {
		return slices.Clip(v.Items)
	}
	return nil
}
