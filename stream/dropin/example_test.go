package dropin_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const inJSONMode = `{"model":"m","messages":[{"role":"user","content":"A planet, in JSON."}],"response_format":{"type":"json_object"}}`

func printAnswer(response *http.Response, err error) {
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var body struct {
		Choices []struct{ Message struct{ Content string } }
	}
	err = json.NewDecoder(response.Body).Decode(&body)
	fmt.Println(body.Choices[0].Message.Content, err)
}

func ExampleTransport() {
	model := httptest.NewServer(replay.Script(replay.Answer{Text: "```json\n{name: 'Mars',}\n```"})) // scripted
	defer model.Close()

	client := &http.Client{Transport: &dropin.Transport{Options: dropin.Options{Hold: dropin.HoldAll}}} // give it to your SDK
	printAnswer(client.Post(model.URL+"/v1/chat/completions", "application/json", strings.NewReader(inJSONMode)))
	// Output: {"name":"Mars"} <nil>
}

func ExamplePrepare() {
	model := httptest.NewServer(replay.Script(replay.Answer{Text: "{name: 'Mars'}"})) // scripted
	defer model.Close()

	u := &upstream.Upstream{URL: model.URL}
	server := httptest.NewServer(http.StripPrefix("/v1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		exchange, err := dropin.Prepare(u, r, body, dropin.Options{})
		if err != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = w.Write(dropin.ErrorBody(r, http.StatusServiceUnavailable, "overloaded", err.Error()))
		} else if exchange.Serve(r.Context(), w, nil).Broken {
			panic(http.ErrAbortHandler)
		}
	})))
	defer server.Close()

	printAnswer(http.Post(server.URL+"/v1/chat/completions", "application/json", strings.NewReader(inJSONMode)))
	// Output: {"name":"Mars"} <nil>
}
