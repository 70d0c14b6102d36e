package stream_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func ExampleResult_fixes() {
	model := httptest.NewServer(replay.Script( // scripted answers in place of a vendor
		replay.Answer{Text: `{"name": "Ada", "age": "36", "email": "ada at example"}`},
		replay.Answer{Text: `{"email": "ada@example.org"}`},
	))
	defer model.Close()

	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	result, err := stream.Wait(client.Stream(context.Background(), stream.Request{
		Model:  "gpt-4o-mini",
		Prompt: "Ada is 36. Her address is ada@example.org.",
		Schema: []byte(`{"properties": {"age": {"type": "integer"}, "email": {"format": "email"}}}`),
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Value))
	for _, fix := range result.Fixes {
		fmt.Println(fix.Kind, fix.Path)
	}
	// Output:
	// {"name":"Ada","age":36,"email":"ada@example.org"}
	// coerced /age
	// patch_replace /email
}
