package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"
)

// For derives a schema for the JSON that encoding/json reads into a T.
//
// Properties are in the order of the fields, and no others are allowed. A field
// is required unless it is tagged omitempty or omitzero, and a pointer may be
// null. The tags jsonschema, jsonschema_description and jsonschema_extras, and
// the method JSONSchema, are those of github.com/invopop/jsonschema.
//
// To learn what an UnmarshalJSON method reads, For calls it on new variables with a
// few samples. A JSONSchema method spares it that.
//
// A type that encoding/json cannot fill is an error, and so is a tag that would
// have no effect.
func For[T any]() (json.RawMessage, error) { return forType(reflect.TypeFor[T]()) }

func forType(t reflect.Type) (doc json.RawMessage, err error) {
	d := deriver{open: map[reflect.Type]int{}, names: map[reflect.Type]string{}, defs: jsonschema.Definitions{}}
	defer func() {
		if cause := recover(); cause != nil { // how the deriver, like the library, refuses a type
			for _, field := range slices.Backward(d.path) {
				cause = fmt.Sprintf("field %s: %v", field, cause)
			}
			err = fmt.Errorf("schema: no schema for %s: %v", t, cause)
		}
	}()
	d.root = pointee(reflect.PointerTo(t))
	s := d.derive(d.root)
	d.addNulls(0)
	if maps.Copy(d.defs, s.Definitions); len(d.defs) > 0 {
		s.Definitions = d.defs
	}
	if doc, err = json.Marshal(s); string(doc) == "true" {
		doc = json.RawMessage("{}")
	}
	return doc, err
}

// A deriver walks a type as encoding/json does, and leaves only the tags to the
// library. Only recursive types become definitions, since some vendors take no others.
type deriver struct {
	root  reflect.Type
	path  []string                // the fields that are being derived
	open  map[reflect.Type]int    // how many derivations of each type are under way
	names map[reflect.Type]string // of the recursive types
	defs  jsonschema.Definitions

	// These are to allow null, once the tags of the field that holds them are applied.
	nullable []*jsonschema.Schema
}

// slot returns the schema for a field, an element or a map's value of type t.
func (d *deriver) slot(t reflect.Type) *jsonschema.Schema {
	s := d.derive(pointee(t))
	if t.Kind() == reflect.Pointer {
		d.allowNull(s)
	}
	return s
}

func (d *deriver) allowNull(s *jsonschema.Schema) {
	if !slices.Contains(d.nullable, s) {
		d.nullable = append(d.nullable, s)
	}
}

// addNulls rewrites the nullable schemas from that position on.
func (d *deriver) addNulls(from int) {
	for _, s := range d.nullable[from:] {
		value := *s
		*s = jsonschema.Schema{AnyOf: []*jsonschema.Schema{&value, {Type: "null"}}, Description: s.Description}
		value.Description = ""
	}
	d.nullable = d.nullable[:from]
}

// pointee returns the type to which t's pointers lead.
func pointee(t reflect.Type) reflect.Type {
	var pointers []reflect.Type
	for ; t.Kind() == reflect.Pointer; t = t.Elem() {
		if slices.Contains(pointers, t) {
			panic(t.String() + " points only to itself")
		}
		pointers = append(pointers, t)
	}
	// encoding/json looks for methods on the last pointer, or on the address of a named type.
	found := t.Name() != ""
	if pointers != nil {
		found = pointers[len(pointers)-1].Name() == ""
	}
	if !found && (implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t)) {
		panic("encoding/json would not call the method that decodes " + t.String() + "; use a named type, or a plain pointer to it")
	}
	return t
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func (d *deriver) derive(t reflect.Type) *jsonschema.Schema {
	if d.open[t] > 0 && t == d.root {
		return &jsonschema.Schema{Ref: "#"}
	}
	// A type that recurs becomes a definition. An unnamed one, such as []Node, must recur
	// twice, so that Node gets the definition instead if it can.
	if d.names[t] == "" && (d.open[t] > 1 || d.open[t] > 0 && t.Name() != "") {
		d.name(t)
	}
	if d.names[t] == "" {
		d.open[t]++
		s := d.describe(t)
		if d.open[t]--; d.names[t] == "" {
			return s
		}
		if d.open[t] == 0 {
			d.defs[d.names[t]] = s
		}
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + d.names[t]}
}

var notInName = regexp.MustCompile(`\[.*|\W`)

func (d *deriver) name(t reflect.Type) {
	stem := cmp.Or(notInName.ReplaceAllString(t.Name(), ""), "Type")
	name := stem
	for i := 2; d.defs[name] != nil; i++ {
		name = stem + strconv.Itoa(i)
	}
	d.names[t], d.defs[name] = name, new(jsonschema.Schema)
}

func (d *deriver) describe(t reflect.Type) (s *jsonschema.Schema) {
	pointer := reflect.New(t).Interface()
	switch v := pointer.(type) {
	case interface{ JSONSchemaAlias() any }:
		return d.derive(pointee(reflect.TypeOf(v.JSONSchemaAlias())))
	case interface{ JSONSchema() *jsonschema.Schema }:
		return writable(v.JSONSchema())
	case *time.Time:
		s = &jsonschema.Schema{Type: "string", Format: "date-time"}
	case *json.Number:
		s = &jsonschema.Schema{Type: "number"}
	case *big.Int:
		s = &jsonschema.Schema{Type: "integer"}
	case json.Unmarshaler:
		s = d.byMethod(t)
	case encoding.TextUnmarshaler:
		s = &jsonschema.Schema{Type: "string"}
	default:
		s = d.byKind(t)
	}
	if v, ok := pointer.(interface{ JSONSchemaExtend(*jsonschema.Schema) }); ok {
		v.JSONSchemaExtend(s)
	}
	return s
}

// writable copies as much of a type's own schema as tags write to.
func writable(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	c := *s
	c.Items, c.Extras = writable(s.Items), maps.Clone(s.Extras)
	c.Enum, c.Examples, c.OneOf, c.AnyOf = slices.Clip(s.Enum), slices.Clip(s.Examples), slices.Clip(s.OneOf), slices.Clip(s.AnyOf)
	return &c
}

// byKind describes t as if it had no methods.
func (d *deriver) byKind(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: typeName(t)}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct:
		return d.object(t, t)
	case t.Kind() == reflect.Map:
		s.PropertyNames, s.AdditionalProperties = keySchema(t.Key()), d.slot(t.Elem())
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		s.Type, s.ContentEncoding = "string", "base64"
	case t.Kind() == reflect.Slice:
		s.Items = d.slot(t.Elem())
	case t.Kind() == reflect.Array:
		s.Items, s.MinItems, s.MaxItems = d.slot(t.Elem()), new(uint64(t.Len())), new(uint64(t.Len()))
	case zero.CanUint():
		if s.Minimum = "0"; t.Bits() < 64 {
			s.Maximum = number(1<<t.Bits() - 1)
		}
	case zero.CanInt() && t.Bits() < 64:
		s.Minimum, s.Maximum = number(-1<<(t.Bits()-1)), number(1<<(t.Bits()-1)-1)
	case s.Type == "" && (t.Kind() != reflect.Interface || t.NumMethod() > 0):
		panic("encoding/json cannot fill a " + t.String() + `; use another type, or tag the field json:"-"`)
	}
	return s
}

// typeName returns the JSON type for t's kind, or nothing if there is no one such type.
func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	}
	return map[reflect.Kind]string{
		reflect.Bool: "boolean", reflect.String: "string",
		reflect.Slice: "array", reflect.Array: "array", reflect.Map: "object", reflect.Struct: "object",
	}[t.Kind()]
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// keySchema returns the schema for the keys of a map, or nil if any string will do.
func keySchema(t reflect.Type) *jsonschema.Schema {
	if implements[encoding.TextUnmarshaler](t) || t.Kind() == reflect.String {
		return nil
	}
	if typeName(t) != "integer" {
		panic("encoding/json cannot read a key of type " + t.String())
	}
	return &jsonschema.Schema{Pattern: scalarPattern(t)}
}

// scalarPattern returns the pattern for the JSON of a scalar of type t.
func scalarPattern(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "^-?[0-9]+$"
	case zero.CanUint():
		return "^[0-9]+$"
	case t.Kind() == reflect.Bool:
		return "^(true|false)$"
	case zero.CanFloat(), t == reflect.TypeFor[json.Number]():
		return `^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`
	}
	return `^".*"$`
}
