package replay_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func ExampleScript() {
	model := replay.Script(replay.Answer{Status: 429}, replay.Answer{Text: `{"ok":true}`})
	server := httptest.NewServer(model)
	defer server.Close()

	u := &upstream.Upstream{URL: server.URL}
	request := upstream.Request{Model: "any", Messages: []upstream.Message{{Role: "user", Text: "Well?"}}}
	retries := 1
	reply, err := u.Call(context.Background(), request, &retries, func(upstream.Delta) bool { return true })
	fmt.Println(reply.Text, err, len(model.Requests()))
	// Output: {"ok":true} <nil> 2
}
