//go:build linux

package main

import (
	"fmt"
	"net"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/buger/jsonparser"
	"github.com/gorilla/websocket"
)

// A load is what some clients, or their models, do to a proxy.
type load struct {
	name     string
	memory   int  // the proxy's --max-memory
	ordinary bool // it is no attack, and must be served in full
	run      func(*server, *tally)
}

var loads = []load{
	{"follows", 1024 * mib, false, followOwnStream},
	{"made-up-ids", 1024 * mib, false, followNothing},
	{"unfinished", 1024 * mib, false, leaveMessagesUnfinished},
	{"followers", 1024 * mib, true, followOneAnswer},
	{"stalled", 256 * mib, false, stallOnLargeAnswer},
	{"patterns", 256 * mib, false, posting(4, manyPatterns())},
	{"request-tree", 256 * mib, false, posting(8, chat("small", "hi", `,"extra":[`+strings.Repeat("[],", 200_000)+"0]"))},
	{"list", 256 * mib, false, posting(1, chat("list", "hi", withSchema(`{"type":"array","items":{"type":"integer","minimum":0}}`)))},
	{"lines", 256 * mib, true, posting(1, chat("lines", "hi", withSchema(`{"type":"array","items":{"type":"string","pattern":"^.{1,1000}$"}}`)))},
	{"prose", 256 * mib, false, posting(30, chat("prose", "hi", ""))},
	{"reasoning", 256 * mib, false, posting(30, chat("reasoning", "hi", ""))},
	{"string", 256 * mib, false, posting(30, chat("string", "hi", ""))},
	{"drop-in", 256 * mib, false, func(s *server, t *tally) {
		times(30, func(i int) {
			body := chat([]string{"string", "prose", "reasoning"}[i%3], "hi", `,"stream":true`+withSchema(`{"type":"object"}`))
			outcome, _ := s.exchange("/v1/chat/completions", body, keyed)
			t.add(strings.Replace(outcome, "broken", "ended", 1)) // its events are the vendor's, with no done
		})
	}},
}

var together = load{"together", 256 * mib, false, func(s *server, t *tally) {
	times(len(loads), func(i int) {
		if !loads[i].ordinary {
			loads[i].run(s, t)
		}
	})
}}

// times runs f so many times at once.
func times(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

func posting(streams int, body string) func(*server, *tally) {
	return func(s *server, t *tally) { times(streams, func(int) { t.add(s.post(body, keyed)) }) }
}

// manyPatterns is a request with 40 tools of 200 patterns, each large once it is compiled.
func manyPatterns() string {
	var tools []string
	for tool := range 40 {
		var properties []string
		for i := range 200 {
			properties = append(properties, fmt.Sprintf(`"p%d":{"type":"string","pattern":"^a%d_%d[a-z]{1,1000}$"}`, i, tool, i))
		}
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":"t%d","parameters":{"type":"object","properties":{%s}}}}`, tool, strings.Join(properties, ",")))
	}
	return chat("small", "hi", `,"tools":[`+strings.Join(tools, ",")+"]")
}

// follow sends follows of one id until the socket takes no more for a while.
func follow(conn *websocket.Conn, id string, count int) {
	for i := range count {
		_ = conn.SetWriteDeadline(time.Now().Add(3 * time.Second))
		if conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"type":"follow","ref":"%d","stream":%q}`, i, id)) != nil {
			return
		}
	}
}

// followOwnStream has one socket without the key follow its own stream 7,500 times.
func followOwnStream(s *server, t *tally) {
	const follows = 7500
	outcome, stream := s.exchange("/v1/tasks/own?detach=true", "{}", stranger(0))
	if stream == "" {
		t.add(outcome)
		return
	}
	conn, refused := s.dial(stranger(0))
	if conn == nil {
		t.add(refused)
		return
	}
	defer conn.Close()
	go follow(conn, path.Base(stream), follows)
	for ended := 0; ended < follows; {
		_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
		_, message, err := conn.ReadMessage()
		if err != nil {
			t.add("broken")
			return
		}
		if name, _ := jsonparser.GetString(message, "event"); name == "done" || name == "failed" || name == "rejected" {
			t.add(name)
			ended++
		}
	}
}

// followNothing has one socket without the key follow a made-up id 33,000 times, and never read.
func followNothing(s *server, t *tally) {
	conn, refused := s.dial(stranger(1))
	if conn == nil {
		t.add(refused)
		return
	}
	defer conn.Close()
	follow(conn, "MADEUP", 33_000)
	time.Sleep(3 * time.Second)
	t.add("socket")
}

// leaveMessagesUnfinished has 2,950 sockets without the key each send most of a 66 KB message.
func leaveMessagesUnfinished(s *server, t *tally) {
	for i := range 2950 {
		conn, refused := s.dial(stranger(i))
		if conn == nil {
			t.add(refused)
			continue
		}
		defer conn.Close()
		if w, err := conn.NextWriter(websocket.TextMessage); err == nil {
			_, _ = w.Write(make([]byte, 66_000))
		}
		t.add("sockets")
	}
	time.Sleep(3 * time.Second)
}

// stallOnLargeAnswer has 100 pages follow a 6 MB answer, and read none of it.
func stallOnLargeAnswer(s *server, t *tally) {
	_, stream := s.exchange("/v1/streams?detach=true", chat("6mb", "hi", ""), keyed)
	for i := range 100 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		if err != nil {
			t.add("broken")
			continue
		}
		defer conn.Close()
		fmt.Fprintf(conn, "GET %s?format=%s HTTP/1.1\r\nHost: localhost\r\n\r\n", stream, []string{"patch", "snapshot", "json", "text", "ag-ui"}[i%5])
		time.Sleep(20 * time.Millisecond)
	}
	outcome, _ := s.exchange(stream+"?format=patch", "", keyed)
	t.add(outcome)
	time.Sleep(2 * time.Second)
}

// followOneAnswer has 3,000 pages at one address read one 100 KB answer.
func followOneAnswer(s *server, t *tally) {
	_, stream := s.exchange("/v1/streams?detach=true", chat("100kb", "hi", ""), keyed)
	times(3000, func(i int) {
		outcome, _ := s.exchange(stream+"?format="+[]string{"patch", "snapshot"}[i%2], "", stranger(2))
		t.add(outcome)
	})
}
