package upstream_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func ExampleUpstream_Generate() {
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `{"city":"Oslo"}`}))
	defer model.Close()

	u := &upstream.Upstream{URL: model.URL}
	request := upstream.Request{
		Model:    "scripted",
		Messages: []upstream.Message{{Role: "user", Text: "Name a city, in JSON."}},
		Retries:  2,
	}
	reply, err := u.Generate(context.Background(), request, func(d upstream.Delta) bool {
		if d.Kind == upstream.Text {
			fmt.Printf("%s", d.Text)
		}
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\n%s after %d request\n", reply.Finish, reply.Requests)
	// Output:
	// {"city":"Oslo"}
	// stop after 1 request
}
