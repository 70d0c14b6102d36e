package main

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkParse times the whole process on a 10 MB file.
func BenchmarkParse(b *testing.B) {
	var text strings.Builder
	text.WriteString("```json\n[")
	for i := 0; text.Len() < 10_000_000; i++ {
		fmt.Fprintf(&text, `{"id":%d,"email":"user%[1]d@example.org","tags":["new","paid"],"note":"Row %[1]d of the export."},`, i)
	}
	file := write(b, "answer.txt", text.String()+"]\n```")
	schema := write(b, "schema.json", `{"type":"array","items":{"type":"object","required":["id"],"properties":{
		"id":{"type":"integer"},"email":{"format":"email"},"tags":{"items":{"enum":["new","paid"]}},"note":{"type":"string"}}}}`)
	for name, args := range map[string][]string{"plain": {"parse", file}, "schema": {"parse", file, "--schema", schema}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := command(b, args...).Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
