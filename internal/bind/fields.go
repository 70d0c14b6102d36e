package bind

import (
	"reflect"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/jsonfield"
)

// A field is a struct field that JSON can name, perhaps through embedded structs.
type field struct {
	name  string
	index []int
	plan  *plan
}

// fields are in the order of their declaration.
type fields []field

func (begun planner) fields(t reflect.Type) (all fields) {
	for _, f := range jsonfield.Of(t) {
		p := begun.plan(f.Type)
		if f.Quoted() {
			p = &plan{typ: f.Type, proxy: reflect.StructOf([]reflect.StructField{{Name: "V", Type: f.Type, Tag: `json:",string"`}})}
		}
		all = append(all, field{f.Key, f.Index, p})
	}
	return all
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
