package upstream_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func ExampleUpstream_Call() {
	model := httptest.NewServer(replay.Script(replay.Answer{Pieces: []string{`{"city":`, `"Oslo"}`}}))
	defer model.Close()

	u := &upstream.Upstream{URL: model.URL}
	request := upstream.Request{
		Model:    "scripted",
		Messages: []upstream.Message{{Role: "user", Text: "Name a city, in JSON."}},
	}
	retries := 2
	reply, err := u.Call(context.Background(), request, &retries, func(d upstream.Delta) bool {
		if d.Kind == upstream.Text {
			fmt.Printf("%s\n", d.Text)
		}
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Finish, reply.Text)
	// Output:
	// {"city":
	// "Oslo"}
	// stop {"city":"Oslo"}
}
