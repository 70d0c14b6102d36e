package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A task written in Go, in front of a scripted model.
func Example() {
	model := httptest.NewServer(replay.Script(replay.Answer{Text: "Sure! ```json\n{'title': 'Dal',}\n```"}))
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}

	p, err := proxy.New(proxy.Config{
		Logger: slog.New(slog.DiscardHandler),
		Tasks: map[string]proxy.Task{"recipe": {
			Prepare: func(input json.RawMessage, ask stream.Options) (stream.Run, error) {
				return client.Prepare(stream.Request{Model: "small", Prompt: "A recipe for " + string(input), Options: ask})
			},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(p)
	defer server.Close()
	defer p.Shutdown(context.Background()) //nolint:errcheck // it fails only when its context ends

	response, err := http.Post(server.URL+"/v1/tasks/recipe?format=text", "application/json", strings.NewReader(`"lentils"`))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	fmt.Println(string(text), err)
	// Output: {"title":"Dal"} <nil>
}

// Your own login decides who may run which task, by either transport.
func ExampleConfig_authorize() {
	userOf := func(r *http.Request) string { return r.Header.Get("X-Test-User") } // stands in for your sessions
	echo := proxy.Task{Prepare: func(input json.RawMessage, ask stream.Options) (stream.Run, error) {
		return stream.Client{}.Prepare(stream.Request{Draft: string(input), Options: ask})
	}}
	tasks, logger := map[string]proxy.Task{"recipe": echo, "payroll": echo}, slog.New(slog.DiscardHandler)

	p, err := proxy.New(proxy.Config{
		Tasks:  tasks,
		Logger: logger,
		Authorize: func(r *http.Request) (*proxy.User, error) {
			name := userOf(r)
			if name == "" {
				return nil, nil
			}
			return &proxy.User{Subject: name, Tasks: []string{"recipe"}}, nil
		},
		OnEnd: func(e proxy.Ending) { fmt.Println(e.Subject, e.Task, e.Outcome) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Shutdown(context.Background()) //nolint:errcheck // it fails only when its context ends

	for _, task := range []string{"recipe", "payroll"} {
		r, w := httptest.NewRequest("POST", "/v1/tasks/"+task, strings.NewReader("{}")), httptest.NewRecorder()
		r.Header = http.Header{"Content-Type": {"application/json"}, "X-Test-User": {"ada"}}
		p.ServeHTTP(w, r)
		fmt.Println(w.Code)
	}
	// Output:
	// ada recipe done
	// 200
	// 403
}
