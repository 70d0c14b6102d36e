package upstream

import (
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Requests and rare events are handled as trees. These helpers take nil for a
// missing value.

// object builds an object from names and values in turn. A value is a string,
// a bool, an int or an *ordered.Value, which is left out if nil.
func object(pairs ...any) *ordered.Value {
	v := &ordered.Value{Kind: ordered.Object}
	for pair := range slices.Chunk(pairs, 2) {
		var item *ordered.Value
		switch x := pair[1].(type) {
		case string:
			item = ordered.Str(x)
		case bool:
			item = boolean(x)
		case int:
			item = number(x)
		default:
			item = x.(*ordered.Value)
		}
		put(v, pair[0].(string), item)
	}
	return v
}

func array(items ...*ordered.Value) *ordered.Value {
	return &ordered.Value{Kind: ordered.Array, Items: items}
}

func boolean(b bool) *ordered.Value {
	return &ordered.Value{Kind: ordered.Bool, Text: strconv.FormatBool(b)}
}

func number(n int) *ordered.Value {
	return &ordered.Value{Kind: ordered.Number, Text: strconv.Itoa(n)}
}

// optional is s as a value, or nil if s is empty.
func optional(s string) *ordered.Value {
	if s == "" {
		return nil
	}
	return ordered.Str(s)
}

func is(v *ordered.Value, kind ordered.Kind) bool { return v != nil && v.Kind == kind }

func given(v *ordered.Value) bool { return v != nil && v.Kind != ordered.Null }

// str returns the string at path beneath v, or "".
func str(v *ordered.Value, path ...string) string {
	if v = v.At(path...); is(v, ordered.String) {
		return v.Text
	}
	return ""
}

// integer returns the integer at path beneath v, or 0.
func integer(v *ordered.Value, path ...string) int {
	if v = v.At(path...); v == nil {
		return 0
	}
	n, _ := strconv.Atoi(v.Text)
	return n
}

// elements returns the elements of v if it is an array.
func elements(v *ordered.Value) []*ordered.Value {
	if is(v, ordered.Array) {
		return v.Items
	}
	return nil
}

// put sets a member of the object v, or deletes it if item is nil.
func put(v *ordered.Value, key string, item *ordered.Value) {
	if item == nil {
		v.Delete(key)
	} else {
		v.Set(key, item)
	}
}

// putIn is put for the object that is v's member outer, which exists only while
// it has members.
func putIn(v *ordered.Value, outer, key string, item *ordered.Value) {
	inner := merged(v.Get(outer))
	if put(inner, key, item); len(inner.Keys) == 0 {
		inner = nil
	}
	put(v, outer, inner)
}

// push appends to the array that is v's member key, creating it if need be.
func push(v *ordered.Value, key string, items ...*ordered.Value) {
	v.Set(key, array(append(elements(v.Get(key)), items...)...))
}

// merged returns a new object with the members of all objects; the last wins.
func merged(objects ...*ordered.Value) *ordered.Value {
	v := object()
	for _, o := range objects {
		if o != nil {
			for i, key := range o.Keys {
				v.Set(key, o.Items[i])
			}
		}
	}
	return v
}

// without returns a copy of the object v less some members.
func without(v *ordered.Value, keys ...string) *ordered.Value {
	v = merged(v)
	for _, key := range keys {
		v.Delete(key)
	}
	return v
}

// paragraph returns content, which is a string, a list of parts or missing,
// with text added at its end.
func paragraph(content *ordered.Value, text string) *ordered.Value {
	if parts := elements(content); len(parts) > 0 {
		return array(append(parts, object("type", "text", "text", text))...)
	}
	if old := str(content); old != "" {
		text = old + "\n\n" + text
	}
	return ordered.Str(text)
}
