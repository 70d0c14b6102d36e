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

func ExampleTyped() {
	model := httptest.NewServer(replay.Script( // a scripted answer in place of a vendor
		replay.Answer{Text: `{"title": "The Fox", "text": "A fox ran home."}`},
	))
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	request := stream.Request{Model: "gpt-4o-mini", Prompt: "Tell a story."}

	type Story struct {
		Title string `json:"title"`
		Text  string `json:"text"`
	}
	titled := false
	for story, err := range stream.Of[Story](ctx, client, request, nil) {
		if err != nil {
			log.Fatal(err)
		}
		if !titled && story.Complete("/title") {
			titled = true
			fmt.Println("#", story.Value.Title)
		}
		for _, piece := range story.Appended() {
			if piece.Path == "/text" {
				fmt.Print(piece.Text)
			}
		}
	}
	// Output:
	// # The Fox
	// A fox ran home.
}

func ExampleRequest_image() {
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `{"total": 12.5}`})) // scripted
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	photo := []byte("\x89PNG")

	request := stream.Request{Model: "gpt-4o-mini", Messages: []upstream.Message{
		{Role: "user", Text: "What is the total?", Files: []upstream.File{{MediaType: "image/png", Data: photo}}},
	}}
	result, err := stream.Wait(client.Stream(ctx, request))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Value))
	// Output: {"total":12.5}
}
