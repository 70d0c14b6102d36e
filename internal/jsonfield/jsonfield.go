// Package jsonfield lists the fields of a struct as encoding/json sees them.
package jsonfield

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A Field is a struct field that JSON can name. Its Index leads through any
// embedded structs.
type Field struct {
	reflect.StructField
	Key     string // its name in JSON
	Options string // what follows the name in its tag

	tagged bool
}

// Quoted reports whether the field has the option "string".
func (f Field) Quoted() bool { return slices.Contains(strings.Split(f.Options, ","), "string") }

// Of returns t's fields in the order of their declaration, by the rules that
// json.Marshal documents: of the fields with one name, the least nested wins, or
// the only tagged one of those, or else none.
func Of(t reflect.Type) []Field {
	all := declared(t, nil, nil)
	return slices.DeleteFunc(slices.Clone(all), func(f Field) bool { return slices.ContainsFunc(all, f.yieldsTo) })
}

func (f Field) yieldsTo(rival Field) bool {
	if rival.Key != f.Key || slices.Equal(rival.Index, f.Index) {
		return false
	}
	return len(rival.Index) < len(f.Index) || len(rival.Index) == len(f.Index) && (rival.tagged || !f.tagged)
}

// declared lists the fields of t, which is embedded at index in the outer types.
func declared(t reflect.Type, index []int, outer []reflect.Type) (all []Field) {
	if slices.Contains(outer, t) {
		return nil
	}
	for f := range t.Fields() {
		tag, inner := f.Tag.Get("json"), f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		name, options, _ := strings.Cut(tag, ",")
		if strings.ContainsFunc(name, reserved) {
			name = ""
		}
		embeds := f.Anonymous && inner.Kind() == reflect.Struct
		switch f.Index = slices.Concat(index, f.Index); {
		case tag == "-" || !f.IsExported() && !embeds:
		case embeds && name == "":
			all = append(all, declared(inner, f.Index, append(outer, t))...)
		default:
			all = append(all, Field{f, cmp.Or(name, f.Name), options, name != ""})
		}
	}
	return all
}

// reserved reports whether r makes encoding/json ignore the name in a tag.
func reserved(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}
