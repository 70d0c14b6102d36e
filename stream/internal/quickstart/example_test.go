// This is the program with which docs/stream.md begins.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

type City struct {
	Name   string `json:"name"`
	People int    `json:"people"`
}

func main() {
	// A stand-in for a model, so that this runs without a key.
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `Sure! {name: 'Oslo', people: "717710",}`}))
	defer model.Close()

	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	request := stream.Request{Model: "gpt-4o-mini", Prompt: "Describe Norway's capital."}
	for city, err := range stream.Of[City](context.Background(), client, request, nil) {
		if err != nil {
			log.Fatal(err)
		}
		if city.Kind == stream.Done { // before that, city.Value is what has arrived
			fmt.Printf("%+v\n", city.Value)
		}
	}
}

func Example() {
	main()
	// Output: {Name:Oslo People:717710}
}
