package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
)

// table is as Zod writes it, with bounds on every integer.
const table = `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{"rows":{"type":"array","items":{
	"type":"object","required":["id","name","status","price","tags","note"],"additionalProperties":false,"properties":{
	"id":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991},"name":{"type":"string"},
	"status":{"type":"string","enum":["draft","active","retired"]},"price":{"type":"number","minimum":0},
	"tags":{"type":"array","items":{"type":"string"}},"note":{"anyOf":[{"type":"string"},{"type":"null"}]}}}}}}`

func rows(n int) string {
	return `{"rows":[` + repeat(n, func(i int) string {
		return fmt.Sprintf(`{"id":%d,"name":"Garden chair %[1]d","status":"active","price":%[1]d.95,"tags":["outdoor","teak"],"note":"Folds flat for the winter."}`, i)
	}) + `]}`
}

var workloads = []struct{ name, schema, value string }{
	{"table-16KB", table, rows(125)},
	{"table-256KB", table, rows(2000)},
	{"text", `{"properties":{"code":{"type":"string"}}}`, `{"code":"` + strings.Repeat(`if x {\n\treturn \"y\"\n}\n`, 600) + `"}`},
	{"formats", `{"items":{"properties":{"to":{"format":"email"},"at":{"format":"date-time"}}}}`,
		`[` + repeat(200, func(int) string { return `{"to":"ada@example.com","at":"2031-01-02T09:30:00Z"}` }) + `]`},
	{"tree", components(12, "oneOf", true), tree(30, "1")},
	{"tree-invalid", components(12, "oneOf", true), tree(30, "true")},
	{"tree-untagged", components(12, "oneOf", false), tree(30, "1")},
	{"tree-untagged-invalid", components(12, "oneOf", false), tree(30, "true")},
	{"union-500", components(500, "oneOf", true), `{"kind":"k0","children":[` + repeat(1000, func(i int) string { return fmt.Sprintf(`{"kind":"k%d","p%[1]d":1}`, i%500) }) + `]}`},
	{"keys-50000", `{"additionalProperties":{"type":"integer"}}`, `{` + repeat(50_000, func(i int) string { return fmt.Sprintf(`"key %d":%[1]d`, i) }) + `}`},
}

func BenchmarkValidate(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			s, value := mustCompile(b, w.schema), []byte(w.value)
			for b.Loop() {
				if _, err := s.Validate(value); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(value)), "ns/byte")
		})
	}
}

// BenchmarkFilter updates a new filter after every three bytes, the size of a token.
func BenchmarkFilter(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			var p partialjson.Parser
			var cuts []int
			for i := 0; i < len(w.value); i += 3 {
				_, _ = p.WriteString(w.value[i:min(i+3, len(w.value))])
				source, _ := p.Stable()
				cuts = append(cuts, len(source))
			}
			s, source := mustCompile(b, w.schema), []byte(w.value)
			for b.Loop() {
				f, kept := s.NewFilter(true), 0
				for _, cut := range cuts {
					f.Update(source[:cut], kept)
					kept = cut
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(cuts)), "ns/token")
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	wide := func(n int) string {
		return `{"properties":{` + repeat(n, func(i int) string { return fmt.Sprintf(`"p%d":{"type":"string"}`, i) }) + `}}`
	}
	for _, w := range []struct{ name, doc string }{{"table", table}, {"5000-properties", wide(5000)}, {"largest", wide(maxSubschemas - 1)}} {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := (Compiler{}).compile("", []byte(w.doc)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
