package yamljson

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for text, want := range map[string]string{
		"z: 1\nm: 2\na: 3":                                `{"z":1,"m":2,"a":3}`,
		"[no, on, y, off, NO, true, False, ~, null]":      `["no","on","y","off","NO",true,false,null,null]`,
		"no: 1\n200: 2\nnull: 3":                          `{"no":1,"200":2,"null":3}`,
		"[2024-01-02, 2024-01-02 10:00:00, 12:30, 1.2.3]": `["2024-01-02","2024-01-02 10:00:00","12:30","1.2.3"]`,
		"[1.10, 1e3, 123456789012345678901234567890, -0]": `[1.10,1e3,123456789012345678901234567890,-0]`,
		"[1e999, '1', !!str 2, .5, +3, 0x10, 1_000]":      `[1e999,"1","2",0.5,3,16,1000]`,
		"a: &a {z: 1, y: 2}\nb: {x: 0, y: 3, <<: *a}":     `{"a":{"z":1,"y":2},"b":{"x":0,"y":3,"z":1}}`,
		"<<: [{a: 1}, {a: 2, b: 2}]\nb: 3":                `{"a":1,"b":3}`,
		"# nothing\n":                                     `null`,
		"---\na: 1\n---\n":                                `{"a":1}`,

		"a: Ticket #{{.id}} says":              `line 1: "#{{.id}} says" is a comment`,
		"a: &p Count the # of {{.x}}\r\nb: *p": `line 1: "# of {{.x}}" is a comment`,
		"- a: Name the #1 hit":                 `line 1: "#1 hit" is a comment`,
		"a:\n  Sum up\n  ticket #{{.id}}":      `line 3: "#{{.id}}" is a comment`,
		"a: Sum up ticket\n  #{{.id}}\nb: 1":   `line 2: "#{{.id}}" is a comment`,

		"a: Hi {{.x}} # a greeting\n#b: {{.y}}": `{"a":"Hi {{.x}}"}`,
		"a: Hi\n  # and {{.x}}":                 `{"a":"Hi"}`,
		"a: 'No #{{.id}}' # or {{.x}}":          `{"a":"No #{{.id}}"}`,
		"a: |\n  No\n  #{{.id}}":                `{"a":"No\n#{{.id}}"}`,
		"a: No#{{.id}}\nb: gpt #4 is slow":      `{"a":"No#{{.id}}","b":"gpt"}`,
		"{a: b, c: 'No #{{.id}}'}":              `{"a":"b","c":"No #{{.id}}"}`,

		"a: 1\n---\nb: 2":      "line 2: a second document",
		"\nzip: 01234":         "line 2: 01234 could be text",
		"a: .inf":              "line 1: .inf is not a JSON value",
		"a: !include b":        "line 1: the tag !include",
		"a: &a\n  b: *a":       "line 2: *a contains itself",
		"a: 1\n<<: 2":          "line 2: << takes a mapping",
		"a: 1\nb: *none":       "line 2: unknown anchor",
		"a:\n\tb: 1":           "indent with spaces",
		"a:\n\u00a0\u00a0b: 1": "line 2: replace the no-break spaces",
		"a:\u00a01\nb: 2":      "replace the no-break spaces",
		bomb:                   "expands to more than",
	} {
		doc, err := Parse([]byte(text))
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
		if err == nil && string(doc.Root.JSON()) != want {
			t.Errorf("%q: got %s, want %s", text, doc.Root.JSON(), want)
		}
	}
}
