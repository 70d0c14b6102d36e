package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/streamproxy/streamproxy/internal/jsonfield"
	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A type's kind does not tell what its UnmarshalJSON reads: an int may read "red", and
// a struct its own fields, another's, or a date. So the method is tried on samples.

// samples has a value of each JSON type.
var samples = map[string]string{"boolean": `true`, "integer": `1`, "number": `1.5`, "string": `"a"`, "array": `[]`, "object": `{}`}

// byMethod describes what t's UnmarshalJSON reads. If that cannot be told, any value
// will do, and the method is the judge.
func (d *deriver) byMethod(t reflect.Type) (s *jsonschema.Schema) {
	var accepted []string
	_, notTime := decodeNew(t, `"2006-01-02T15:04:05Z"`)
	panics := errors.Is(notTime, errPanic)
	for name, sample := range samples {
		_, err := decodeNew(t, sample)
		if panics = panics && errors.Is(err, errPanic); err == nil {
			accepted = append(accepted, name)
		}
	}
	switch read := delegate(t); {
	case panics:
		panic("the UnmarshalJSON method of a new " + t.String() + " panics")
	case t.Kind() == reflect.Struct && (read == nil || read.Kind() == reflect.Map) && slices.ContainsFunc(jsonfield.Of(t), storedIn(t)):
		return d.fieldsRead(t, t)
	case t.Kind() == reflect.Struct && read != nil && read.Kind() == reflect.Struct && slices.ContainsFunc(jsonfield.Of(t), hasKeyIn(read)):
		return d.fieldsRead(t, read)
	case read != nil:
		s = d.delegated(t, read)
	case t.Kind() != reflect.Struct && stores(t, t, func(sample string) string { return sample }, nil):
		return d.byKind(t)
	case accepted == nil && notTime == nil:
		s = &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t.Kind() == reflect.String && (accepted == nil || slices.Contains(accepted, "string")): // it knows only some words
		return d.byKind(t)
	default:
		return new(jsonschema.Schema)
	}
	if t != d.root && keepsNull(t) {
		d.allowNull(s)
	}
	return s
}

var errPanic = errors.New("panic")

// decodeNew decodes text into a new t.
func decodeNew(t reflect.Type, text string) (v reflect.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	v = reflect.New(t).Elem()
	return v, json.Unmarshal([]byte(text), v.Addr().Interface())
}

// delegate returns the type that t's method passes to json.Unmarshal, or nil. A sample of
// the wrong JSON type makes the method's error name that type. It counts only if the method
// and that type refuse the same samples.
func delegate(t reflect.Type) (read reflect.Type) {
	refuser := func(t reflect.Type, sample string) reflect.Type {
		_, err := decodeNew(t, sample)
		if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && misfit.Field == "" {
			return misfit.Type
		}
		return nil
	}
	if read = refuser(t, samples["boolean"]); read == nil {
		read = refuser(t, samples["array"])
	}
	if read == nil || implements[json.Unmarshaler](pointee(read)) {
		return nil
	}
	for _, sample := range samples {
		if refuser(t, sample) != refuser(read, sample) {
			return nil
		}
	}
	return pointee(read)
}

// delegated describes t, whose method decodes into a read. Unless t just wraps a struct, as
// an Optional[T] does, it may look at more members than that has, so they are allowed.
func (d *deriver) delegated(t, read reflect.Type) *jsonschema.Schema {
	wraps := func(f reflect.StructField) bool {
		return f.Type.ConvertibleTo(read) || f.Type.ConvertibleTo(reflect.PointerTo(read))
	}
	s := d.derive(read)
	if t.Kind() == reflect.Struct && read.Kind() == reflect.Struct && !slices.ContainsFunc(reflect.VisibleFields(t), wraps) {
		s.AdditionalProperties = nil
	}
	return s
}

// keepsNull reports whether t's method takes null, and t has a way to tell it from a value.
func keepsNull(t reflect.Type) bool {
	v, err := decodeNew(t, "null")
	if err != nil {
		return false
	}
	if t.Kind() == reflect.Struct {
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
			return f.Type.Kind() == reflect.Bool || f.Type.Kind() == reflect.Pointer && f.PkgPath != "time"
		})
	}
	text, _ := json.Marshal(v.Addr().Interface())
	return implements[json.Marshaler](t) && string(text) == "null"
}

// fieldsRead describes the struct t, whose method reads the fields of read. If those
// leave any of t's empty, it may fill that from other members, so they are allowed.
func (d *deriver) fieldsRead(t, read reflect.Type) *jsonschema.Schema {
	s := d.object(read, t)
	fields := jsonfield.Of(t)
	for f := range t.Fields() {
		filled := func(field jsonfield.Field) bool { return field.Index[0] == f.Index[0] && hasKeyIn(read)(field) }
		if !slices.ContainsFunc(fields, filled) {
			s.AdditionalProperties = nil
		}
		for _, other := range fields {
			if f.Anonymous && implements[json.Unmarshaler](pointee(f.Type)) && other.Index[0] != f.Index[0] && ignores(t, other) {
				panic("it has the UnmarshalJSON method of the embedded " + f.Name + ", which would lose the field " + other.Name)
			}
		}
	}
	return s
}

// ignores reports whether t's method gives the same result whatever a field's member holds.
func ignores(t reflect.Type, f jsonfield.Field) bool {
	without, want := decodeNew(t, "{}")
	for _, sample := range samples {
		if with, err := decodeNew(t, objectOf(f.Key, sample)); fmt.Sprint(err) != fmt.Sprint(want) || !reflect.DeepEqual(with.Interface(), without.Interface()) {
			return false
		}
	}
	return true
}

func objectOf(key, value string) string {
	return string(ordered.NewObject(key, ordered.Trusted([]byte(value))).JSON())
}

func hasKeyIn(t reflect.Type) func(jsonfield.Field) bool {
	fields := jsonfield.Of(t)
	return func(f jsonfield.Field) bool { return slices.ContainsFunc(fields, sameKey(f)) }
}

// storedIn returns whether t's method puts a member in the field of that name. A
// boolean shows nothing, since it may only record that there was a value.
func storedIn(t reflect.Type) func(jsonfield.Field) bool {
	return func(f jsonfield.Field) bool {
		member := func(sample string) string { return objectOf(f.Key, sample) }
		return f.IsExported() && f.Type.Kind() != reflect.Bool && stores(t, f.Type, member, f.Index)
	}
}

// stores reports whether t's method, given a sample for the kind of part in the text
// that wrap makes, leaves just that sample in the part at index.
func stores(t, part reflect.Type, wrap func(sample string) string, index []int) bool {
	sample := samples[typeName(part)]
	if sample == "" {
		return false
	}
	v, _ := decodeNew(t, wrap(sample)) // it may miss other members
	if index != nil {
		v, _ = v.FieldByIndexErr(index)
	}
	switch {
	case !v.IsValid() || v.IsZero() || v.Kind() == reflect.Struct || v.Kind() == reflect.Array:
		return false
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		return v.Len() == 0
	case v.Kind() == reflect.String:
		return v.String() == "a" || v.String() == "A"
	}
	return v.Kind() == reflect.Bool || v.Equal(reflect.ValueOf(1).Convert(part)) || v.CanFloat() && v.Float() == 1.5
}
