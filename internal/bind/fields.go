package bind

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A field is a struct field that JSON can name, perhaps through embedded structs.
type field struct {
	name   string
	index  []int
	tagged bool
	plan   *plan
}

// fields are in the order of their declaration.
type fields []field

// fields applies the rules that json.Marshal documents: of the fields with one
// name, the least nested wins, or the only tagged one of those, or else none.
func (begun planner) fields(t reflect.Type) fields {
	all := begun.declared(t, nil, nil)
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool { return slices.ContainsFunc(all, f.yieldsTo) })
}

func (f field) yieldsTo(rival field) bool {
	if rival.name != f.name || slices.Equal(rival.index, f.index) {
		return false
	}
	return len(rival.index) < len(f.index) || len(rival.index) == len(f.index) && (rival.tagged || !f.tagged)
}

// declared lists the fields of t, which is embedded at index in the outer types.
func (begun planner) declared(t reflect.Type, index []int, outer []reflect.Type) (all fields) {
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
		embeds, at := f.Anonymous && inner.Kind() == reflect.Struct, slices.Concat(index, f.Index)
		switch {
		case tag == "-" || !f.IsExported() && !embeds:
		case embeds && name == "":
			all = append(all, begun.declared(inner, at, append(outer, t))...)
		default:
			p := begun.plan(f.Type)
			if slices.Contains(strings.Split(options, ","), "string") {
				p = &plan{typ: f.Type, proxy: reflect.StructOf([]reflect.StructField{{Name: "V", Type: f.Type, Tag: `json:",string"`}})}
			}
			all = append(all, field{cmp.Or(name, f.Name), at, name != "", p})
		}
	}
	return all
}

// reserved reports whether r makes encoding/json ignore the name in a tag.
func reserved(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

// find returns the position of the field for key, or -1. Keys tend to come in
// order, so the search starts at next. No name holds what a key would escape.
func (all fields) find(key []byte, next int) int {
	for _, part := range [...][2]int{{next, len(all)}, {0, next}} {
		for i := part[0]; i < part[1]; i++ {
			if all[i].name == string(key) {
				return i
			}
		}
	}
	return slices.IndexFunc(all, func(f field) bool { return strings.EqualFold(f.name, string(key)) })
}

// in returns the field of the struct v, making the embedded pointers on the way.
// The result cannot be set if an unexported one is in the way.
func (f *field) in(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				if !v.CanSet() {
					return v
				}
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}
