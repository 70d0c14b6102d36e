package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/streamproxy/streamproxy/internal/jsonfield"
)

// For derives a schema for the JSON that encoding/json reads into a T.
//
// Properties are in the order of the fields, and no others are allowed. A field
// is required unless it is tagged omitempty or omitzero, and a pointer may be
// null. The tags jsonschema, jsonschema_description and jsonschema_extras, and
// the method JSONSchema, are those of github.com/invopop/jsonschema.
func For[T any]() (doc json.RawMessage, err error) {
	d := deriver{root: pointee(reflect.TypeFor[T]()), open: map[reflect.Type]bool{}, names: map[reflect.Type]string{}, defs: jsonschema.Definitions{}}
	defer func() {
		if p := recover(); p != nil { // the library's way to refuse a channel or a function
			err = fmt.Errorf("schema: no schema for %s: %v", d.root, p)
		}
	}()
	s := d.reflect(d.root, nil)
	if len(d.defs) > 0 {
		s.Definitions = d.defs
	}
	if doc, err = json.Marshal(s); string(doc) == "true" {
		doc = json.RawMessage("{}")
	}
	return doc, err
}

// A deriver corrects the library where it differs from encoding/json. Only
// recursive types become definitions, since some vendors take no others.
type deriver struct {
	root  reflect.Type
	open  map[reflect.Type]bool   // being derived
	names map[reflect.Type]string // of the recursive types
	defs  jsonschema.Definitions
}

// reflect has the library derive t, and consult d for every type but plain.
func (d *deriver) reflect(t, plain reflect.Type) *jsonschema.Schema {
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		if t == plain {
			plain = nil
			return nil
		}
		return d.derive(t)
	}}
	s := r.ReflectFromType(t)
	s.Version, s.Definitions = "", nil
	return s
}

func (d *deriver) derive(t reflect.Type) *jsonschema.Schema {
	if d.open[t] && t == d.root {
		return &jsonschema.Schema{Ref: "#"}
	}
	if d.open[t] && t.Name() != "" && d.names[t] == "" {
		d.name(t)
	}
	if d.names[t] == "" {
		d.open[t] = true
		s := d.describe(t)
		delete(d.open, t)
		if d.names[t] == "" {
			return s
		}
		d.defs[d.names[t]] = s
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

func (d *deriver) describe(t reflect.Type) *jsonschema.Schema {
	pointer := reflect.New(t).Interface()
	switch v := pointer.(type) {
	case interface{ JSONSchema() *jsonschema.Schema }:
		return new(*v.JSONSchema()) // tags write to it
	case *time.Time:
		return d.reflect(t, t)
	case *json.Number:
		return &jsonschema.Schema{Type: "number"}
	case json.Unmarshaler:
		return new(jsonschema.Schema)
	case encoding.TextUnmarshaler:
		return &jsonschema.Schema{Type: "string"}
	}
	if t.Kind() == reflect.Struct {
		s := d.object(t)
		if v, ok := pointer.(interface{ JSONSchemaExtend(*jsonschema.Schema) }); ok {
			v.JSONSchemaExtend(s)
		}
		return s
	}
	if t.Kind() == reflect.Map {
		return &jsonschema.Schema{Type: "object", PropertyNames: keys(t.Key()), AdditionalProperties: orNull(t.Elem(), d.derive(pointee(t.Elem())))}
	}
	s := d.reflect(t, t)
	switch zero := reflect.Zero(t); {
	case s.Items != nil:
		s.Items = orNull(t.Elem(), s.Items)
	case zero.CanUint():
		s.Minimum = cmp.Or(s.Minimum, "0")
		if t.Bits() < 64 {
			s.Maximum = cmp.Or(s.Maximum, number(1<<t.Bits()-1))
		}
	case zero.CanInt() && t.Bits() < 64:
		s.Minimum, s.Maximum = cmp.Or(s.Minimum, number(-1<<(t.Bits()-1))), cmp.Or(s.Maximum, number(1<<(t.Bits()-1)-1))
	}
	return s
}

func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// keys returns the schema for the keys of a map, or nil if any string will do.
func keys(t reflect.Type) *jsonschema.Schema {
	if _, text := reflect.New(t).Interface().(encoding.TextUnmarshaler); text || t.Kind() == reflect.String {
		return nil
	}
	if digits(t) == "" {
		panic("unsupported key type " + t.String())
	}
	return &jsonschema.Schema{Pattern: digits(t)}
}

// digits returns the pattern for an integer type as text, and nothing for other types.
func digits(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return "^-?[0-9]+$"
	case zero.CanUint():
		return "^[0-9]+$"
	}
	return ""
}

// cutPattern finds a tag that the library would silently split inside a {2,3}.
var cutPattern = regexp.MustCompile(`pattern=[^,]*\{\d+,`)

// object derives a struct from a flat one with the fields that encoding/json sees.
func (d *deriver) object(t reflect.Type) *jsonschema.Schema {
	fields := jsonfield.Of(t)
	flat := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		if cutPattern.MatchString(f.Tag.Get("jsonschema")) {
			panic("a comma ends the pattern of field " + f.Name + `; write it as \\,`)
		}
		tag := fmt.Sprintf("json:%q %s", "F"+strconv.Itoa(i)+","+f.Options, f.Tag)
		flat[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type, Tag: reflect.StructTag(tag)}
	}
	s := d.reflect(reflect.StructOf(flat), reflect.StructOf(flat))
	properties, required := s.Properties, s.Required
	s.Properties, s.Required = jsonschema.NewProperties(), nil
	for i, f := range fields {
		if property, ok := properties.Get(flat[i].Name); ok {
			if property.Type == "string" && f.Quoted() {
				quoted(property, pointee(f.Type))
			}
			s.Properties.Set(f.Key, orNull(f.Type, property))
		}
		if slices.Contains(required, flat[i].Name) {
			s.Required = append(s.Required, f.Key)
		}
	}
	return s
}

// quoted corrects s for a number that the option "string" puts in quotes.
func quoted(s *jsonschema.Schema, t reflect.Type) {
	s.Minimum, s.Maximum, s.Pattern = "", "", cmp.Or(s.Pattern, digits(t))
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// orNull lets s be null if t is a pointer.
func orNull(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	if t.Kind() != reflect.Pointer {
		return s
	}
	either := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}, Description: s.Description}
	s.Description = ""
	return either
}
