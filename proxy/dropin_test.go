package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const message = `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"hi"}],"output_config":{"format":{"type":"json_schema","schema":` + cardSchema + `}}}`

func streamed(body string) string { return `{"stream":true,` + body[1:] }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in %s", part, text)
		}
	}
}

func TestDropinKeysAndHeaders(t *testing.T) {
	t.Parallel()
	script := replay.Script(replay.Answer{Text: `{"name":"Ada Lovelace"}`, Header: http.Header{
		"Request-Id": {"req_1"}, "Anthropic-Ratelimit-Tokens-Remaining": {"5"}, "Set-Cookie": {"a=b"}, "Anthropic-Organization-Id": {"org"},
	}}, replay.Answer{Text: `{"age":36}`})
	model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := fmt.Sprint(r.URL, r.Header["X-Api-Key"], r.Header["Authorization"], r.Header["Anthropic-Version"], r.Header["Anthropic-Beta"], r.Header["Cookie"])
		equal(t, got, "/messages?beta=true ["+upstreamKey+"] [] [2030-01-01] [ours,theirs] []")
		script.ServeHTTP(w, r)
	})
	n := serve(t, model, proxy.Config{APIKey: apiKey, Upstreams: map[string]*upstream.Upstream{"": {Header: http.Header{"Anthropic-Beta": {"ours"}}}}})
	r := n.do("POST", "/v1/messages?beta=true&attempts=2", message, "X-Api-Key", apiKey, "Anthropic-Version", "2030-01-01", "Anthropic-Beta", "theirs", "Cookie", "c=d")
	contains(t, r.text(), `\"age\":36`, `"streamproxy":{"attempts":2`)
	equal(t, fmt.Sprint(r.Header["Request-Id"], r.Header["Anthropic-Ratelimit-Tokens-Remaining"], r.Header["Set-Cookie"], r.Header["Anthropic-Organization-Id"]), "[req_1] [5] [] []")
	eventually(t, "the ending is logged", func() bool { return strings.Contains(n.log.String(), `"outcome":"done","attempts":2`) })
	equal(t, n.metric(`fixes_total{kind="patch_add"}`), 1)
}

func TestDropinRefusalsTakeTheVendorsForm(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{APIKey: apiKey, Limits: proxy.Limits{Streams: 1}})
	contains(t, n.do("POST", "/v1/chat/completions", chat("hi"), "Authorization", "Bearer wrong").text(), `{"error":{"message":"`, `"code":"unauthorized"`)
	contains(t, n.do("GET", "/v1/models", "", "Anthropic-Version", "1").text(), `{"type":"error","error":{"type":"authentication_error"`)
	contains(t, n.do("POST", "/v1/responses", "{}", append(withKey, "Streamproxy-Hold", "some")...).text(), "hold must be all or none")
	contains(t, n.do("POST", "/v1/responses", "{}", append(withKey, "Streamproxy-Attempts", "0")...).text(), "attempts must be")

	equal(t, n.do("POST", "/v1/responses", "{}", append(withKey, "Content-Encoding", "gzip")...).StatusCode, http.StatusUnsupportedMediaType)

	model.say(`{"name":"Ada`)
	running := n.do("POST", "/v1/chat/completions", streamed(chat("hi")), withKey...)
	r := n.do("POST", "/v1/messages", message, withKey...)
	equal(t, r.StatusCode, http.StatusServiceUnavailable)
	contains(t, r.text(), `"type":"overloaded_error"`)
	equal(t, model.calls.Load(), 1)

	running.Body.Close()
	model.awaitHangUp(t)
	eventually(t, "all is given back", func() bool { return n.metric("open_streams") == 0 && n.metric("memory_bytes") == 0 })
	equal(t, n.metric(`streams_total{outcome="cancelled",task=""}`), 1)
}

func TestDropinHidesTheUpstreamsKey(t *testing.T) {
	t.Parallel()
	n := serve(t, replay.Script(replay.Answer{Status: 401, Error: "bad key " + upstreamKey}), proxy.Config{})
	for _, body := range []string{chat("hi"), `{"model":"m"}`} {
		r := n.do("POST", "/v1/chat/completions", body)
		equal(t, fmt.Sprint(r.StatusCode, r.text()), `401{"type":"error","error":{"message":"bad key [redacted]"}}`)
	}
}

func TestDropinRelaysOtherPaths(t *testing.T) {
	t.Parallel()
	n := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s %s%s", r.Method, r.URL, body, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"))
	}), proxy.Config{})
	equal(t, n.do("GET", "/v1/models?limit=2", "").text(), "GET /models?limit=2  Bearer "+upstreamKey)
	equal(t, n.do("GET", "/v1/models/org/name", "", "Anthropic-Version", "1").text(), "GET /models/org/name  "+upstreamKey)
	equal(t, n.do("POST", "/v1/embeddings", `{ "input": 1 }`).text(), `POST /embeddings { "input": 1 } Bearer `+upstreamKey)
	equal(t, n.do("POST", "/v1/messages/count_tokens", message).text(), "POST /messages/count_tokens "+message+" "+upstreamKey)
	contains(t, n.do("GET", "/v1/models/..%2Ffiles", "").text(), "leads out")
	eventually(t, "they are counted", func() bool { return n.metric(`streams_total{outcome="relayed",task=""}`) == 4 })
}

func TestDropinNeverLooksFinished(t *testing.T) {
	t.Parallel()
	n := serve(t, replay.Script(replay.Answer{Text: `{"name":"Ada`, Finish: "hang"}), proxy.Config{Limits: proxy.Limits{Deadline: time.Second}})
	checked := n.do("POST", "/v1/chat/completions", streamed(chat("hi")))
	plain := n.do("POST", "/v1/chat/completions", `{"model":"m","stream":true}`)
	contains(t, checked.text(), `"code":"timeout"`)
	if text, err := io.ReadAll(plain.Body); err == nil {
		t.Errorf("the relayed stream ended cleanly after %s", text)
	}
}
