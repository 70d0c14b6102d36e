package proxy_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// These tests put a hostile load beside an ordinary one, and look at what is counted.
// bench/soak does that at full size, and looks at the process.

const mib = 1 << 20

// crowded is a small proxy behind a trusted one, so that tests can name clients' addresses.
func crowded(t *testing.T, model http.Handler, limits proxy.Limits) *node {
	limits.PublicRate, limits.UserRate = 1000, 1000
	return serve(t, model, proxy.Config{APIKey: apiKey, Authorize: byName, TrustedProxies: []string{"127.0.0.1"}, Limits: limits})
}

func from(client int) []string { return []string{"X-Forwarded-For", fmt.Sprint("192.0.2.", client)} }

func TestSocketThatFollowsWithoutEnd(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := crowded(t, model, proxy.Limits{})
	model.say(firstHalf, strings.Repeat("a", 30<<10))
	v := watch().until(t, n.do("POST", "/v1/tasks/card", ""), `{"name":"Ada`+strings.Repeat("a", 30<<10)+`"}`)
	s, follows := n.dial(), 1500
	go func() {
		for i := range follows {
			s.send(`{"type":"follow","ref":"%d","stream":%q,"options":{"format":"json"}}`, i, idOf(v.path))
		}
		s.send(`{"type":"ping"}`)
	}()
	refused := 0
	for e, err := s.next(); e.Name != "pong"; e, err = s.next() {
		if refused++; err != nil || e.get("code") != "rate_limited" {
			t.Fatalf("%+v: %v", e, err)
		}
	}
	equal(t, follows-refused, proxy.DefaultLimits().Followers/64+1)
	equal(t, n.metric("memory_bytes") < 5*mib, true)

	// Even from the same address, others go on.
	follower := n.do("GET", v.path, "")
	equal(t, follower.StatusCode, 200)
	equal(t, n.do("POST", "/v1/streams", chat(strings.Repeat("x", 100<<10)), withKey...).StatusCode, 200)
}

func TestSocketThatNeverReads(t *testing.T) {
	t.Parallel()
	for name, headers := range map[string][]string{"without the key": nil, "with it": withKey} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := newPuppet()
			n := crowded(t, model, proxy.Limits{Followers: 6400})
			path, s := n.detach(withKey...), n.dial(headers...)
			sent := make(chan struct{})
			go func() {
				defer close(sent)
				for i := 0; i < 33_000 && s.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"type":"follow","ref":"%0128d","stream":"MADEUP"}`, i)) == nil; {
					i++
				}
			}()
			eventually(t, "many are refused", func() bool {
				refused, _ := n.findMetric(`refusals_total{code="not_found"}`)
				equal(t, n.metric("memory_bytes") < mib, true)
				return refused > 5000
			})
			model.say(card, stop)
			watch().expect(t, n.do("GET", path, ""), card)
			s.Close()
			<-sent
			n.awaitIdle()
		})
	}
}

func TestUnfinishedMessages(t *testing.T) {
	t.Parallel()
	n := crowded(t, answering(), proxy.Limits{Memory: 16 * mib})
	opened := 0
	for i := range 300 {
		s, _, err := n.tryDial(from(i % 100)...)
		if err != nil {
			continue
		}
		defer s.Close()
		opened++
		w, _ := s.NextWriter(websocket.TextMessage)
		_, _ = w.Write(make([]byte, 66_000))
	}
	equal(t, opened > 10 && opened < 300, true)
	equal(t, n.metric("memory_bytes") <= 4*mib, true)
	watch().expect(t, n.do("POST", "/v1/streams", chat(strings.Repeat("x", 100<<10)), withKey...), card)
	watch().expect(t, n.do("POST", "/v1/tasks/private", "", as("ada")...), card)
}

func TestFollowerCostsAConstant(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"patch", "snapshot", "json", "ag-ui"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			const followers, size = 10, 256 << 10
			model := newPuppet()
			n := crowded(t, model, proxy.Limits{})
			model.say(`{"age":1,"name":"`, strings.Repeat("a", size))
			path := n.detach(withKey...)
			watch().until(t, n.do("GET", path+"?format=patch", ""), `{"age":1,"name":"`+strings.Repeat("a", size)+`"}`)
			follow := func(count int) float64 {
				readers := n.metric("open_readers")
				for range count {
					conn, err := net.Dial("tcp", strings.TrimPrefix(n.url, "http://"))
					if err != nil {
						t.Fatal(err)
					}
					t.Cleanup(func() { conn.Close() })
					fmt.Fprintf(conn, "GET %s?format=%s HTTP/1.1\r\nHost: localhost\r\n\r\n", path, format)
					if format != "json" { // until it has reached the value
						_, _ = bufio.NewReader(conn).Discard(64 << 10)
					}
				}
				eventually(t, "all follow", func() bool { return n.metric("open_readers") == readers+float64(count) })
				return n.metric("memory_bytes")
			}
			before := follow(2)
			if each := (follow(followers) - before) / followers; each > 32<<10 {
				t.Errorf("a follower is charged %.0f bytes", each)
			}
		})
	}
}

func TestManyFollowersAllGetTheAnswer(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := crowded(t, model, proxy.Limits{Memory: 100 * mib}) // a tenth of the default, for a tenth of 3,000
	answer := `{"age":1,"name":"` + strings.Repeat("a", 100<<10) + `"}`
	path := n.detach(withKey...)
	model.say(answer[:50<<10])
	var replies []*reply
	for i := range 300 {
		replies = append(replies, n.do("GET", path+"?format="+[]string{"patch", "snapshot"}[i%2], ""))
	}
	model.say(answer[50<<10:], stop)
	for _, r := range replies {
		equal(t, strings.Contains(r.text(), "event: done\ndata: {\"value\":"+answer), true)
	}
	n.awaitIdle()
}

func TestShares(t *testing.T) {
	t.Parallel()
	n := crowded(t, newPuppet(), proxy.Limits{Streams: 16, Followers: 16})
	start := func(count int, task string, headers []string, want string) {
		t.Helper()
		for range count {
			equal(t, n.do("POST", "/v1/tasks/"+task+"?detach=true", "", headers...).code(), want)
		}
	}
	start(2, "card", from(1), "202")
	start(1, "card", from(1), "429 rate_limited")
	start(2, "card", from(2), "202")
	start(1, "card", from(3), "503 overloaded")
	for _, name := range []string{"a", "b", "c", "d"} {
		start(2, "private", as(name), "202")
		start(1, "private", as(name), "429 rate_limited")
	}
	start(1, "private", as("e"), "503 overloaded")
	start(3, "private", withKey, "202")

	// A page that was handed a stream's URL does not compete with strangers.
	for client := range 4 {
		n.dial(from(client)...)
	}
	overloaded(t, n.do("GET", "/v1/ws", "", from(9)...))
	equal(t, n.do("GET", n.detach(withKey...), "", from(9)...).StatusCode, 200)
}

func TestAdmittedStreamsComeFirst(t *testing.T) {
	t.Parallel()
	model, idle := newPuppet(), newPuppet()
	n := crowded(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 1000 {
			model.ServeHTTP(w, r)
		} else {
			idle.ServeHTTP(w, r)
		}
	}), proxy.Limits{Memory: 32 * mib})
	model.say(firstHalf)
	r := n.do("POST", "/v1/streams?format=patch", chat("hi"), withKey...)
	v := watch().until(t, r, halfCard)
	for n.do("POST", "/v1/streams", chat(strings.Repeat("x", 100<<10)), withKey...).StatusCode == 200 { // until there is no room
	}
	more := strings.Repeat("a", 200<<10)
	model.say(more, secondHalf, stop)
	v.expect(t, r, firstHalf+more+secondHalf)
}

func TestBulkLeavesRoomForOrdinaryWork(t *testing.T) {
	t.Parallel()
	n := crowded(t, newPuppet(), proxy.Limits{Memory: 64 * mib})
	large := chat(strings.Repeat("x", 3*mib))
	r := n.do("POST", "/v1/streams", large, withKey...)
	for r.StatusCode == 200 {
		r = n.do("POST", "/v1/streams", large, withKey...)
	}
	overloaded(t, r)
	for range 50 {
		equal(t, n.do("POST", "/v1/streams", chat("hi"), withKey...).StatusCode, 200)
	}
}

func TestRequestIsChargedForItsTree(t *testing.T) {
	t.Parallel()
	n := crowded(t, answering(), proxy.Limits{Memory: 64 * mib})
	with := func(extra string) string { return `{"extra":` + extra + "," + chat("hi")[1:] }
	equal(t, n.do("POST", "/v1/streams", with("["+strings.Repeat("1,", mib/2)+"1]"), withKey...).code(), "413 too_large")
	equal(t, n.do("POST", "/v1/streams?format=json", with(`"`+strings.Repeat("11", mib/2)+`"`), withKey...).code(), "200")
}

func TestHeadIsCharged(t *testing.T) {
	t.Parallel()
	n := crowded(t, newPuppet(), proxy.Limits{})
	var headers []string
	for i := range 2000 {
		headers = append(headers, fmt.Sprint("X-", i), "1")
	}
	path, head := n.detach(withKey...), float64(200<<10)
	before := n.metric("memory_bytes")
	n.dial(headers...)
	n.do("GET", path, "", headers...)
	n.do("POST", "/v1/tasks/card", "", headers...)
	equal(t, n.metric("memory_bytes")-before > 3*head, true)
}

func TestStrangersCannotPushOutEndings(t *testing.T) {
	t.Parallel()
	n := crowded(t, replay.Script(replay.Answer{Text: card}), proxy.Limits{Retained: 20_000})
	kept := watch().expect(t, n.do("POST", "/v1/streams", chat("hi"), withKey...), card).path
	for client := range 40 {
		watch().expect(t, n.do("POST", "/v1/tasks/card", "", from(client)...), card)
		watch().expect(t, n.do("POST", "/v1/tasks/private", "", as("eve")...), card)
	}
	watch().expect(t, n.do("GET", kept, ""), card)
}
