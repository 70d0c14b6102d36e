package proxy_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func overloaded(t *testing.T, r *reply) {
	t.Helper()
	equal(t, r.code(), "503 overloaded")
	equal(t, r.Header.Get("Retry-After"), "2")
}

func (n *node) awaitIdle() {
	n.t.Helper()
	for _, series := range []string{"open_streams", "open_readers", "open_sockets", "memory_bytes"} {
		eventually(n.t, series+" is 0", func() bool { return n.metric(series) == 0 })
	}
}

func TestCountLimits(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Streams: 1, Followers: 1}})
	v, r := halfway(t, model, n, "")
	overloaded(t, n.do("POST", "/v1/streams", chat("hi")))
	follower := n.do("GET", v.path, "")
	overloaded(t, n.do("GET", v.path, ""))
	overloaded(t, n.do("GET", "/v1/ws", ""))
	model.say(secondHalf, stop)
	v.expect(t, r, card)
	watch().expect(t, follower, card)
	n.awaitIdle()
	halfway(t, model, n, "")
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Memory: 1 << 20}})
	equal(t, n.do("POST", "/v1/streams", chat(strings.Repeat("x", 200<<10))).code(), "413 too_large")
	n.detach()
	model.say(firstHalf, strings.Repeat("x", 1<<20))
	model.awaitHangUp(t)
	n.awaitIdle()
	equal(t, n.metric(`streams_total{outcome="too_large",task=""}`), 1)

	// With its reader beside it, a stream still gets its ending.
	v, r := halfway(t, model, n, "format=patch")
	for !v.ended() {
		model.say(strings.Repeat("x", 5<<10))
		if e, err := r.next(); err != nil || v.take(e) != nil {
			t.Fatal(err)
		}
	}
	equal(t, v.outcome(), "too_large")
	n.awaitIdle()
}

func TestOldestEndingsLeaveFirst(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{Limits: proxy.Limits{Retained: 4000}})
	var paths []string
	for range 20 {
		paths = append(paths, watch().expect(t, n.do("POST", "/v1/streams", chat("hi")), card).path)
	}
	equal(t, n.do("GET", paths[0], "").code(), "404 not_found")
	equal(t, n.do("GET", paths[19], "").code(), "200")
	equal(t, n.metric("retained_bytes") <= 4000, true)
}

func TestStalledClientsAreDropped(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Stall: 300 * time.Millisecond}})
	model.say(firstHalf)
	n.do("POST", "/v1/streams?format=text", chat("hi"))
	model.say(strings.Repeat("x", 12<<20))
	model.awaitHangUp(t)

	body, sender := io.Pipe()
	defer sender.Close()
	response, err := n.client.Post(n.url+"/v1/streams", "application/json", body)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, (&reply{Response: response, t: t}).code(), "400 bad_request")
	n.awaitIdle()
}

func TestSilenceIsNoStallOverHTTP2(t *testing.T) {
	t.Parallel()
	const stall = 500 * time.Millisecond
	model := newPuppet()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Stall: stall}})
	server := httptest.NewUnstartedServer(n)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	n.url, n.client = server.URL, server.Client()
	v, r := halfway(t, model, n, "")
	equal(t, r.ProtoMajor, 2)
	time.Sleep(2 * stall)
	model.say(secondHalf, stop)
	v.expect(t, r, card)
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	usage := upstream.Usage{InputTokens: 10, OutputTokens: 3}
	n := serve(t, replay.Script(replay.Answer{Text: badCard, Usage: usage}, replay.Answer{Text: `{"age":"36"}`, Usage: usage}), proxy.Config{})
	n.do("POST", "/v1/tasks/card?format=json", "").text()
	equal(t, n.do("POST", "/v1/tasks/card?format=json&coerce=false&attempts=1", "").code(), "422 invalid")
	n.do("POST", "/v1/tasks/made-up", "").text()
	for series, want := range map[string]float64{
		`streams_total{outcome="done",task="card"}`: 1, `attempts_sum{task="card"}`: 3, `fixes_total{kind="patch_replace"}`: 1,
		`tokens_total{direction="input",task="card"}`: 30, `first_partial_seconds_count{task="card"}`: 2, `refusals_total{code="not_found"}`: 1,
	} {
		if got := n.metric(series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
}

func TestDrainLetsStreamsEnd(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		v, r := halfway(t, model, a, "format=patch")
		result := a.shutDown(t.Context())
		equal(t, a.do("POST", "/v1/streams", chat("hi")).code(), "503 draining")
		follower := b.do("GET", v.path, "")
		model.say(secondHalf, stop)
		v.expect(t, r, card)
		watch().expect(t, follower, card)
		equal(t, result(), nil)
	})
}

func TestDrainEndsTheRest(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		v, r := halfway(t, model, a, "format=patch")
		s, follower := a.dial().send(`{"type":"follow","ref":"a","stream":%q}`, idOf(v.path)), b.do("GET", v.path, "")
		onSocket := watch().until(t, s, halfCard)
		ctx, timeUp := context.WithCancel(t.Context())
		result := a.shutDown(ctx)
		timeUp()
		v.expect(t, r, "lost")
		onSocket.expect(t, s, "lost")
		equal(t, watch().expect(t, follower, "lost").last.get("message"), "the server is shutting down")
		equal(t, result(), context.Canceled)
		_, err := s.next()
		equal(t, websocket.IsCloseError(err, websocket.CloseGoingAway), true)
	})
}

// A node that stops cannot end another's stream. Its readers must move on.
func TestDrainOfAFollowingNode(t *testing.T) {
	t.Parallel()
	model, config := newPuppet(), proxy.Config{Redis: startRedis(t).url()}
	a, b := serve(t, model, config), serve(t, model, config)
	path := a.detach()
	model.say(firstHalf)
	r, text := b.do("GET", path+"?format=patch", ""), b.do("GET", path+"?format=text", "")
	v := watch().until(t, r, halfCard)
	ctx, timeUp := context.WithCancel(t.Context())
	timeUp()
	equal(t, b.Shutdown(ctx), context.Canceled)
	_, err := r.next()
	equal(t, err, io.ErrUnexpectedEOF)
	spoiled, _ := io.ReadAll(text.Body)
	equal(t, strings.Contains(string(spoiled), "\n"+`{"code":"lost"`), true)
	model.say(secondHalf, stop)
	v.expect(t, a.do("GET", path+"?format=patch", "", "Last-Event-ID", v.last.ID), card)
}

func TestServe(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	const stall = 200 * time.Millisecond
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Drain: time.Millisecond, Stall: stall}})
	listener, err := n.Listen("localhost:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, signal := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- n.Serve(ctx, listener) }()
	n.url = "http://" + listener.Addr().String()
	v, r := halfway(t, model, n, "")
	follower := n.do("GET", v.path, "")
	time.Sleep(2 * stall) // the server's timeouts leave streams alone
	signal()
	v.expect(t, r, "lost")
	watch().expect(t, follower, "lost")
	equal(t, <-served, nil)
	if _, err := n.try(http.MethodGet, "/healthz", ""); err == nil {
		t.Error("the server still listens")
	}
}
