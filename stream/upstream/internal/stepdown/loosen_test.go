package stepdown

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func TestLoosen(t *testing.T) {
	for _, c := range []struct {
		name, schema string
		closed       bool
		want         string // empty if there is no looser form
	}{
		{"names are not keywords", `{"properties":{"oneOf":{"enum":[{"const":1}]},"minimum":true}}`, false, `{"properties":{"oneOf":{"enum":[{"const":1}]},"minimum":true}}`},
		{"noise", `{"$schema":"x","type":"integer","maximum":9007199254740991,"x-stream":"whole"}`, false, `{"type":"integer"}`},
		{"allOf", `{"allOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{}},"required":["b"]}],"$defs":{"a":{"properties":{"z":{}},"required":["z"]}}}`, false,
			`{"$defs":{"a":{"properties":{"z":{}},"required":["z"]}},"properties":{"z":{},"b":{}},"required":["z","b"]}`},
		{"allOf of one", `{"allOf":[{"$ref":"#"}],"description":"d"}`, false, `{"$ref":"#"}`},
		{"allOf without end", `{"allOf":[{"$ref":"#"},{}]}`, false, ""},
		{"type beside a union", `{"type":"object","oneOf":[{"$ref":"#/a"}]}`, true, `{"anyOf":[{"$ref":"#/a"}]}`},
		{"tuple", `{"items":[{"type":"null"},true],"maxItems":2}`, false,
			`{"items":{"anyOf":[{"type":"null"},true]},"description":"Must also satisfy: {\"items\":[{\"type\":\"null\"},true],\"maxItems\":2}"}`},
		{"closed", `{"type":"object","properties":{"a":{"type":"null"}}}`, true, `{"type":"object","properties":{"a":{"type":"null"}},"additionalProperties":false}`},
		{"a map cannot be closed", `{"type":"object","additionalProperties":{"type":"number"}}`, true, ""},
		{"nor any object", `{"type":"array","items":{"type":"object"}}`, true, ""},
	} {
		var got []byte
		if loose := loosen(ordered.Trusted([]byte(c.schema)), c.closed); loose != nil {
			got = loose.JSON()
		}
		if string(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

// TestSchemaSuite checks that wrapping keeps a schema's meaning, and that
// loosening forbids nothing new.
func TestSchemaSuite(t *testing.T) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	decode := func(text []byte) any {
		v, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return v
	}
	compile := func(v *ordered.Value) *jsonschema.Schema {
		c := jsonschema.NewCompiler()
		c.UseLoader(jsonschema.SchemeURLLoader{})
		if v == nil || c.AddResource("mem://x/s.json", decode(v.JSON())) != nil {
			return nil
		}
		s, _ := c.Compile("mem://x/s.json")
		return s
	}
	unportable := regexp.MustCompile(`\$(dynamic|recursive)Ref|localhost:1234|json-schema.org/draft[^"]*"\s*}`)
	checked := 0
	err := filepath.WalkDir(filepath.Join(corpus, "schema-test-suite"), func(path string, _ fs.DirEntry, err error) error {
		var groups []struct {
			Schema json.RawMessage
			Tests  []struct{ Data json.RawMessage }
		}
		if text, _ := os.ReadFile(path); json.Unmarshal(text, &groups) != nil {
			return err
		}
		for _, g := range groups {
			written := ordered.Trusted(g.Schema)
			original := compile(written)
			if original == nil || unportable.Match(g.Schema) {
				continue
			}
			outer, isWrapped := asObject(written)
			wrapped, loose := compile(outer), compile(loosen(written, false)) // a vendor would reject what does not compile
			for _, test := range g.Tests {
				checked++
				data := decode(test.Data)
				valid := original.Validate(data) == nil
				if isWrapped && (wrapped == nil || valid != (wrapped.Validate(map[string]any{"value": data}) == nil)) {
					t.Errorf("%s\nas %s\nchanges its verdict on %s", written.JSON(), outer.JSON(), test.Data)
				}
				if valid && loose != nil && loose.Validate(data) != nil {
					t.Errorf("%s\nas %s\nforbids %s", written.JSON(), loosen(written, false).JSON(), test.Data)
				}
			}
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Fatal(checked, err)
	}
}
