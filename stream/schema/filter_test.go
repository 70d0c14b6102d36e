package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/tape"
	"github.com/streamproxy/streamproxy/partialjson"
)

func mustCompile(tb testing.TB, doc string) *Schema {
	tb.Helper()
	s, err := Compile([]byte(doc))
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// stream feeds text to a filter a byte at a time and returns each distinct
// partial. It checks what holds for every stream: that the kept bytes are kept,
// and that the outcome is that of one update.
func stream(t *testing.T, s *Schema, coerce bool, text string) (partials []string, f *Filter) {
	t.Helper()
	var p partialjson.Parser
	var source, old []byte
	f = s.NewFilter(coerce)
	update := func() {
		before, resets := len(source), f.Resets()
		var kept int
		source, kept = p.Stable()
		typed, typedKept := f.Update(source, kept)
		if !bytes.HasPrefix(typed, old[:typedKept]) || kept == before && resets == f.Resets() && typedKept != len(old) {
			t.Fatalf("%s became %s, keeping %d", old, typed, typedKept)
		}
		old = append(old[:0], typed...)
		var w tape.Walker
		w.Skip(typed)
		if partial := string(slices.Concat(typed, w.Closers())); partial != last(partials) {
			partials = append(partials, partial)
		}
	}
	for i := range len(text) {
		_, _ = p.WriteString(text[i : i+1])
		update()
	}
	_ = p.Close() // some texts are cut off
	update()
	once := s.NewFilter(coerce)
	if typed, _ := once.Update(source, 0); !bytes.Equal(typed, old) || fmt.Sprint(once.Violation()) != fmt.Sprint(f.Violation()) {
		t.Fatalf("at once %s (%v), bytewise %s (%v)", typed, once.Violation(), old, f.Violation())
	}
	return partials, f
}

func last(partials []string) string {
	if len(partials) == 0 {
		return ""
	}
	return partials[len(partials)-1]
}

const figures = `{"oneOf":[
	{"type":"object","required":["kind","size"],"additionalProperties":false,
	 "properties":{"kind":{"const":"circle"},"size":{"type":"number"},"note":{"type":"string"}}},
	{"type":"object","required":["kind"],"additionalProperties":false,
	 "properties":{"kind":{"const":"text"},"size":{"type":"string"},"note":{"type":"string"}}}]}`

// pets has no tag and allows other members, as Pydantic writes a plain union.
const pets = `{"anyOf":[
	{"required":["lives"],"properties":{"lives":{"type":"integer"},"name":{"type":"string"},"toys":{"items":{"properties":{"size":{"type":"integer"}}}}}},
	{"required":["breed"],"properties":{"breed":{"enum":["pug"]}}}]}`

func TestFilterPartials(t *testing.T) {
	for _, c := range []struct{ name, schema, text, partials, violation string }{
		{"a string grows", `{"type":"string"}`, `"ab"`, `"" "a" "ab"`, ""},
		{"an enum is whole", `{"items":{"enum":["red","green"]}}`, `["red","gre"]`, `[] ["red"]`, `/1: must be one of "red", "green"`},
		{"a format is whole", `{"items":{"format":"date"}}`, `["2024-01-02"]`, `[] ["2024-01-02"]`, ""},
		{"a pattern is whole", `{"items":{"pattern":"^a+$"}}`, `["aa","ab"]`, `[] ["aa"]`, `/1: must match the pattern ^a+$`},
		{"a bad member is left out", `{"additionalProperties":{"type":"integer","maximum":5}}`, `{"a":6,"b":[1,{}],"c":1.5,"d":5.0}`, `{} {"d":5.0}`, "/a: must be at most 5"},
		{"an unwanted member", `{"properties":{"a":{}},"additionalProperties":false}`, `{"x/y":{"a":1},"a":1}`, `{} {"a":1}`, "/x~1y: is not an allowed property"},
		{"an array pauses", `{"properties":{"a":{"items":{"type":"number"}}}}`, `{"a":[1,"x",3,[4]],"b":2}`, `{} {"a":[]} {"a":[1]} {"a":[1],"b":2}`, "/a/1: must be number, not string"},
		{"a bad root", `{"type":"object"}`, `[1]`, ``, "must be object, not array"},
		{"exact bounds", `{"items":{"exclusiveMaximum":9007199254740993}}`, `[9007199254740992,9007199254740993]`, `[] [9007199254740992]`, "/1: must be less than 9007199254740993"},
		{"a huge exponent", `{"items":{"type":"integer"}}`, `[1e9999999]`, `[]`, "/0: must be a number of at most 1000 digits, with an exponent of at most 1000"},
		{"a tuple", `{"prefixItems":[{"type":"number"},{"const":"a"}],"items":false}`, `[1,"a",2]`, `[] [1] [1,"a"]`, "must have at most 2 items, not 3"},
		{"too many are shown", `{"maxItems":1,"items":{"required":["a"]}}`, `[{"a":1},{`, `[] [{}] [{"a":1}] [{"a":1},{}]`, "must have at most 1 item, not 2"},
		{"required waits for the closer", `{"items":{"required":["a"]}}`, `[{"b":1`, `[] [{}]`, ""},
		{"required", `{"items":{"required":["a"]}}`, `[{}`, `[] [{}]`, "/0/a: is required"},
		{"a short string is shown", `{"minLength":2}`, `"é"`, `"" "é"`, "must have at least 2 characters, not 1"},
		{"allOf", `{"allOf":[{"items":{"minimum":2}},{"items":{"maximum":3}}]}`, `[2,3,4]`, `[] [2] [2,3]`, "/2: must be at most 3"},
		{"nullable", `{"items":{"type":"string","enum":["a"],"nullable":true}}`, `[null,"a",1]`, `[] [null] [null,"a"]`, "/2: must be string or null, not number"},
		{"patternProperties", `{"patternProperties":{"^a":{"type":"number"},"b$":{"minimum":2}},"additionalProperties":false}`, `{"ab":1,"aab":2,"c":3,"b":null}`, `{} {"aab":2} {"aab":2,"b":null}`, "/ab: must be at least 2"},
		{"propertyNames", `{"propertyNames":{"enum":["a"]}}`, `{"b":1,"a":2}`, `{} {"a":2}`, `/b: its name must be "a"`},
		{"a constant object", `{"items":{"const":{"a":[1],"b":2}}}`, `[{"b":2.0,"a":[1]},{"a":[1]}]`, `[] [{"b":2.0,"a":[1]}]`, `/1: must be {"a":[1],"b":2}`},
		{"whole", `{"items":{"x-stream":"whole"}}`, `["ab",{"a":["b"]}]`, `[] ["ab"] ["ab",{"a":["b"]}]`, ""},
		{"whole beside a reference", `{"items":{"$ref":"#/$defs/s","x-stream":"whole"},"$defs":{"s":{"type":"string"}}}`, `["ab"]`, `[] ["ab"]`, ""},
		{"tag first", figures, `{"kind":"text","size":"xl"}`, `{} {"kind":"text"} {"kind":"text","size":""} {"kind":"text","size":"x"} {"kind":"text","size":"xl"}`, ""},
		{"tag last", figures, `{"note":"a","size":"xl","kind":"text"}`, `{} {"note":""} {"note":"a"} {"note":"a","size":"xl","kind":"text"}`, ""},
		{"tag against what came first", figures, `{"size":"xl","kind":"circle"}`, `{} {"kind":"circle"}`, "/size: must be number, not string"},
		{"a tag within, then its own", components(2, "oneOf", true), `{"children":[{"kind":"k0"}],"p0":1,"kind":"k1"}`, `{} {"children":[]} {"children":[{}]} {"children":[{"kind":"k0"}]} {"children":[{"kind":"k0"}],"kind":"k1"}`, "/p0: is not an allowed property"},
		{"no tag", figures, `{"size":1}`, `{} {"size":1}`, "/kind: is required"},
		{"unknown tag", figures, `{"kind":"star"}`, `{}`, `/kind: must be one of "circle", "text"`},
		{"an open branch holds nothing up", pets, `{"name":"a"`, `{} {"name":""} {"name":"a"}`, ""},
		{"nor lets a bad member through", pets, `{"toys":[{"size":1},{"size":[]}],"lives":9}`, `{} {"toys":[]} {"toys":[{}]} {"toys":[{"size":1}]} {"toys":[{"size":1},{}]} {"toys":[{"size":1},{}],"lives":9}`, "/toys/1/size: must be integer, not array"},
		{"narrowed by elements", `{"anyOf":[{"items":{"type":"number"}},{"items":{"type":"null"}}]}`, `[1,null]`, `[] [1]`, "/1: must be number, not null"},
		{"narrowed by members", `{"anyOf":[{"properties":{"a":{"type":"string"}},"additionalProperties":false},{"properties":{"b":{}},"additionalProperties":false}]}`, `{"a":"x","b":1}`, `{} {"a":""} {"a":"x"}`, "/b: is not an allowed property"},
	} {
		t.Run(c.name, func(t *testing.T) {
			partials, f := stream(t, mustCompile(t, c.schema), false, c.text)
			if got := strings.Join(partials, " "); got != c.partials {
				t.Errorf("partials\n got %s\nwant %s", got, c.partials)
			}
			violation := ""
			if p := f.Violation(); p != nil {
				violation = p.String()
			}
			if violation != c.violation {
				t.Errorf("violation %q, want %q", violation, c.violation)
			}
		})
	}
}

func TestFilterRewinds(t *testing.T) {
	type update struct {
		source    string
		kept      int
		typed     string
		typedKept int
	}
	for name, updates := range map[string][]update{
		"to a shown string":        {{`{"x":1,"note":"a\n`, 0, `{`, 0}, {`{"note":"a\n`, 0, `{"note":"a\n`, 0}, {`{"note":"a\\nb`, 10, `{"note":"a\\nb`, 9}},
		"to a read ahead string":   {{`{"size":"a\n`, 0, `{`, 0}, {`{"size":"a\\n","kind":"text"}`, 10, `{"size":"a\\n","kind":"text"}`, 1}},
		"into what was read ahead": {{`{"size":1,"note":"a","kind":"te`, 0, `{`, 0}, {`{"size":1,"kind":"circle"}`, 11, `{"size":1,"kind":"circle"}`, 0}},
		"past a violation":         {{`[1`, 0, ``, 0}, {`{"kind":"text"}`, 0, `{"kind":"text"}`, 0}},
	} {
		f := mustCompile(t, figures).NewFilter(true)
		for _, u := range updates {
			if typed, kept := f.Update([]byte(u.source), u.kept); string(typed) != u.typed || kept != u.typedKept {
				t.Errorf("%s: %s gave %s, keeping %d", name, u.source, typed, kept)
			}
		}
		if p := f.Violation(); p != nil {
			t.Errorf("%s: violation %v", name, p)
		}
	}
}

// A dozen unions applied to one value have too many forms, so the library judges it whole.
func TestFilterTangled(t *testing.T) {
	unions := repeat(14, func(i int) string {
		return fmt.Sprintf(`{"anyOf":[{"properties":{"p%d":{"type":"number"}}},{"properties":{"p%[1]d":{"type":"null"}}}]}`, i)
	})
	s := mustCompile(t, `{"items":{"allOf":[`+unions+`]}}`)
	for i := range 14 {
		partials, f := stream(t, s, true, fmt.Sprintf(`[{"p0":1,"p13":null},{"p%d":true}]`, i))
		if got := last(partials); got != `[{"p0":1,"p13":null}]` && got != `[{"p0":1,"p13":null},{}]` || f.Violation() == nil {
			t.Errorf("p%d: got %s with violation %v", i, got, f.Violation())
		}
	}
}

func repeat(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}
