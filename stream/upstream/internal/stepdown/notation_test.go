package stepdown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func TestNotation(t *testing.T) {
	for _, c := range []struct{ schema, form, sentences string }{
		{
			`{"properties":{"town":{"type":"string","description":"Where it\ngoes.","maxLength":40},"speed":{"enum":["standard","next day"]},
				"parcels":{"minItems":1,"items":{"properties":{"kg":{"type":"number","exclusiveMinimum":0}},"required":["kg"]}}},"required":["town","parcels"]}`,
			`{"town": string, "speed": string, "parcels": [{"kg": number}]}`,
			`About "town": Where it goes. "town" must have at most 40 characters. "speed" must be "standard" or "next day" and may be left out. ` +
				`"parcels" must have at least 1 item. "kg" in "parcels" must be more than 0.`,
		}, {
			`{"items":{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]},"uniqueItems":true}`,
			`list of strings`,
			`The answer must have no item twice. Each item of the answer may be null. Each item of the answer must be a valid date, written YYYY-MM-DD.`,
		}, {
			`{"oneOf":[{"properties":{"kind":{"const":"disc"},"size":{"type":"number","minimum":1}},"required":["kind","size"]},
				{"properties":{"kind":{"const":"bar"},"size":{"enum":["s","m","l"]}},"required":["kind","size"]}]}`,
			`{"kind": "disc", "size": number (must be at least 1)} or {"kind": "bar", "size": string (must be s, m or l)}`, ``,
		}, {
			`{"properties":{"parts":{"items":{"$ref":"#"}}},"required":["parts"]}`,
			"{\"parts\": [Type1]}\nType1 is {\"parts\": [Type1]}", `Each item of "parts" is like the answer.`,
		}, {
			`{"properties":{"a":{"$ref":"#/$defs/n"},"b":{"$ref":"#/$defs/n"}},"required":["a","b"],"$defs":{"n":{"type":"integer","not":{"const":13}}}}`,
			`{"a": integer, "b": integer}`, `"a" must fit {"not":{"const":13}}. "b" must fit {"not":{"const":13}}.`,
		},
		{`{"type":"object","additionalProperties":{"type":["boolean","null"]}}`, `{any name: boolean}`, `Each member of the answer may be null.`},
		{`{"enum":["a",2,null]}`, `string or 2`, `The answer must be "a", 2 or null and may be null.`},
		{`true`, `any value`, ``},
	} {
		if form, sentences := notation(ordered.Trusted([]byte(c.schema)), "the answer"); form != c.form || sentences != c.sentences {
			t.Errorf("%s gives\n%s\n%s", c.schema, sentences, form)
		}
	}
}

func TestNotationOfReferencesThatDouble(t *testing.T) {
	for _, level := range []string{`{"prefixItems":[%[1]s,%[1]s]}`, `{"properties":{"a":%[1]s,"b":%[1]s}}`} {
		var defs strings.Builder
		for i := range 60 {
			fmt.Fprintf(&defs, `"%d":%s,`, i, fmt.Sprintf(level, fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)))
		}
		form, sentences := notation(ordered.Trusted([]byte(`{"$ref":"#/$defs/0","$defs":{`+defs.String()+`"60":{"type":"string"}}}`)), "the answer")
		if size := len(form) + len(sentences); size > maxNotation {
			t.Errorf("%s takes %d bytes", level, size)
		}
	}
}
