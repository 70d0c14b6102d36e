package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A schemaMaker makes schemas and values from so few names and scalars that they often meet.
type schemaMaker struct{ *rand.Rand }

var (
	schemaNames    = []string{"a", "b", "ab", "kind"}
	schemaMisnames = []string{"A", "a_b", "Kind", "data", "items"} // as a model might write them
	schemaScalars  = []string{`null`, `true`, `0`, `1`, `1.0`, `2.5`, `-3`, `""`, `"a"`, `"A"`, `"b"`, `"1"`, `"true"`, `"é\n"`, `"2024-01-02"`, `"[1]"`, `"{\"a\":\"1\"}"`}
)

func (m schemaMaker) pick(from ...string) string { return from[m.IntN(len(from))] }

func (m schemaMaker) list(most int, item func() string) string {
	items := make([]string, 1+m.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ",")
}

func (m schemaMaker) members(value func() string) string {
	var members []string
	for _, i := range m.Perm(len(schemaNames))[:m.IntN(len(schemaNames))] {
		members = append(members, fmt.Sprintf("%q:%s", schemaNames[i], value()))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (m schemaMaker) value(depth int) string {
	child := func() string { return m.value(depth - 1) }
	switch n := m.IntN(3 + depth*3); {
	case n < 3:
		return m.pick(schemaScalars...)
	case n%3 == 0:
		return "[" + m.list(3, child) + "]"
	}
	object := m.members(child)
	if m.IntN(3) == 0 {
		return strings.Replace(object, fmt.Sprintf("{%q:", m.pick(schemaNames...)), fmt.Sprintf("{%q:", m.pick(schemaMisnames...)), 1)
	}
	return object
}

// schema returns a subschema. References appear only beneath a member or an
// element, so that none goes round in a circle.
func (m schemaMaker) schema(depth int, beneath bool) string {
	if beneath && m.IntN(5) == 0 {
		return m.pick(`{"$ref":"#"}`, `{"$ref":"#"}`, `true`, `false`)
	}
	return "{" + m.list(2, func() string { return m.keyword(depth, beneath) }) + "}"
}

func (m schemaMaker) keyword(depth int, beneath bool) string {
	child := func() string { return m.schema(depth-1, true) }
	same := func() string { return m.schema(depth-1, beneath) }
	branch := func() string {
		return fmt.Sprintf(`{"required":[%q],"properties":{%q:%s%s}}`, m.pick(schemaNames...), m.pick("a", "b"), child(),
			m.pick("", `,"kind":{"const":"a"}`, `,"kind":{"const":"b"}`, `,"kind":{"enum":["a",1]}`))
	}
	if depth <= 0 || m.IntN(4) == 0 {
		return m.pick(`"type":"string"`, `"type":"integer"`, `"type":["number","null"]`, `"type":"boolean"`, `"type":"array"`, `"type":"object"`,
			`"const":`+m.value(1), `"enum":[`+m.list(12, func() string { return m.value(0) })+`]`, `"minimum":1`, `"exclusiveMaximum":1`,
			`"format":"date"`, `"pattern":"^[a2]"`, `"x-stream":"whole"`, `"additionalProperties":false`, `"propertyNames":{"pattern":"^[ak]"}`,
			`"required":["a"]`, `"minLength":2`, `"maxItems":1`, `"minItems":2`, `"uniqueItems":true`, `"unevaluatedProperties":false`,
			`"maxLength":1`, `"multipleOf":2`, `"minProperties":2`, `"dependentRequired":{"a":["b"]}`, `"propertyNames":{"maxLength":1}`)
	}
	switch m.IntN(11) {
	case 0, 1:
		return `"properties":` + m.members(child)
	case 2:
		return fmt.Sprintf(`%q:%s`, m.pick("items", "additionalProperties"), child())
	case 3:
		return fmt.Sprintf(`%q:%s`, m.pick("items", "additionalProperties", "contains", "unevaluatedItems", "unevaluatedProperties"), child())
	case 4:
		return `"prefixItems":[` + m.list(2, child) + `]`
	case 5:
		return fmt.Sprintf(`"patternProperties":{"^a":%s,"b$":%s}`, child(), child())
	case 6:
		return m.pick(`"not":`+same(), `"if":`+same()+`,"then":`+same()+`,"else":`+same())
	case 7, 8:
		return fmt.Sprintf(`%q:[%s]`, m.pick("anyOf", "oneOf"), m.list(3, branch))
	}
	return fmt.Sprintf(`%q:[%s]`, m.pick("allOf", "anyOf", "oneOf"), m.list(3, same))
}

// schemaCases runs check on a random schema and several values for it.
func schemaCases(f *testing.F, check func(t *testing.T, doc []byte, s *schema.Schema, values [][]byte)) {
	for seed := range uint64(200) {
		f.Add(seed)
	}
	f.Add(uint64(1196)) // only a list of values tells its branches apart
	f.Add(uint64(6333)) // leaving out a null member lets another branch fit
	f.Add(uint64(1184)) // its patterns select more combinations than there is room for
	f.Fuzz(func(t *testing.T, seed uint64) {
		m := schemaMaker{rand.New(rand.NewPCG(seed, 0))}
		doc := ordered.Trusted([]byte(m.schema(3, false))).JSON()
		t.Logf("schema %s", doc)
		s, err := schema.Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		values := make([][]byte, 20)
		for i := range values {
			values[i] = []byte(m.value(i % 4))
		}
		check(t, doc, s, values)
	})
}

// schemaOracle returns the verdict of the validation library, left to itself.
func schemaOracle(t *testing.T, doc []byte) func(value []byte) bool {
	read := func(text []byte) any {
		v, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return v
	}
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	if err := c.AddResource("mem://oracle/", read(doc)); err != nil {
		t.Fatal(err)
	}
	s := c.MustCompile("mem://oracle/")
	return func(value []byte) bool { return s.Validate(read(value)) == nil }
}

// schemaOfPartials strips s down to what every partial must satisfy.
func schemaOfPartials(s *ordered.Value) *ordered.Value {
	for _, keyword := range []string{"required", "minLength", "minItems", "maxItems", "uniqueItems", "contains", "not", "if", "unevaluatedItems", "unevaluatedProperties",
		"maxLength", "multipleOf", "minProperties", "dependentRequired"} {
		s.Delete(keyword)
	}
	if branches := s.Get("oneOf"); branches != nil {
		all := ordered.Trusted([]byte(`[{"anyOf":` + string(branches.JSON()) + `}]`))
		if others := s.Get("allOf"); others != nil {
			all.Items = append(all.Items, others.Items...)
		}
		s.Delete("oneOf")
		s.Set("allOf", all)
	}
	for _, child := range s.Items {
		schemaOfPartials(child)
	}
	return s
}

// FuzzSchemaValidate checks verdicts against the library's, and that problems
// are repeatable and point into the value.
func FuzzSchemaValidate(f *testing.F) {
	schemaCases(f, func(t *testing.T, doc []byte, s *schema.Schema, values [][]byte) {
		valid := schemaOracle(t, doc)
		for _, value := range values {
			problems, err := s.Validate(value)
			if again, _ := s.Validate(value); err != nil || valid(value) != (problems == nil) || !slices.Equal(problems, again) {
				t.Fatalf("%s: problems %v, then %v, error %v", value, problems, again, err)
			}
			for _, p := range problems {
				if missing := ordered.Trusted(value).At(ordered.Split(p.Path)...) == nil; missing != (p.Keyword == "required" || p.Keyword == "dependentRequired") || p.Keyword == "" {
					t.Fatalf("%s: problem %#v", value, p)
				}
			}
		}
	})
}

// FuzzSchemaFilter checks that partials are typed and only grow, that the cuts do
// not matter, and that a value which ends valid is shown in full with no violation.
func FuzzSchemaFilter(f *testing.F) {
	schemaCases(f, func(t *testing.T, doc []byte, s *schema.Schema, values [][]byte) {
		valid, typed := schemaOracle(t, doc), schemaOracle(t, schemaOfPartials(ordered.Trusted(doc)).JSON())
		for _, value := range values {
			coerced, fixes := s.Coerce(value)
			if valid(value) && fixes != nil {
				t.Fatalf("%s was valid, but coerced to %s", value, coerced)
			}
			for coerce, final := range map[bool][]byte{false: value, true: coerced} {
				filter, once := s.NewFilter(coerce), s.NewFilter(coerce)
				shown := schemaStream(t, filter, value, typed)
				if all, _ := once.Update(value, 0); !bytes.Equal(all, shown) || fmt.Sprint(once.Violation()) != fmt.Sprint(filter.Violation()) {
					t.Fatalf("%s: at once %s (%v), bytewise %s (%v)", value, all, once.Violation(), shown, filter.Violation())
				}
				if valid(final) && filter.Violation() != nil || filter.Violation() == nil && !bytes.Equal(shown, final) {
					t.Fatalf("%s: coerce %v showed %s for %s, with violation %v", value, coerce, shown, final, filter.Violation())
				}
			}
		}
	})
}

func schemaStream(t *testing.T, filter *schema.Filter, value []byte, typed func([]byte) bool) (shown []byte) {
	p := partialjson.Parser{Strict: true}
	for _, c := range append(slices.Clip(value), ' ') {
		if _, err := p.Write([]byte{c}); err != nil {
			t.Fatal(err)
		}
		resets := filter.Resets()
		next, kept := filter.Update(p.Stable())
		if filter.Resets() > resets && resets < 2 {
			shown = nil
		}
		if kept != len(shown) || !bytes.HasPrefix(next, shown) {
			t.Fatalf("%s: %s became %s, keeping %d", value, shown, next, kept)
		}
		if len(next) > len(shown) {
			var w tape.Walker
			w.Skip(next)
			if partial := slices.Concat(next, w.Closers()); !typed(partial) {
				t.Fatalf("%s: the partial %s is not typed", value, partial)
			}
		}
		shown = slices.Clone(next)
	}
	return shown
}

// FuzzSchemaText takes any text for the schema and the value. The only errors
// allowed of a schema that compiles are for broken JSON and too much work.
func FuzzSchemaText(f *testing.F) {
	m := schemaMaker{rand.New(rand.NewPCG(1, 1))}
	for range 20 {
		f.Add(m.schema(2, false), m.value(2))
	}
	f.Add(`{"$dynamicAnchor":"n","items":{"$id":"i","$dynamicAnchor":"n","$dynamicRef":"#n","nullable":true}}`, `[[1e999999],null]`)
	f.Add(`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"pattern":"^(?!a)[\\S\\u00e9].$"}],"dependencies":{"a":["b"]}}`, `["\ud800"]`)
	f.Fuzz(func(t *testing.T, doc, value string) {
		s, err := schema.Compile([]byte(doc))
		if err != nil {
			if strings.Contains(err.Error(), "internal error") {
				t.Fatal(err)
			}
			return
		}
		coerced, _ := s.Coerce([]byte(value))
		if _, err := s.Validate(coerced); json.Valid([]byte(value)) && err != nil && !errors.Is(err, schema.ErrTooComplex) {
			t.Fatal(err)
		}
	})
}
