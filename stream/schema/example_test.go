package schema_test

import (
	"fmt"
	"log"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

func Example() {
	s, err := schema.Compile([]byte(`{
		"properties": {"serves": {"type": "integer"}, "level": {"enum": ["easy", "hard"]}},
		"required": ["title"]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	value, fixes := s.Coerce([]byte(`{"serves": "4", "level": "medium"}`))
	fmt.Println(string(value), fixes[0].Path)

	problems, err := s.Validate(value)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range problems {
		fmt.Println(p)
	}
	// Output:
	// {"serves":4,"level":"medium"} /serves
	// /level: must be one of "easy", "hard"
	// /title: is required
}

func ExampleSchema_Judge() {
	s, err := schema.Compiler{NoFormats: true}.Compile([]byte(`{"items": {"type": "integer", "minimum": 1}}`))
	if err != nil {
		log.Fatal(err)
	}
	p := partialjson.Parser{Root: s.Root(), Guide: s.Guide(true)}
	if _, err := p.WriteString(`Here you are: ["3", 0,]`); err != nil || p.Close() != nil {
		log.Fatal("no value")
	}
	verdict, err := s.Judge(p.Snapshot(), true)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(verdict.Value), verdict.Problems)
	// Output: [3,0] [/1: must be at least 1]
}

func ExampleFilter() {
	s, err := schema.Compile([]byte(`{"items": {"enum": ["red", "green"]}}`))
	if err != nil {
		log.Fatal(err)
	}
	var p partialjson.Parser
	f := s.NewFilter(true)
	for _, chunk := range []string{`["re`, `d", "GRE`, `EN", "blue", "red"]`} {
		if _, err := p.WriteString(chunk); err != nil {
			log.Fatal(err)
		}
		typed, _ := f.Update(p.Stable())
		fmt.Println(string(typed))
	}
	fmt.Println(f.Violation())
	// Output:
	// [
	// ["red"
	// ["red","green"]
	// /2: must be one of "red", "green"
}

func ExampleFor() {
	type Recipe struct {
		Title  string   `json:"title" jsonschema_description:"Five words at most"`
		Level  string   `json:"level" jsonschema:"enum=easy,enum=hard"`
		Serves *int     `json:"serves" jsonschema:"minimum=1"`
		Steps  []string `json:"steps,omitempty" jsonschema_extras:"x-stream=whole"`
	}
	doc, err := schema.For[Recipe]()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(doc))
	// Output:
	// {"properties":{"title":{"type":"string","description":"Five words at most"},"level":{"type":"string","enum":["easy","hard"]},"serves":{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}]},"steps":{"items":{"type":"string"},"type":"array","x-stream":"whole"}},"additionalProperties":false,"type":"object","required":["title","level","serves"]}
}
