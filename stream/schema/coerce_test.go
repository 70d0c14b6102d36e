package schema

import (
	"cmp"
	"strings"
	"testing"
)

func TestCoerce(t *testing.T) {
	for _, c := range []struct{ name, schema, value, want, paths string }{
		{"integer", `{"items":{"type":"integer"}}`, `[1,"42","-7"]`, `[1,42,-7]`, "/1 /2"},
		{"every digit", `{"items":{"type":"number"}}`, `["12345678901234567890.10"]`, `[12345678901234567890.10]`, "/0"},
		{"not numbers", `{"items":{"type":"integer"}}`, `["007","+1","1.000","1.5","","0x1","null",true]`, "", ""},
		{"never clamped", `{"items":{"type":"integer","maximum":5}}`, `["6"]`, "", ""},
		{"after a bad element", `{"items":{"type":"integer"}}`, `["x",{"a":[]},"2"]`, `["x",{"a":[]},2]`, "/2"},
		{"boolean", `{"items":{"type":"boolean"}}`, `["true","False","y","1"]`, `[true,false,"y","1"]`, "/0 /1"},
		{"letter case", `{"items":{"enum":["Red","ÉTÉ"]}}`, `["RED","été"]`, `["Red","ÉTÉ"]`, "/0 /1"},
		{"two spellings", `{"items":{"anyOf":[{"const":"mb"},{"const":"MB"}]}}`, `["Mb","MB"]`, "", ""},
		{"a listed number", `{"items":{"enum":[1,2]}}`, `["2","3"]`, `[2,"3"]`, "/0"},
		{"valid as written", `{"items":{"type":["string","integer"]}}`, `["42"]`, "", ""},
		{"fails as written", `{"items":{"anyOf":[{"type":"string","minLength":3},{"type":"integer"}]}}`, `["42","420"]`, `[42,"420"]`, "/0"},
		{"an array in quotes", `{"additionalProperties":{"type":"array","items":{"type":"integer"}}}`, `{"a/b":" [1, \"2\"]","c":[]}`, `{"a/b":[1,2],"c":[]}`, "/a~1b /a~1b/1"},
		{"an object in quotes", `{"items":` + figures + `}`, `["{\"size\":\"2\",\"kind\":\"circle\"}"]`, `[{"size":2,"kind":"circle"}]`, "/0 /0/size"},
		{"loss in quotes", `{"items":{"type":"object"}}`, `["{\"a\":1,\"a\":2}","{\"a\":\"\\ud800\"}","[]","{"]`, "", ""},
		{"by a late tag", figures, `{"size":"2","kind":"Circle"}`, `{"size":2,"kind":"circle"}`, "/size /kind"},
		{"not in the other branch", figures, `{"size":"2","kind":"text"}`, "", ""},
		{"by a required member", pets, `{"lives":"9","toys":[{"size":"2"}]}`, `{"lives":9,"toys":[{"size":2}]}`, "/lives /toys/0/size"},
		{"by a later required member", pets, `{"toys":[{"size":"2"}],"lives":9}`, `{"toys":[{"size":2}],"lives":9}`, "/toys/0/size"},
		{"valid for the other pet", pets, `{"lives":"9","breed":"pug"}`, "", ""},
		{"unwanted members stay", figures, `{"kind":"circle","x":["y"],"size":"2"}`, `{"kind":"circle","x":["y"],"size":2}`, "/size"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := mustCompile(t, c.schema)
			got, fixes := s.Coerce([]byte(c.value))
			var paths []string
			for _, fix := range fixes {
				paths = append(paths, fix.Path)
			}
			if string(got) != cmp.Or(c.want, c.value) || strings.Join(paths, " ") != c.paths {
				t.Errorf("got %s, fixed at %q", got, paths)
			}
			problems, _ := s.Validate(got)
			partials, f := stream(t, s, true, c.value)
			if valid := problems == nil; valid != (f.Violation() == nil) || valid && last(partials) != string(got) {
				t.Errorf("streamed as %s with violation %v; problems %v", last(partials), f.Violation(), problems)
			}
		})
	}
}
