package toolloop_test

import (
	"context"
	"encoding/json"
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

func ExampleRaw() {
	// A scripted model stands in for a real one.
	model := httptest.NewServer(replay.Script(
		replay.Answer{Calls: []upstream.Call{{Name: "screenshot", Arguments: `{"screen": "2"}`}}},
		replay.Answer{Text: "It is blank."},
	))
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	png := []byte("\x89PNG")

	schema := `{"type": "object", "properties": {"screen": {"type": "integer"}}}`
	screenshot := toolloop.Raw("screenshot", "Shows a screen.", schema, func(_ context.Context, arguments json.RawMessage) (toolloop.Output, error) {
		return toolloop.Output{Text: "Taken with " + string(arguments), Files: []upstream.File{{MediaType: "image/png", Data: png}}}, nil
	})

	result, err := toolloop.Loop{Client: client, Tools: []toolloop.Tool{screenshot}}.Run(ctx, stream.Request{Model: "small", Prompt: "What is on screen 2?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Messages[2].Text)
	fmt.Println(result.Text)
	// Output:
	// Taken with {"screen":2}
	// It is blank.
}

func ExampleLoop_Run() {
	// A scripted model stands in for a real one. Its second answer is an error.
	model := httptest.NewServer(replay.Script(
		replay.Answer{Calls: []upstream.Call{{Name: "pay"}}},
		replay.Answer{Status: 401},
		replay.Answer{Text: "Paid."},
	))
	defer model.Close()
	ctx, client := context.Background(), stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	pay := toolloop.Func("pay", "Pays the bill.", func(context.Context, struct{}) (string, error) {
		fmt.Println("paying")
		return "ok", nil
	})
	loop := toolloop.Loop{Client: client, Tools: []toolloop.Tool{pay}}

	request := stream.Request{Model: "small", Prompt: "Pay the bill."}
	result, err := loop.Run(ctx, request)
	if err != nil && result != nil {
		request.Prompt, request.Messages = "", result.Messages
		result, err = loop.Run(ctx, request) // the bill is not paid twice
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output:
	// paying
	// Paid.
}
