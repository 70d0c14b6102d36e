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
	Key string // its name in JSON

	// Unreachable is set if an embedded pointer to an unexported struct is on the
	// way. encoding/json cannot make that pointer, and so cannot fill the field.
	Unreachable bool

	options []string // what follows the name in its tag
	tagged  bool
}

// Optional reports whether the field has the option "omitempty" or "omitzero".
func (f Field) Optional() bool {
	return slices.Contains(f.options, "omitempty") || slices.Contains(f.options, "omitzero")
}

// Quoted reports whether the field has the option "string", and a type to which that applies.
func (f Field) Quoted() bool {
	t := indirect(f.Type)
	zero := reflect.Zero(t)
	return slices.Contains(f.options, "string") &&
		(zero.CanInt() || zero.CanUint() || zero.CanFloat() || t.Kind() == reflect.Bool || t.Kind() == reflect.String)
}

// Of returns t's fields in the order of their declaration, by the rules that
// json.Marshal documents: of the fields with one name, the least nested wins, or
// the only tagged one of those, or else none.
func Of(t reflect.Type) []Field {
	var all []Field
	seen := map[reflect.Type]bool{}
	for level := []Field{{StructField: reflect.StructField{Type: t}}}; level != nil; {
		var next []Field
		for i, outer := range level {
			inner := indirect(outer.Type)
			twin := slices.ContainsFunc(level[:i], func(f Field) bool { return indirect(f.Type) == inner })
			fields, embedded := declared(outer)
			// A struct that is embedded twice on one level rivals its own fields, but as in
			// encoding/json, not those of the structs that it embeds.
			if !seen[inner] {
				all, next = append(all, fields...), append(next, embedded...)
			} else if twin {
				all = append(all, fields...)
			}
			seen[inner] = true
		}
		level = next
	}
	slices.SortFunc(all, func(a, b Field) int { return slices.Compare(a.Index, b.Index) })
	return slices.DeleteFunc(slices.Clone(all), func(f Field) bool { return slices.ContainsFunc(all, f.yieldsTo) })
}

func (f Field) yieldsTo(rival Field) bool {
	if rival.Key != f.Key || slices.Equal(rival.Index, f.Index) {
		return false
	}
	return len(rival.Index) < len(f.Index) || len(rival.Index) == len(f.Index) && (rival.tagged || !f.tagged)
}

// declared lists the struct outer's own fields, and the structs whose fields it promotes.
func declared(outer Field) (fields, embedded []Field) {
	for f := range indirect(outer.Type).Fields() {
		tag := strings.Split(f.Tag.Get("json"), ",")
		name := tag[0]
		if strings.ContainsFunc(name, reserved) {
			name = ""
		}
		f.Index = slices.Concat(outer.Index, f.Index)
		unreachable := outer.Unreachable || !f.IsExported() && f.Type.Kind() == reflect.Pointer
		field := Field{f, cmp.Or(name, f.Name), unreachable, tag[1:], name != ""}
		switch embeds := f.Anonymous && indirect(f.Type).Kind() == reflect.Struct; {
		case f.Tag.Get("json") == "-" || !f.IsExported() && !embeds:
		case embeds && name == "":
			embedded = append(embedded, field)
		default:
			fields = append(fields, field)
		}
	}
	return fields, embedded
}

// indirect follows the one pointer through which encoding/json looks at a field's type.
func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		return t.Elem()
	}
	return t
}

// reserved reports whether r makes encoding/json ignore the name in a tag.
func reserved(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}
