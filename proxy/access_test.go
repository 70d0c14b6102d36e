package proxy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func answering() *replay.Server { return replay.Script(replay.Answer{Text: card}) }

func TestBadRequests(t *testing.T) {
	t.Parallel()
	model := answering()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Request: 1000, PublicRequest: 100}})
	for _, c := range []struct{ request, body, want, mentions string }{
		{"POST /v1/streams", `{"model":`, "400 bad_request", "JSON"},
		{"POST /v1/streams", `{"model":"m"}`, "400 bad_request", "messages"},
		{"POST /v1/streams", chat(strings.Repeat("x", 1000)), "413 too_large", "1000"},
		{"POST /v1/streams?format=xml", chat(""), "400 bad_request", "ag-ui"},
		{"POST /v1/streams?attempts=0", chat(""), "400 bad_request", "attempts"},
		{"POST /v1/streams?attempts=11", chat(""), "400 bad_request", "10"},
		{"POST /v1/streams?raw=maybe", chat(""), "400 bad_request", "raw"},
		{"POST /v1/streams?upstream=" + n.url, chat(""), "400 bad_request", "no upstream named"},
		{"POST /v1/tasks/card?upstream=other", "{}", "400 bad_request", "upstream"},
		{"POST /v1/tasks/card", "{", "400 bad_request", "JSON"},
		{"POST /v1/tasks/card", chat(""), "413 too_large", "100"},
		{"POST /v1/tasks/other", "{}", "404 not_found", "other"},
		{"GET /v1/streams", "", "405 method_not_allowed", "POST"},
		{"GET /v1/other", "", "404 not_found", "/v1/streams"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r := n.do(method, path, c.body)
		e := event{Data: []byte(r.text())}
		if fmt.Sprint(r.StatusCode, " ", e.get("code")) != c.want || !strings.Contains(e.get("message"), c.mentions) {
			t.Errorf("%s: %d %s", c.request, r.StatusCode, e.Data)
		}
	}
	equal(t, n.do("POST", "/v1/streams", chat(""), "Content-Type", "text/plain").code(), "415 unsupported_media_type")
	equal(t, len(model.Requests()), 0)
	equal(t, n.do("POST", "/v1/streams?format=json", "\uFEFF"+chat("")+"\r\n", "Content-Type", "Application/JSON; charset=utf-8").code(), "200")
}

func TestWithoutAKey(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{})
	for _, host := range []string{"localhost:8080", "LOCALHOST.", "app.localhost", "127.0.0.2", "[::1]:80"} {
		equal(t, n.do("GET", "/metrics", "", "Host", host).code(), "200")
	}
	for _, header := range [][]string{
		{"Host", "example.com"}, {"Host", "localhost.example.com"}, {"Host", "notlocalhost"}, {"Host", "0.0.0.0"},
		{"X-Forwarded-For", "127.0.0.1"}, {"X-Forwarded-Proto", "https"}, {"Forwarded", "for=x"}, {"X-Real-IP", "::1"}, {"Via", "1.1 x"},
	} {
		equal(t, n.do("POST", "/v1/streams", chat(""), header...).code(), "403 key_required")
	}
	w := httptest.NewRecorder()
	n.ServeHTTP(w, httptest.NewRequest("GET", "http://localhost/healthz", nil)) // its peer is not on loopback
	equal(t, w.Code, 403)

	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if listener, err := n.Listen(address); err == nil {
			listener.Close()
			t.Errorf("listened on %s", address)
		}
	}
}

func TestOrigins(t *testing.T) {
	t.Parallel()
	const allowed = "https://app.example.com"
	n := serve(t, answering(), proxy.Config{AllowOrigins: []string{"https://App.example.com:443/"}})
	for origin, want := range map[string]int{allowed: 200, n.url: 200, "http://app.example.com": 403, "http://127.0.0.1:1": 403, "null": 403} {
		r := n.do("POST", "/v1/streams?format=json", chat(""), "Origin", origin)
		equal(t, r.StatusCode, want)
		equal(t, r.Header.Get("Access-Control-Allow-Origin") != "", origin == allowed)
		s, _, err := n.tryDial("Origin", origin)
		if equal(t, err == nil, want == 200); err == nil {
			s.Close()
		}
	}
	r := n.do("OPTIONS", "/v1/streams/ID", "", "Origin", allowed, "Access-Control-Request-Method", "GET", "Access-Control-Request-Headers", "last-event-id")
	equal(t, r.code()+" "+r.Header.Get("Access-Control-Allow-Origin")+" "+r.Header.Get("Access-Control-Allow-Headers"), "204 "+allowed+" last-event-id")
	equal(t, n.do("OPTIONS", "/v1/streams", "", "Origin", "https://example.org").code(), "403 forbidden_origin")
}

func TestBadConfigs(t *testing.T) {
	t.Parallel()
	for _, c := range []proxy.Config{
		{AllowOrigins: []string{"app.example.com"}}, {AllowOrigins: []string{"https://example.com/app"}}, {AllowOrigins: []string{"https://*.example.com"}},
		{AllowOrigins: []string{"://"}}, {StateKey: "short"}, {TrustedProxies: []string{"nginx"}}, {Limits: proxy.Limits{Streams: -1}}, {Tasks: map[string]proxy.Task{"t": {}}},
		{Upstreams: map[string]*upstream.Upstream{"": nil}}, {Upstreams: map[string]*upstream.Upstream{"local": {URL: "localhost"}}},
	} {
		if _, err := proxy.New(c); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestWithAKey(t *testing.T) {
	t.Parallel()
	model := answering()
	n := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := fmt.Sprint(r.Header); strings.Contains(sent, apiKey) || strings.Contains(sent, "biscuit") {
			t.Errorf("the upstream got %s", sent)
		}
		model.ServeHTTP(w, r)
	}), proxy.Config{APIKey: apiKey, Demo: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})})
	for request, without := range map[string]string{
		"POST /v1/streams": "401 unauthorized", "POST /v1/tasks/private": "401 unauthorized", "GET /metrics": "401 unauthorized",
		"POST /v1/tasks/card": "200", "GET /healthz": "200", "GET /": "200", "GET " + n.detach(withKey...): "200",
	} {
		method, path, _ := strings.Cut(request, " ")
		equal(t, n.do(method, path, chat("")).code(), without)
		equal(t, n.do(method, path, chat(""), "Authorization", "Bearer wrong").code(), without)
		equal(t, n.do(method, path, chat(""), "Authorization", "bearer "+apiKey, "Cookie", "biscuit", "Host", "example.com").code(), "200")
	}
	equal(t, n.do("POST", "/v1/tasks/unknown", "").code(), "401 unauthorized")
}

func TestPublicRate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trusted []string
		calls   []string // X-Forwarded-For, and the status
	}{
		"the header is ignored": {nil, []string{"192.0.2.1 200", "192.0.2.2 429"}},
		"behind trusted proxies": {[]string{"127.0.0.1", "10.0.0.0/8"}, []string{
			"192.0.2.1 200", "192.0.2.2 200", "192.0.2.9,192.0.2.1 429", "192.0.2.2,10.1.1.1 429", "2001:db8::1 200", "2001:db8::2 429",
		}},
	} {
		n := serve(t, answering(), proxy.Config{APIKey: apiKey, TrustedProxies: c.trusted, Limits: proxy.Limits{PublicRate: 1}})
		for _, call := range c.calls {
			forwarded, want, _ := strings.Cut(call, " ")
			r := n.do("POST", "/v1/tasks/card?format=json", "", "X-Forwarded-For", forwarded)
			if fmt.Sprint(r.StatusCode) != want || (r.Header.Get("Retry-After") != "") != (want == "429") {
				t.Errorf("%s: %s: got %s", name, call, r.code())
			}
		}
		watch().expect(t, n.dial("X-Forwarded-For", "192.0.2.1").send(`{"type":"start","ref":"a","task":"card"}`), "rate_limited")
		equal(t, n.do("POST", "/v1/tasks/card?format=json", "", withKey...).code(), "200")
	}
}

func TestSecretsStayIn(t *testing.T) {
	t.Parallel()
	n := serve(t, replay.Func(func(body []byte) replay.Answer {
		if strings.Contains(string(body), "secret") {
			return replay.Answer{Status: 403, Error: "org-42 with " + upstreamKey + " may not say secret"}
		}
		return replay.Answer{Text: `{"name":"Babbage","age":"Babbage"}`}
	}), proxy.Config{APIKey: apiKey})
	own := watch().expect(t, n.do("POST", "/v1/tasks/card", "", withKey...), "upstream")
	if told := own.last.get("message"); !strings.Contains(told, "org-42") || strings.Contains(told, upstreamKey) {
		t.Errorf("the key's holder was told %q", told)
	}
	watch().expect(t, n.do("POST", "/v1/streams", chat("Countess"), withKey...), "invalid")
	seen := n.log.String() + n.do("GET", "/metrics", "", withKey...).text()
	for _, secret := range []string{"Countess", "Babbage", apiKey, idOf(own.path)} {
		equal(t, strings.Contains(seen, secret), false)
	}
	equal(t, strings.Contains(seen, `"outcome":"upstream"`) && strings.Contains(seen, `"upstream_status":403`), true)
	seen += n.do("GET", own.path, "").text() + n.do("POST", "/v1/tasks/card?format=ag-ui", `{"threadId":"","runId":""}`).text()
	for _, secret := range []string{"org-42", "secret", upstreamKey} {
		equal(t, strings.Contains(seen, secret), false)
	}
}
