// Package shapes generates the documents that the benchmarks stream, and splits
// them as a model would. The same shape and size always give the same text.
package shapes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Shape is one kind of answer.
type Shape struct {
	Name   string
	Schema json.RawMessage // the JSON Schema that its values pass

	// A text is head, then items joined by separator, then tail.
	head, separator, tail string
	item                  func(g generator, i int) string
}

// Text returns a document of at least size bytes, and at most one item more.
func (s Shape) Text(size int) []byte {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	text := append([]byte(s.head), s.item(g, 0)...)
	for i := 1; len(text)+len(s.tail) < size; i++ {
		text = append(append(text, s.separator...), s.item(g, i)...)
	}
	return append(text, s.tail...)
}

// Main holds the three shapes of everyday answers, and All every shape.
var (
	Main = []Shape{Records, Code, Chinese}
	All  = []Shape{Records, Code, Chinese, Indented, Numbers, Deep, Keys, Escapes, Messy, Union}
)

// Records is a compact list of small objects.
var Records = Shape{
	Name: "records", Schema: recordsSchema,
	head: `{"items":[`, separator: ",", tail: `]}`,
	item: record(`{"id":%d,"name":"%s","email":"%s@example.com","status":"%s","price":%.2f,"in_stock":%t,"tags":["%s","%s"],"note":"%s"}`),
}

// Indented is Records, pretty-printed.
var Indented = Shape{
	Name: "indented", Schema: recordsSchema,
	head: "{\n  \"items\": [", separator: ",", tail: "\n  ]\n}",
	item: record(`
    {
      "id": %d,
      "name": "%s",
      "email": "%s@example.com",
      "status": "%s",
      "price": %.2f,
      "in_stock": %t,
      "tags": [
        "%s",
        "%s"
      ],
      "note": "%s"
    }`),
}

// Messy is Records in prose and a fence, with bare keys, single quotes, comments
// and trailing commas. It alone is not valid JSON.
var Messy = Shape{
	Name: "messy", Schema: recordsSchema,
	head: "Here is the list [1] that you asked for:\n\n```json\n{items: [", tail: "\n]}\n```\nAnything else?",
	item: record(`
  {id: %d, name: '%s', email: '%s@example.com', status: '%s', price: %.2f, // checked
   in_stock: %t, tags: ['%s', '%s',], note: '%s'},`),
}

// Union is a list of blocks, each of one of 200 kinds.
var Union = Shape{
	Name: "union", Schema: object(`"blocks":` + array(unionSchema())),
	head: `{"blocks":[`, separator: ",", tail: `]}`,
	item: func(g generator, _ int) string {
		return fmt.Sprintf(`{"kind":"k%[1]d","text":"%[2]s","size%[1]d":%[3]d}`, g.IntN(unionKinds), g.words(6), g.IntN(100))
	},
}

const unionKinds = 200

func unionSchema() string {
	kinds := make([]string, unionKinds)
	for i := range kinds {
		kinds[i] = string(object(fmt.Sprintf(`"kind":{"const":"k%d"}`, i), `"text":`+str, fmt.Sprintf(`"size%d":{"type":"integer"}`, i)))
	}
	return `{"oneOf":[` + strings.Join(kinds, ",") + `]}`
}

var recordsSchema = object(`"items":` + array(object(
	`"id":{"type":"integer","minimum":1}`, `"name":`+str, `"email":{"type":"string","format":"email"}`,
	`"status":{"type":"string","enum":["new","active","retired"]}`, `"price":{"type":"number","minimum":0}`,
	`"in_stock":{"type":"boolean"}`, `"tags":`+array(str), `"note":`+str)))

func record(format string) func(generator, int) string {
	return func(g generator, i int) string {
		return fmt.Sprintf(format, i+1, g.words(2), g.words(1), g.pick("new", "active", "retired"),
			g.Float64()*500, g.IntN(3) > 0, g.words(1), g.words(1), g.words(4+g.IntN(8)))
	}
}

// Code is one long string of source code.
var Code = Shape{
	Name: "code", Schema: object(`"path":`+str, `"code":`+str),
	head: `{"path":"store/store.go","code":"package store\n`, tail: `"}`,
	item: func(g generator, i int) string {
		return fmt.Sprintf(`\n// %[1]s%[2]d returns the %[4]s.\nfunc (s *Store) %[1]s%[2]d(ctx context.Context, %[3]s string) (int, error) {`+
			`\n\tcount, err := s.lookup(ctx, %[3]s, %[5]d)\n\tif err != nil {\n\t\treturn 0, fmt.Errorf(\"%[6]s: %%w\", err)\n\t}\n\treturn count, nil\n}\n`,
			g.words(1), i, g.words(1), g.words(6), g.IntN(1000), g.words(3))
	},
}

// Chinese is Chinese text in chapters and sections.
var Chinese = Shape{
	Name: "chinese",
	Schema: object(`"title":`+str, `"chapters":`+array(object(`"title":`+str, `"sections":`+array(object(
		`"heading":`+str, `"paragraphs":`+array(str)))))),
	head: `{"title":"城市发展报告","chapters":[`, separator: ",", tail: `]}`,
	item: func(g generator, _ int) string {
		section := func() string {
			return fmt.Sprintf(`{"heading":"%s","paragraphs":["%s，%s。","%s。"]}`, g.chinese(2), g.chinese(5), g.chinese(4), g.chinese(7))
		}
		return fmt.Sprintf(`{"title":"%s","sections":[%s,%s]}`, g.chinese(3), section(), section())
	},
}

// Numbers is rows of numbers.
var Numbers = Shape{
	Name: "numbers", Schema: object(`"rows":` + array(array(`{"type":"number"}`))),
	head: `{"rows":[`, separator: ",", tail: `]}`,
	item: func(g generator, _ int) string {
		return fmt.Sprintf("[%d,%d,%.6f,%.6f,%.3e]", g.IntN(100), g.IntN(1e6), g.Float64()*180-90, g.Float64()*360-180, g.ExpFloat64())
	},
}

// Deep is a tree whose branches are each nested 40 deep.
var Deep = Shape{
	Name: "deep", Schema: object(`"name":`+str, `"children":`+array(`{"$ref":"#"}`)),
	head: `{"name":"root","children":[`, separator: ",", tail: `]}`,
	item: func(g generator, _ int) (branch string) {
		for range 20 {
			branch = fmt.Sprintf(`{"name":"%s","children":[%s]}`, g.words(1), branch)
		}
		return branch
	},
}

// Keys is one object with a key for every 16 bytes or so.
var Keys = Shape{
	Name: "keys", Schema: json.RawMessage(`{"type":"object","additionalProperties":{"type":"integer"}}`),
	head: `{`, separator: ",", tail: `}`,
	item: func(g generator, i int) string { return fmt.Sprintf(`"%s%d":%d`, g.words(1), i, g.IntN(100)) },
}

// Escapes is Chinese text and emoji written as \u escapes.
var Escapes = Shape{
	Name: "escapes", Schema: object(`"lines":` + array(str)),
	head: `{"lines":[`, separator: ",", tail: `]}`,
	item: func(g generator, _ int) string {
		var line strings.Builder
		for _, r := range g.chinese(8) {
			fmt.Fprintf(&line, `\u%04x`, r)
		}
		return fmt.Sprintf(`"%s \ud83d\ude%02x"`, &line, g.IntN(64))
	},
}

const str = `{"type":"string"}`

// object returns the schema of an object that has exactly the given properties.
func object(properties ...string) json.RawMessage {
	names := make([]string, len(properties))
	for i, property := range properties {
		names[i], _, _ = strings.Cut(property, ":")
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(names, ","))
}

func array[S ~string | ~[]byte](items S) string {
	return `{"type":"array","items":` + string(items) + `}`
}
