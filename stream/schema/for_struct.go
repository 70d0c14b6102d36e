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
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/streamproxy/streamproxy/internal/jsonfield"
	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A property is a field with its schema.
type property struct {
	jsonfield.Field
	schema *jsonschema.Schema
}

// object describes the struct t. If an UnmarshalJSON method of owner decodes into t,
// the tags of owner's fields count for t's of the same name.
func (d *deriver) object(t, owner reflect.Type) *jsonschema.Schema {
	var properties []property
	var flat []reflect.StructField
	nullable, owned := len(d.nullable), jsonfield.Of(owner)
	for _, f := range jsonfield.Of(t) {
		options := ""
		own := f
		if i := slices.IndexFunc(owned, sameKey(f)); t != owner && i >= 0 {
			own = owned[i]
		}
		if f.Tag += " " + own.Tag; f.Optional() || own.Optional() {
			options = ",omitempty"
		}
		if keywordsOf(f)[0] == "-" {
			continue
		}
		d.path = append(d.path, f.Name)
		properties = append(properties, property{f, d.field(f, t == owner)})
		d.path = d.path[:len(d.path)-1]

		position := strconv.Itoa(len(flat))
		tag := fmt.Sprintf("json:%q jsonschema:%q %s", position+options, strings.Join(keywordsOf(f), ","), f.Tag)
		flat = append(flat, reflect.StructField{Name: "F" + position, Type: reflect.ArrayOf(len(flat), reflect.TypeFor[bool]()), Tag: reflect.StructTag(tag)})
	}
	s := applyTags(reflect.StructOf(flat), properties)
	for _, p := range properties {
		d.path = append(d.path, p.Name)
		p.checkTags()
		d.path = d.path[:len(d.path)-1]
	}
	d.addNulls(nullable)
	return s
}

func sameKey(f jsonfield.Field) func(jsonfield.Field) bool {
	return func(other jsonfield.Field) bool { return strings.EqualFold(f.Key, other.Key) }
}

// cutPattern finds a tag that the library would silently split inside a {2,3}.
var cutPattern = regexp.MustCompile(`pattern=[^,]*\{\d+,`)

// field returns a field's schema, ready for its tags. Unless its struct is plain, a
// method may have made the struct's embedded pointers.
func (d *deriver) field(f jsonfield.Field, plain bool) *jsonschema.Schema {
	if f.Unreachable && plain {
		panic("encoding/json cannot make the embedded pointer to an unexported struct that leads to it")
	}
	if cutPattern.MatchString(f.Tag.Get("jsonschema")) {
		panic(`a comma ends its pattern; write it as \\,`)
	}
	s := d.slot(f.Type)
	if t := pointee(f.Type); f.Quoted() {
		*s = jsonschema.Schema{Type: "string", Description: s.Description}
		switch {
		case implements[json.Unmarshaler](t): // which gets what is inside the quotes
		case implements[encoding.TextUnmarshaler](t):
			s.Pattern = scalarPattern(reflect.TypeFor[string]())
		default:
			s.Pattern = scalarPattern(t)
		}
	}
	keywords := keywordsOf(f)
	// The library adds to an enum, and skips the keywords of a value that has no type.
	value := cmp.Or(s.Items, s)
	if len(keywords.values("enum")) > 0 {
		value.Enum = nil
	}
	if reflect.DeepEqual(value, new(jsonschema.Schema)) {
		value.Type = keywords.impliedType(value == s)
	}
	if s.Items == nil && (s.Type == "array" || slices.Contains(keywords, "type=array")) {
		s.Items = new(jsonschema.Schema)
	}
	return s
}

// applyTags has the library apply the tags of properties, which it can read only from a
// struct. Flat is such a struct, with a stand-in for each property. The library's callbacks
// see only a field's type or its name, so field i has the type [i]bool and the name "i".
func applyTags(flat reflect.Type, properties []property) *jsonschema.Schema {
	var descriptions []string
	for _, p := range properties {
		descriptions = append(descriptions, p.schema.Description)
	}
	r := jsonschema.Reflector{
		Anonymous: true, DoNotReference: true,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t == flat {
				return nil
			}
			return properties[t.Len()].schema
		},
		KeyNamer: func(position string) string { return properties[ordered.Index(position)].Key },
	}
	s := r.ReflectFromType(flat)
	s.Version = ""
	for i, p := range properties {
		p.schema.Description = cmp.Or(p.schema.Description, descriptions[i])
	}
	return s
}

// checkTags refuses a constraint that the library has skipped, since a value that
// breaks it would pass for valid.
func (p property) checkTags() {
	keywords := keywordsOf(p.Field)
	for _, entry := range keywords {
		name := constraint.FindStringSubmatch(entry)
		if name == nil || harmless.MatchString(name[1]) {
			continue
		}
		text, _ := json.Marshal(p.schema) // For reports the error
		s, _ := ordered.Parse(text)
		got := cmp.Or(s.Get(name[1]), s.At("items", name[1]))
		if got == nil || name[1] == "enum" && len(got.Items) < len(keywords.values("enum")) {
			panic(fmt.Sprintf("the tag %q is not known, or does not apply to a %s", entry, p.Type))
		}
	}
}

var (
	constraint         = regexp.MustCompile(`^([a-zA-Z_]+)=`)
	harmless           = regexp.MustCompile(`^(title|description|default|examples?|readOnly|writeOnly|deprecated|required|anchor|(any|one)of_\w+)$`)
	tagEntry           = regexp.MustCompile(`(\\,|[^,])*`)
	spaceBeforeKeyword = regexp.MustCompile(`,\s+((enum|format|pattern|multipleOf|uniqueItems|(exclusiveM|m)(in|ax)(imum|Length|Items))=)`)
)

// tagKeywords are the entries of a jsonschema tag, such as "minimum=1". There is at least one.
type tagKeywords []string

func keywordsOf(f jsonfield.Field) tagKeywords {
	return tagEntry.FindAllString(spaceBeforeKeyword.ReplaceAllString(f.Tag.Get("jsonschema"), ",$1"), -1)
}

// values returns what the entries give for any of names.
func (k tagKeywords) values(names ...string) (values []string) {
	for _, entry := range k {
		if name, value, ok := strings.Cut(entry, "="); ok && slices.Contains(names, name) {
			values = append(values, value)
		}
	}
	return values
}

// impliedType returns the type of which the keywords speak, if any: that of the field
// if whole is set, and otherwise that of its elements.
func (k tagKeywords) impliedType(whole bool) string {
	notNumber := func(value string) bool {
		v, _ := ordered.Parse([]byte(value))
		return !v.Is(ordered.Number)
	}
	switch {
	case whole && k.values("minItems", "maxItems", "uniqueItems") != nil:
		return "array"
	case k.values("pattern", "format", "minLength", "maxLength") != nil, slices.ContainsFunc(k.values("enum"), notNumber):
		return "string"
	case k.values("enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf") != nil:
		return "number"
	}
	return ""
}
