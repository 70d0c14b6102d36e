package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
)

// components returns a recursive union, whose kinds are told apart by a tag or
// only by the members that they require.
func components(kinds int, keyword string, tagged bool) string {
	return `{"` + keyword + `":[` + repeat(kinds, func(i int) string {
		tag, required := `{"type":"string"}`, fmt.Sprintf("p%d", i)
		if tagged {
			tag, required = fmt.Sprintf(`{"const":"k%d"}`, i), "kind"
		}
		return fmt.Sprintf(`{"type":"object","required":[%q],"additionalProperties":false,"properties":{`+
			`"children":{"type":"array","items":{"$ref":"#"}},"p%d":{"type":"integer"},"kind":%s}}`, required, i, tag)
	}) + `]}`
}

// tree returns nested components whose tags come last. The innermost has the value leaf.
func tree(depth int, leaf string) string {
	value := `{"p11":` + leaf + `,"kind":"k11"}`
	for i := range depth {
		value = fmt.Sprintf(`{"children":[%s],"p%d":1,"kind":"k%[2]d"}`, value, i%12)
	}
	return value
}

func validate(t *testing.T, schema, value string) string {
	t.Helper()
	problems, err := mustCompile(t, schema).Validate([]byte(value))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.Keyword+" "+p.String())
	}
	return strings.Join(lines, "\n")
}

func TestProblems(t *testing.T) {
	const result = `{"anyOf":[{"required":["error"],"properties":{"error":{"type":"string"}}},
		{"required":["a","b","c"],"properties":{"a":{"type":"number"},"b":{"type":"number"},"c":{}}}]}`
	for _, c := range []struct{ name, schema, value, want string }{
		{"members", `{"required":["b/","a"],"properties":{"a":{"type":"null"}},"additionalProperties":false}`, `{"z":1,"a":2}`,
			"type /a: must be null, not number\nrequired /b~1: is required\nadditionalProperties /z: is not an allowed property"},
		{"indexes in order", `{"items":{"multipleOf":0.01}}`, `[1,1,0.001,1,1,1,1,1,1,1,0.001]`, "multipleOf /2: must be a multiple of 0.01\nmultipleOf /10: must be a multiple of 0.01"},
		{"said once", `{"allOf":[{"type":"null"},{"type":"null"}]}`, `1`, "type must be null, not number"},
		{"format", `{"$schema":"https://json-schema.org/draft/2020-12/schema","format":"date"}`, `"May 1"`, "format must be a valid date, written YYYY-MM-DD"},
		{"unknown format", `{"format":"colour"}`, `"x"`, ""},
		{"unique", `{"uniqueItems":true}`, `[{"a":1,"b":[]},2,{"b":[],"a":1.0}]`, "uniqueItems must have unique items, but 0 and 2 are equal"},
		{"long enum", `{"enum":[1,2,3,4,5,6,7,8,9]}`, `10`, "enum must be one of 1, 2, 3, 4, 5, 6, 7, 8, 9"},
		{"long enum by value", `{"enum":[1,2,3,4,5,6,7,8,90]}`, `9e1`, ""},
		{"unevaluated items", `{"prefixItems":[{}],"unevaluatedItems":false}`, `[1,2,3]`, "unevaluatedItems has more items than are allowed"},
		{"unevaluated members", `{"unevaluatedProperties":false}`, `{"a":1}`, "false /a: is not allowed"},
		{"the tagged branch", figures, `{"kind":"circle","size":"x"}`, "type /size: must be number, not string"},
		{"the likest branch", result, `{"a":"1","b":"2"}`, "type /a: must be number, not string\ntype /b: must be number, not string\nrequired /c: is required"},
		{"the branch of its kind", `{"anyOf":[{"type":"null"},{"type":"integer","minimum":1}]}`, `0`, "minimum must be at least 1"},
		{"no branch of its kind", `{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"x"`, "type must be integer or null, not string"},
		{"constants", `{"oneOf":[{"const":"a"},{"const":"b"}]}`, `"c"`, `enum must be one of "a", "b"`},
		{"two branches", `{"oneOf":[{"minimum":1},{"maximum":3}]}`, `2`, `oneOf must fit exactly one alternative of "oneOf"`},
		{"details after a bare no", `{"if":{"$ref":"#/$defs/a"},"else":{"$ref":"#/$defs/a"},"$defs":{"a":{"required":["a"]}}}`, `{}`, "required /a: is required"},
		{"nullable reference", `{"items":{"$ref":"#/$defs/a","nullable":true},"$defs":{"a":{"type":"integer"}}}`, `[null,1,1.5]`, "type /2: must be integer, not number"},
		{"nullable keywords", `{"items":{"nullable":true,"enum":["ab","c"],"not":{"const":null},"minLength":2}}`, `[null,"ab","c"]`, "minLength /2: must have at least 2 characters, not 1"},
		{"beside an old reference", `{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/a","definitions":{"a":{}},
			"const":1,"propertyNames":false,"if":true,"then":false,"required":["b"]}`, `{"a":1}`, ""},
		{"under an unknown keyword", `{"$ref":"#/components/a","components":{"a":{"items":[{"type":"null"}]}}}`, `[1]`, "type /0: must be null, not number"},
		{"data like a schema", `{"const":{"items":[1]},"dependentRequired":{"items":["a"]}}`, `{"items":[1]}`, `dependentRequired /a: is required when "items" is present`},
		{"items as a list", `{"items":[{"type":"null"}],"additionalItems":false}`, `[null,1]`, "maxItems must have at most 1 item, not 2"},
		{"a boolean exclusiveMinimum", `{"minimum":1,"exclusiveMinimum":true}`, `1`, "exclusiveMinimum must be greater than 1"},
		{"draft 4", `{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`, `1`, "exclusiveMinimum must be greater than 1"},
		{"a huge count", `{"maxLength":18446744073709551615}`, `"a"`, ""},
		{"a byte order mark", "\ufeff{\"type\":\"null\"}\r\n", ` null `, ""},
		{"a huge exponent", `{"items":{"minimum":0}}`, `[1e308,1e9999999]`, "type /1: must be a number of at most 1000 digits, with an exponent of at most 1000"},
	} {
		if got := validate(t, c.schema, c.value); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestProblemsAreBounded(t *testing.T) {
	schema := `{"additionalProperties":{"enum":[` + repeat(5000, func(i int) string { return fmt.Sprintf(`"value %d"`, i) }) + `]}}`
	value := `{` + repeat(5000, func(i int) string { return fmt.Sprintf(`"k%d":"x"`, i) }) + `}`
	got := validate(t, schema, value)
	if lines := strings.Count(got, "\n") + 1; lines != MaxProblems || len(got) > lines*(maxMessage+20) || got != validate(t, schema, value) {
		t.Errorf("%d lines, %d bytes", lines, len(got))
	}
}

// The meter, not a clock, shows that these take little work.
func TestComponentTrees(t *testing.T) {
	for _, keyword := range []string{"oneOf", "anyOf"} {
		for _, tagged := range []bool{true, false} {
			for _, closer := range []string{"additionalProperties", "unevaluatedProperties"} {
				schema := strings.ReplaceAll(components(12, keyword, tagged), "additionalProperties", closer)
				if got := validate(t, schema, tree(30, "1")); got != "" {
					t.Errorf("%s, tagged %v: %s", keyword, tagged, got)
				}
				want := "type " + strings.Repeat("/children/0", 30) + "/p11: must be integer, not boolean"
				if got := validate(t, schema, tree(30, "true")); got != want {
					t.Errorf("%s, tagged %v, %s: %s", keyword, tagged, closer, got)
				}
				if got, _ := mustCompile(t, schema).Coerce([]byte(tree(450, `"1"`))); closer[0] == 'a' && string(got) != tree(450, "1") {
					t.Errorf("%s, tagged %v: not coerced", keyword, tagged)
				}
			}
		}
	}
}

// chain returns a schema whose work doubles at each of its links.
func chain(links int, keyword, last string) string {
	return `{"$ref":"#/$defs/d0","$defs":{` + repeat(links, func(i int) string {
		return fmt.Sprintf(`"d%d":{%q:[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[3]d"}]}`, i, keyword, i+1)
	}) + fmt.Sprintf(`,"d%d":%s}}`, links, last)
}

func TestTooComplex(t *testing.T) {
	slow := strings.Repeat("a", 60) + "!"
	for name, c := range map[string]struct{ schema, value string }{
		"anyOf":           {chain(50, "anyOf", `{"minimum":2}`), `1`},
		"allOf":           {chain(50, "allOf", `{"minimum":0}`), `1`},
		"under not":       {strings.Replace(chain(50, "anyOf", `{"minimum":2}`), `"$ref":"#/$defs/d0"`, `"not":{"$ref":"#/$defs/d0"}`, 1), `1`},
		"a pattern":       {`{"pattern":"^(?=a)(a|aa|a?a)+\\1$"}`, `"` + slow + `"`},
		"a name":          {`{"patternProperties":{"^(?=a)(a|aa|a?a)+\\1$":{}}}`, `{"` + slow + `":1}`},
		"deep failures":   {`{"items":{"$ref":"#"},"contains":{"type":"array"},"minContains":0}`, strings.Repeat("[", 900) + repeat(50_000, func(int) string { return "1" }) + strings.Repeat("]", 900)},
		"a dynamic cycle": {`{"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveRef":"#"}`, `1`},
	} {
		s := mustCompile(t, c.schema)
		if _, err := s.Validate([]byte(c.value)); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%s: error %v", name, err)
		}
		for id := range s.graph.runs.Range {
			t.Errorf("%s: run %v was left behind", name, id)
		}
	}
	f := mustCompile(t, `{"items":{"pattern":"^(?=a)(a|aa|a?a)+\\1$"}}`).NewFilter(true)
	if typed, _ := f.Update([]byte(`[1,"`+slow+`",2]`), 0); string(typed) != "[1" || f.Violation() != nil {
		t.Errorf("typed %s, violation %v", typed, f.Violation())
	}
}

func TestLargeValuesAreNotTooComplex(t *testing.T) {
	for name, c := range map[string]struct{ schema, value string }{
		"many keys": {`{"patternProperties":{"^k":{"type":"integer"}},"propertyNames":{"maxLength":9}}`,
			`{` + repeat(50_000, func(i int) string { return fmt.Sprintf(`"k%d":%[1]d`, i) }) + `}`},
		"many kinds": {components(500, "oneOf", true),
			`{"kind":"k0","children":[` + repeat(20_000, func(i int) string { return fmt.Sprintf(`{"p%d":1,"kind":"k%[1]d"}`, i%500) }) + `]}`},
		"many untagged kinds": {components(200, "anyOf", false), `{"p0":1,"children":[` + repeat(3000, func(int) string { return `{"p150":1}` }) + `]}`},
		"many constants": {`{"items":{"anyOf":[` + repeat(500, func(i int) string { return fmt.Sprintf(`{"const":"c%d"}`, i) }) + `]}}`,
			`[` + repeat(20_000, func(i int) string { return fmt.Sprintf(`"c%d"`, i%500) }) + `]`},
		"unique":      {`{"uniqueItems":true}`, `[` + repeat(50_000, func(i int) string { return fmt.Sprintf(`[%d]`, i) }) + `]`},
		"a long text": {`{"pattern":"^[\\s\\S]*$"}`, `"` + strings.Repeat("text ", 200_000) + `"`},
	} {
		s := mustCompile(t, c.schema)
		if problems, err := s.Validate([]byte(c.value)); problems != nil || err != nil {
			t.Errorf("%s: problems %v, error %v", name, problems, err)
		}
		if typed, _ := s.NewFilter(true).Update([]byte(c.value), 0); string(typed) != c.value {
			t.Errorf("%s: %d of %d bytes were typed", name, len(typed), len(c.value))
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const never = " is outside the schema, and other documents are never loaded"
	for doc, want := range map[string]string{
		`{"$ref":"file://` + file + `"}`:                   `"file://` + file + `"` + never,
		`{"$schema":"file://` + file + `"}`:                `"file://` + file + `"` + never,
		`{"$ref":"other.json"}`:                            `"other.json"` + never,
		`{"$ref":"#"}`:                                     "# refers to itself without end",
		`{"items":{"anyOf":[{"not":{"$ref":"#/items"}}]}}`: "#/items refers to itself without end",
		`{"$ref":"#/$defs/a"}`:                             `json-pointer in "#/$defs/a" not found`,
		`{"properties":{"a":{"type":"text"}}}`:             `#/properties/a/type: must be one of "array", "boolean", "integer", "null", "number", "object", "string"`,
		`{"pattern":"("}`:                                  "#/pattern: must be a valid regex",
		`{"multipleOf":1e9999999}`:                         "/multipleOf: must be a number of at most",
		`{"items":{"x-stream":true}}`:                      `#/items/x-stream: must be "whole"`,
		`{"type":`:                                         "not JSON",
		`7`:                                                "#: must be boolean or object, not number",
		chain(300, "allOf", "{}"):                          "too complex: a chain",
		strings.Repeat(`{"not":`, 300) + "{}" + strings.Repeat("}", 300):                                          "too complex: nested",
		`{"allOf":[` + repeat(30_000, func(int) string { return "{}" }) + `]}`:                                    "too complex: more than",
		`{"$ref":"#/x/y","x":{"y":{"allOf":[` + repeat(30_000, func(int) string { return "{}" }) + `]}}}`:         "too complex: more than",
		`{"allOf":[` + repeat(600, func(i int) string { return fmt.Sprintf(`{"pattern":"%d.{999}"}`, i) }) + `]}`: "too complex: its patterns",
	} {
		if _, err := Compile([]byte(doc)); err == nil || !strings.HasPrefix(err.Error(), "schema: "+want) {
			t.Errorf("%.60s:\n got %v\nwant %s", doc, err, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, yes, no string
		linear           bool
	}{
		{`^\d\w$`, "1a", "1é", true},
		{`^a$`, "a", "a\n", true},
		{`^.$`, "😀", "\r", true},
		{`^\s\S$`, "\u00a0a", " \ufeff", true},
		{`^[\s-x]+$`, "\u3000-x", "a", true},
		{`^[^\S\n]$`, "\u2003", "\u200b", true},
		{`^[\u4e00-\u9fff\u{1F600}]+$`, "汉😀", "a", true},
		{`^[[:a:]]$`, ":]", "a", true},
		{`^[.(?]\-\p{Lu}$`, ".-É", "a-É", true},
		{`^(a+)+$`, "aa", strings.Repeat("a", 100) + "!", true},
		{`(?i)^ab\Z`, "aB", "abc", true},
		{`^(?!\.)(?<x>a|b)\k<x>$`, "aa", "ab", false},
		{`^(?=a)\_?a$`, "a", "a\n", false},
		{`^a{1001}$`, strings.Repeat("a", 1001), "a", false},
		{`^\ud83d\ude00[^]$`, "😀\n", "😀", false},
		{`^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, "😀", "a", false},
	} {
		p, err := newPattern(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		} else if !p.MatchString(c.yes) || p.MatchString(c.no) || c.linear != (p.backtracking == nil) {
			t.Errorf("%s: yes %v, no %v, linear %v", c.pattern, p.MatchString(c.yes), p.MatchString(c.no), p.backtracking == nil)
		}
	}
}

func TestRoot(t *testing.T) {
	for doc, want := range map[string]partialjson.Root{
		figures: partialjson.ObjectRoot,
		`{"$ref":"#/$defs/a","$defs":{"a":{"type":"array"}}}`: partialjson.ArrayRoot,
		`{"type":["object","null"]}`:                          partialjson.AnyRoot,
		`true`:                                                partialjson.AnyRoot,
	} {
		if got := mustCompile(t, doc).Root(); got != want {
			t.Errorf("%s: got %v", doc, got)
		}
	}
}

func TestCache(t *testing.T) {
	if first := mustCompile(t, figures); first != mustCompile(t, figures) {
		t.Error("compiled twice")
	}
	c := newCache(3)
	var inUse []*Schema
	add := func(doc string, bytes int) bool {
		inUse = append(inUse, &Schema{bytes: bytes, builder: new(shapeBuilder)})
		return c.add(doc, inUse[len(inUse)-1], 120)
	}
	for _, step := range []struct {
		doc   string
		bytes int
		want  string
	}{{"a", 10, "a"}, {"b", 10, "ab"}, {"c", 10, "abc"}, {"d", 30, "bcd"}, {"e", 55, "de"}, {"f", 61, "de"}, {"g", 30, "e"}} {
		add(step.doc, step.bytes)
		if got := strings.Join(c.schemas.Keys(), ""); got != step.want {
			t.Errorf("after %s it holds %s", step.doc, got)
		}
	}
	runtime.KeepAlive(inUse)
	for inUse = nil; !add("g", 30); inUse = nil { // the room of those that are collected comes back
		runtime.GC()
	}
}

func TestConcurrentUse(t *testing.T) {
	s := mustCompile(t, `{"patternProperties":{"a":`+figures+`,"b":{"required":["size"]}}}`)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			value, _ := s.Coerce([]byte(`{"ab":{"size":"1","kind":"circle"},"a":{"kind":"TEXT"}}`))
			if problems, err := s.Validate(value); problems != nil || err != nil {
				t.Errorf("%s: problems %v, error %v", value, problems, err)
			}
		})
	}
	wg.Wait()
}
