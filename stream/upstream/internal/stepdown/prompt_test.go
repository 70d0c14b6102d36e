package stepdown

import (
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func TestExampleShape(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"b":{"type":"string"},"a":{"items":{"type":"integer"}}}}`:              `{"b": ..., "a": [...]}`,
		`{"items":{"$ref":"#/$defs/row"},"$defs":{"row":{"properties":{"id":true}}}}`:          `[{"id": ...}]`,
		`{"properties":{"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}}}`:                     `{"next": {"next": {"next": ...}}}`,
		`{"properties":{"shape":{"oneOf":[{"properties":{"r":{}}},{"properties":{"w":{}}}]}}}`: `{"shape": ...}`,
		`{"enum":["yes","no"]}`: "",
		`true`:                  "",
	} {
		if got := exampleShape(ordered.Trusted([]byte(schema))); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}
