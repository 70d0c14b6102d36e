package toolloop_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/toolloop"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func Example() {
	// A scripted model stands in for a real one.
	model := httptest.NewServer(replay.Script(
		replay.Answer{Calls: []upstream.Call{{Name: "weather", Arguments: `{city: 'Oslo'}`}}},
		replay.Answer{Text: "Take a coat."},
	))
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}

	type place struct {
		City string `json:"city"`
	}
	weather := toolloop.Func("weather", "Today's weather in a city.", func(_ context.Context, p place) (string, error) {
		return "4 °C in " + p.City, nil
	})
	loop := toolloop.Loop{Client: client, Tools: []toolloop.Tool{weather}}
	for event, err := range loop.Stream(ctx, stream.Request{Model: "small", Prompt: "What do I wear in Oslo?"}) {
		switch {
		case err != nil:
			log.Fatal(err)
		case event.Call != nil:
			fmt.Println(event.Call.Name, event.Call.Arguments, "->", event.Call.Output)
		case event.Result != nil:
			fmt.Println(event.Result.Text)
		}
	}
	// Output:
	// weather {"city":"Oslo"} -> 4 °C in Oslo
	// Take a coat.
}
