package lossless

import (
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

func TestCheck(t *testing.T) {
	const refused = "refused"
	for name, c := range map[string]struct {
		before, after, keyword string // the keyword fails at /a
		loose, keepValues      string // the arrays shortened, or refused
	}{
		"value in error changed":    {`{"a":1,"b":2}`, `{"a":"x","b":2}`, "type", "", ""},
		"value in error removed":    {`{"a":1,"b":2}`, `{"b":2}`, "additionalProperties", "", ""},
		"removed after a check":     {`{"a":1,"b":2}`, `{"b":2}`, "", refused, refused},
		"changed after a check":     {`{"a":1}`, `{"a":2}`, "", "", ""},
		"right value changed":       {`{"a":1,"ab":2}`, `{"a":1,"ab":3}`, "type", "", refused},
		"right value removed":       {`{"a":1,"ab":2}`, `{"a":1}`, "type", refused, refused},
		"right list extended":       {`{"b":[1]}`, `{"b":[1,2]}`, "required", "", refused},
		"null removed":              {`{"b":null}`, `{"a":1}`, "required", refused, ""},
		"long list shortened":       {`{"a":[1,2]}`, `{"a":[2]}`, "maxItems", "/a", "/a"},
		"long list removed":         {`{"a":[1,2]}`, `{}`, "maxItems", refused, refused},
		"other list shortened":      {`{"a":[1,2]}`, `{"a":[2]}`, "contains", refused, refused},
		"list made an object":       {`{"a":[1]}`, `{"a":{"0":1}}`, "type", refused, refused},
		"object in error made null": {`{"a":{"n":1}}`, `{"a":null}`, "anyOf", refused, refused},
		"object in error unwrapped": {`{"a":{"n":1}}`, `{"a":1}`, "type", "", ""},
	} {
		for keep, want := range map[bool]string{false: c.loose, true: c.keepValues} {
			rule := Rule{Problems: []schema.Problem{{Path: "/a", Keyword: c.keyword}}, Surplus: []string{"maxItems"}, KeepValues: keep}
			shortened, err := rule.Check(ordered.Trusted([]byte(c.before)), ordered.Trusted([]byte(c.after)))
			got := strings.Join(shortened, " ")
			if err != nil {
				got = refused
			}
			if got != want {
				t.Errorf("%s, KeepValues %v: got %q (%v), want %q", name, keep, got, err, want)
			}
		}
	}
}
