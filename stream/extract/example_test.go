package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/extract"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func Example() {
	// A scripted model stands in for a real one.
	model := httptest.NewServer(replay.Script(
		replay.Answer{Text: `{"shop":"Ada's","items":["tea"]}`},
		replay.Answer{Text: `{"shop":null,"items":["tea","cake"]}`},
	))
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	ctx, document := context.Background(), "Receipt from Ada's: one tea.\n\nLater: another tea, and cake."
	receipt := json.RawMessage(`{"type":"object","required":["shop","items"],
		"properties":{"shop":{"type":"string"},"items":{"type":"array","items":{"type":"string"}}}}`)

	job := extract.Job{Client: client, PartSize: 40, Concurrency: 1, Request: func(text string) (stream.Request, error) {
		return stream.Request{Model: "small", Prompt: "List what was bought.\n\n" + text, Schema: receipt}, nil
	}}
	result, err := job.Run(ctx, document)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", result.Value)
	// Output: {"shop":"Ada's","items":["tea","tea","cake"]}
}
