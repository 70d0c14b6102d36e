package stream_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"net/http/httptest"
	"strings"
	"testing/iotest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func ExampleClient_Stream() {
	model := httptest.NewServer(replay.Script( // scripted answers in place of a vendor
		replay.Answer{Text: `{"name": "Ada", "email": "ada at example"}`},
		replay.Answer{Text: `{"name": "Ada", "email": "ada@example.org"}`},
	))
	defer model.Close()
	ctx := context.Background()

	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	request := stream.Request{
		Model:  "gpt-4o-mini",
		Prompt: "Who wrote the first program?",
		Schema: []byte(`{"properties": {"name": {"type": "string"}, "email": {"format": "email"}}}`),
	}
	for event, err := range client.Stream(ctx, request) {
		if err != nil {
			log.Fatal(err)
		}
		switch event.Kind {
		case stream.Partial:
			render(event.Value)
		case stream.Repair:
			fmt.Println("repairing", event.Errors[0].Path)
		case stream.Done:
			fmt.Println(string(event.Value))
		}
	}
	// Output:
	// repairing /email
	// {"name":"Ada","email":"ada@example.org"}
}

func render(any) {}

func ExampleOf() {
	model := httptest.NewServer(replay.Script( // scripted answers in place of a vendor
		replay.Answer{Text: `{"title": "Toast", "steps": []}`},
		replay.Answer{Text: `{"title": "Toast", "steps": ["Slice.", "Heat."]}`},
	))
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}

	type Recipe struct {
		Title string   `json:"title"`
		Steps []string `json:"steps"`
	}
	check := func(r Recipe) error {
		if len(r.Steps) == 0 {
			return errors.New("a recipe needs steps")
		}
		return nil
	}
	for recipe, err := range stream.Of(ctx, client, stream.Request{Model: "gpt-4o-mini", Prompt: "Toast?"}, check) {
		if err != nil {
			log.Fatal(err)
		}
		render(recipe.Value)
		if recipe.Kind == stream.Done {
			fmt.Println(recipe.Value, "after", recipe.Result.Attempts, "attempts")
		}
	}
	// Output: {Toast [Slice. Heat.]} after 2 attempts
}

func ExampleParse() {
	text := iotest.OneByteReader(strings.NewReader(`{size: "Large", n: "2"}`))
	schema := []byte(`{"properties": {"size": {"enum": ["small", "large"]}, "n": {"type": "integer"}}}`)
	for event, err := range stream.Parse(text, schema, stream.Options{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(event.Value))
	}
	// Output:
	// {}
	// {"size":"large"}
	// {"size":"large","n":2}
	// {"size":"large","n":2}
}

// sdk stands in for a vendor's client. Its answer is scripted.
var sdk = struct {
	Tokens func(ctx context.Context, prompt string, schema []byte) iter.Seq2[string, error]
}{func(context.Context, string, []byte) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { _ = yield(`{"city": "Os`, nil) && yield(`lo"}`, nil) }
}}

func ExampleClient_ownModel() {
	ctx := context.Background()
	model := upstream.ModelFunc(func(ctx context.Context, r upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		var prompt strings.Builder
		for _, m := range r.Messages { // after a bad answer, they go on to ask for a repair
			fmt.Fprintf(&prompt, "%s: %s\n", m.Role, m.Text)
		}
		for token, err := range sdk.Tokens(ctx, r.System+"\n"+prompt.String(), r.Schema) {
			if err != nil || !yield(upstream.Delta{Text: []byte(token)}) {
				return upstream.Reply{}, err
			}
		}
		return upstream.Reply{}, nil
	})
	client := stream.Client{Model: model}

	for event, err := range client.Stream(ctx, stream.Request{Prompt: "Name a city."}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(event.Value))
	}
	// Output:
	// {"city":"Os"}
	// {"city":"Oslo"}
	// {"city":"Oslo"}
}

func ExampleRequest_draft() {
	ctx := context.Background()
	request := stream.Request{
		Tools:      []upstream.Tool{{Name: "forecast", Schema: []byte(`{"properties": {"days": {"type": "integer"}}}`)}},
		DraftCalls: []upstream.Call{{ID: "call_1", Name: "forecast", Arguments: `{days: "3",}`}},
	}
	result, err := stream.Wait(stream.Client{}.Stream(ctx, request))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Message.Calls[0].Arguments)
	// Output: {"days":3}
}
