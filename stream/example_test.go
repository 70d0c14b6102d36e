package stream_test

import (
	"context"
	"errors"
	"fmt"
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
