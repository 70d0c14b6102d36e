package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"regexp"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// generate runs a stream whose scripted model gives each answer a token at a time.
func generate(doc json.RawMessage, answers ...[][]byte) *stream.Result {
	model := upstream.ModelFunc(func(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		for _, token := range answers[0] {
			yield(upstream.Delta{Text: token})
		}
		answers = answers[1:]
		return upstream.Reply{}, nil
	})
	return must(stream.Wait(stream.Client{Model: model}.Stream(context.Background(), stream.Request{Prompt: "Go.", Schema: doc})))
}

// typedStreams times package stream without a network: the request, parsing, typing and
// one partial for each token, then validation.
func typedStreams() {
	t := table{
		"typed", "Package stream with a schema, in nanoseconds a token, and at 16 KB as multiples of one json.Valid:",
		[]string{"Document", "1 KB", "16 KB", "256 KB", "2,560 KB", "All", "Of that, validation", "The library alone"},
	}
	for _, shape := range shapes.All {
		t.row(shape.Name, func() (cells []string) {
			for _, kb := range append(sizes, 2560) {
				tokens := shapes.Tokens(shape.Text(kb << 10))
				ns := fastest(func() { generate(shape.Schema, tokens) })
				cells = append(cells, figure(ns[0]/float64(len(tokens))))
			}
			tokens, s := shapes.Tokens(shape.Text(16<<10)), must(schema.Compile(shape.Schema))
			value := generate(shape.Schema, tokens).Value
			ns := fastest(func() { json.Valid(value) }, func() { generate(shape.Schema, tokens) }, func() { must(s.Judge(value, false)) },
				libraryAlone(shape.Schema, value))
			return append(cells, figure(ns[1]/ns[0]), figure(ns[2]/ns[0]), figure(ns[3]/ns[0]))
		})
	}
}

// libraryAlone is the job of the validation library as it comes, on a value that is already decoded.
func libraryAlone(doc, value []byte) func() {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	check(compiler.AddResource("answer.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(doc)))))
	s, decoded := must(compiler.Compile("answer.json")), must(jsonschema.UnmarshalJSON(bytes.NewReader(value)))
	return func() { check(s.Validate(decoded)) }
}

// faults are ways to spoil records, each as a replacement, with the reply that a repair needs.
var faults = []struct{ name, pattern, replacement, reply string }{
	{"guided: unquoted enums", `"status":"(\w+)"`, `"status":$1`, ""},
	{"guided: rows without closers", `\},\{"id"`, `,{"id"`, ""},
	{"coerced: numbers in quotes", `"price":([\d.]+)`, `"price":"$1"`, ""},
	{"coerced: keys in another case", `"in_stock"`, `"inStock"`, ""},
	{"coerced: a wrapper", `^.*$`, `{"result":$0}`, ""},
	{"repaired: one value", `"id":1,`, `"id":0,`, `{"id":1}`},
}

// mendedStreams times answers that end as the same value as clean records.
func mendedStreams() {
	t := table{"mended", "A stream of faulty records, as a multiple of one of clean records:", []string{"Fault", "1 KB", "16 KB", "256 KB"}}
	doc := shapes.Records.Schema
	for _, fault := range faults {
		t.row(fault.name, func() (cells []string) {
			for _, kb := range sizes {
				text := shapes.Records.Text(kb << 10)
				clean, reply := shapes.Tokens(text), shapes.Tokens([]byte(fault.reply))
				faulty := shapes.Tokens(regexp.MustCompile(fault.pattern).ReplaceAll(text, []byte(fault.replacement)))
				if result := generate(doc, faulty, reply); result.FixCount == 0 || !bytes.Equal(result.Value, text) {
					log.Fatalf("%s: %d fixes gave %s", fault.name, result.FixCount, result.Value)
				}
				ns := fastest(func() { generate(doc, clean) }, func() { generate(doc, faulty, reply) })
				cells = append(cells, figure(ns[1]/ns[0]))
			}
			return cells
		})
	}
}
