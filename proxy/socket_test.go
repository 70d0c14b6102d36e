package proxy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
)

func TestSocketCarriesManyStreams(t *testing.T) {
	t.Parallel()
	s := serve(t, replay.Script(slowly(card)), proxy.Config{}).dial()
	for range 2 { // a ref is free again after its ending
		viewers := map[string]*viewer{}
		for i, format := range []string{"patch", "snapshot", "json"} {
			request, task := fmt.Sprint("request\n", i), fmt.Sprint("task", i)
			s.send(`{"type":"start","ref":%q,"request":%s,"options":{"format":%q,"attempts":2,"raw":true}}`, request, chat("hi"), format)
			s.send(`{"type":"start","ref":%q,"task":"card","input":{}}`, task)
			viewers[request], viewers[task] = watch(), watch()
		}
		for len(viewers) > 0 {
			e, err := s.next()
			v := viewers[e.Ref]
			if err != nil || v == nil || v.take(e) != nil {
				t.Fatalf("%+v: %v", e, err)
			}
			if v.ended() {
				equal(t, v.outcome(), card)
				equal(t, v.patched, e.Ref == "request\n0" || e.Ref[0] == 't')
				delete(viewers, e.Ref)
			}
		}
	}
}

func TestSocketCancel(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		model.say(firstHalf)
		s := a.dial().send(`{"type":"start","ref":"a","task":"card"}`)
		v := watch().until(t, s, halfCard)
		watch().expect(t, s.send(`{"type":"start","ref":"a","task":"card"}`), "ref_in_use")
		v.expect(t, s.send(`{"type":"cancel","ref":"a"}`), "cancelled")
		model.awaitHangUp(t)

		s = b.dial().send(`{"type":"follow","ref":"b","stream":%q}`, idOf(a.detach()))
		watch().expect(t, s.send(`{"type":"cancel","ref":"b"}`), "cancelled")
	})
}

func TestSocketLeave(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{})
	model.say(firstHalf)
	s := n.dial().send(`{"type":"start","ref":"a","task":"card"}`)
	v := watch().until(t, s, halfCard)
	s.send(`{"type":"leave","ref":"a"}`)
	eventually(t, "the reader has left", func() bool { return n.metric("open_readers") == 0 })
	model.say(secondHalf, stop)
	watch().expect(t, n.do("GET", v.path, ""), card)
	e, _ := s.send(`{"type":"ping"}`).next()
	equal(t, e.Name, "pong")
}

func TestSocketRejects(t *testing.T) {
	t.Parallel()
	model := replay.Script(replay.Answer{Text: card})
	n := serve(t, model, proxy.Config{APIKey: apiKey, Limits: proxy.Limits{PublicRequest: 100}})
	s := n.dial()
	for message, code := range map[string]string{
		`{"type":`:                       "bad_request",
		`{"type":"start","task":"card"}`: "bad_request",
		`{"type":"dance","ref":"a"}`:     "bad_request",
		`{"type":"start","ref":"a"}`:     "bad_request",
		`{"type":"start","ref":"a","task":"card","options":{"format":"text"}}`:                 "bad_request",
		`{"type":"start","ref":"a","task":"private"}`:                                          "unauthorized",
		`{"type":"start","ref":"a","request":` + chat("hi") + `}`:                              "unauthorized",
		`{"type":"start","ref":"a","task":"card","input":"` + strings.Repeat("x", 100) + `"}`:  "too_large",
		`{"type":"start","ref":"a","task":"card","input":"` + strings.Repeat("x", 5000) + `"}`: "too_large",
		`{"type":"follow","ref":"a","stream":"UNKNOWN"}`:                                       "not_found",
		`{"type":"follow","ref":"a","stream":"UNKNOWN","after":"end"}`:                         "ended",
	} {
		got := watch().expect(t, s.send("%s", message), code).last
		equal(t, got.Name, "rejected")
		equal(t, got.Ref == "a", strings.Contains(message, `"ref"`))
	}
	equal(t, len(model.Requests()), 0)
	watch().expect(t, s.send(`{"type":"start","ref":"a","task":"card"}`), card)
	watch().expect(t, n.dial(withKey...).send(`{"type":"start","ref":"a","task":"private"}`), card)
	equal(t, n.do("GET", "/v1/ws", "").code(), "400 bad_request")

	_ = s.WriteMessage(websocket.TextMessage, make([]byte, 20_000)) // the socket may close before all is written
	e, err := s.next()
	if e.get("code") == "too_large" {
		_, err = s.next()
	}
	equal(t, err != nil, true)
}

func TestSocketOfASilentClientCloses(t *testing.T) {
	t.Parallel()
	n := serve(t, newPuppet(), proxy.Config{Limits: proxy.Limits{Heartbeat: 20 * time.Millisecond, Stall: 200 * time.Millisecond}})
	s, pings := n.dial(), 0
	s.SetPingHandler(func(string) error { pings++; return nil })
	if _, err := s.next(); pings == 0 || !websocket.IsCloseError(err, websocket.CloseGoingAway) {
		t.Errorf("%d pings, then %v", pings, err)
	}
}
