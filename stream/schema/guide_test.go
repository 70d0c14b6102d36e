package schema_test

import (
	"fmt"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

func ExampleSchema_Guide() {
	s, err := schema.Compile([]byte(`{"properties": {"town": {"type": "string"}, "people": {"type": "integer"}}}`))
	if err != nil {
		panic(err)
	}
	p := partialjson.Parser{Root: s.Root(), Guide: s.Guide(false)}
	for _, token := range []string{`{"town": Little Marsh, "peo`, `ple": 12,500}`} {
		_, _ = p.WriteString(token)
		fmt.Printf("%s\n", p.Snapshot())
	}
	fmt.Println(p.Close())
	// Output:
	// {"town":"Little Marsh"}
	// {"town":"Little Marsh","people":12500}
	// <nil>
}
