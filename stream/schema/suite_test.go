package schema

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// needsRemote matches the schemas that refer to documents on the suite's own web server.
var needsRemote = regexp.MustCompile(`"\$ref": "[^"]*(extendible-dynamic-ref\.json|detached-dynamicref\.json|tree\.json)`)

// eachSuiteCase calls check for every case of the JSON Schema Test Suite.
func eachSuiteCase(t *testing.T, check func(name string, s *Schema, value []byte, valid bool)) {
	corpus := os.Getenv("STREAMPROXY_CORPUS")
	if corpus == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	files, _ := filepath.Glob(filepath.Join(corpus, "schema-test-suite", "*", "*.json"))
	if len(files) == 0 {
		t.Fatal("no files in schema-test-suite")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var groups []struct {
			Description string
			Schema      json.RawMessage
			Tests       []struct {
				Description string
				Data        json.RawMessage
				Valid       bool
			}
		}
		if err := json.Unmarshal(text, &groups); err != nil {
			t.Fatal(err)
		}
		for _, g := range groups {
			doc := ordered.Trusted(g.Schema)
			if strings.Contains(file, "draft7") && doc.Kind == ordered.Object && doc.Get("$schema") == nil {
				doc.Set("$schema", ordered.Str("http://json-schema.org/draft-07/schema#"))
			}
			name := filepath.Base(filepath.Dir(file)) + "/" + filepath.Base(file) + ": " + g.Description
			s, err := Compile(doc.JSON())
			if remote := needsRemote.Match(g.Schema); remote != (err != nil) || remote && !strings.Contains(err.Error(), "never loaded") {
				t.Errorf("%s: error %v", name, err)
			}
			if err != nil {
				continue
			}
			for _, c := range g.Tests {
				check(name+": "+c.Description, s, ordered.Trusted(c.Data).JSON(), c.Valid)
			}
		}
	}
}

func TestSuiteValidate(t *testing.T) {
	eachSuiteCase(t, func(name string, s *Schema, value []byte, valid bool) {
		problems, err := s.Validate(value)
		if err != nil || valid != (len(problems) == 0) {
			t.Errorf("%s: problems %v, error %v", name, problems, err)
		}
		for _, p := range problems {
			if p.Keyword == "" {
				t.Errorf("%s: no keyword for %v", name, p)
			}
		}
	})
}

func TestSuiteFilter(t *testing.T) {
	eachSuiteCase(t, func(name string, s *Schema, value []byte, valid bool) {
		for _, coerce := range []bool{false, true} {
			partials, f := stream(t, s, coerce, string(value))
			if valid && (f.Violation() != nil || last(partials) != string(value)) {
				t.Errorf("%s: got %s with violation %v", name, last(partials), f.Violation())
			}
		}
		if coerced, fixes := s.Coerce(value); valid && fixes != nil {
			t.Errorf("%s: coerced to %s", name, coerced)
		}
	})
}
