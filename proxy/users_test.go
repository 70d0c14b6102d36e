package proxy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// byName logs in whoever sends "user-NAME" as a token, for the task "private".
func byName(r *http.Request) (*proxy.User, error) {
	name, ok := strings.CutPrefix(proxy.Bearer(r), "user-")
	switch {
	case !ok:
		return nil, nil
	case name == "banned":
		return nil, errors.New("you are banned")
	case name == "guest":
		return &proxy.User{Subject: name}, nil
	case name == "leaving":
		return &proxy.User{Subject: name, Expires: time.Now().Add(50 * time.Millisecond)}, nil
	}
	return &proxy.User{Subject: name, Tasks: []string{"private", ""}}, nil
}

func as(name string) []string { return []string{"Authorization", "Bearer user-" + name} }

func TestLoginOpensOnlyItsTasks(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{Authorize: byName})
	for _, c := range []struct{ user, task, want string }{
		{"ada", "private", "200"}, {"ada", "card", "200"}, {"ada", "", "403 forbidden"}, {"ada", "unknown", "403 forbidden"},
		{"guest", "private", "403 forbidden"}, {"guest", "card", "200"},
		{"banned", "private", "401 unauthorized"}, {"banned", "card", "200"}, {"", "private", "401 unauthorized"},
	} {
		path, message := "/v1/tasks/"+c.task, fmt.Sprintf(`"task":%q`, c.task)
		if c.task == "" {
			path, message = "/v1/streams", `"request":`+chat("hi")
		}
		equal(t, n.do("POST", path+"?format=json", chat("hi"), as(c.user)...).code(), c.want)
		_, outcome, refused := strings.Cut(c.want, " ")
		if !refused {
			outcome = card
		}
		for _, login := range [][]string{as(c.user), {"Sec-WebSocket-Protocol", "streamproxy, bearer.user-" + c.user}} {
			s := n.dial(login...)
			watch().expect(t, s.send(`{"type":"start","ref":"a",%s}`, message), outcome)
			equal(t, s.Subprotocol() == "streamproxy", login[0] != "Authorization")
		}
	}
	equal(t, strings.Contains(n.do("POST", "/v1/tasks/private", "", as("banned")...).text(), "you are banned"), true)
	equal(t, n.do("GET", "/metrics", "", as("ada")...).code(), "401 unauthorized")
	equal(t, n.do("GET", "/metrics", "", "X-Api-Key", "").code(), "401 unauthorized")

	_, err := n.dial(as("leaving")...).next()
	equal(t, websocket.IsCloseError(err, websocket.CloseGoingAway), true)
}

func TestKeyInEitherHeader(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{APIKey: apiKey})
	equal(t, n.do("POST", "/v1/streams?format=json", chat("hi"), "X-Api-Key", apiKey).code(), "200")
	equal(t, n.do("POST", "/v1/streams?format=json", chat("hi"), "X-Api-Key", "wrong").code(), "401 unauthorized")
}

func TestRateGoesBySubject(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{APIKey: apiKey, Authorize: byName, Limits: proxy.Limits{UserRate: 1}})
	equal(t, n.do("POST", "/v1/tasks/private?format=json", "", as("lovelace")...).code(), "200")
	watch().expect(t, n.dial(as("lovelace")...).send(`{"type":"start","ref":"a","task":"card"}`), "rate_limited")
	equal(t, n.do("POST", "/v1/tasks/private?format=json", "", as("babbage")...).code(), "200")
	equal(t, strings.Contains(n.do("GET", "/metrics", "", withKey...).text(), "lovelace"), false)
}

func TestEndings(t *testing.T) {
	t.Parallel()
	usage := upstream.Usage{InputTokens: 10, OutputTokens: 3}
	model := replay.Script(replay.Answer{Text: badCard, Usage: usage}, replay.Answer{Text: `{"age":36}`, Usage: usage}, replay.Answer{Status: 403})
	endings, calls := make(chan proxy.Ending, 1), 0
	n := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls++
		w.Header().Set("X-Request-Id", fmt.Sprint("req-", calls))
		model.ServeHTTP(w, r)
	}), proxy.Config{Authorize: byName, OnEnd: func(e proxy.Ending) {
		endings <- e
		panic("which spoils nothing")
	}})
	r := n.do("POST", "/v1/tasks/private?format=json", "", as("ada\"\tforged=1")...)
	equal(t, r.code(), "200")
	e := <-endings
	equal(t, e.Stream, r.Header.Get("Streamproxy-Stream")[:6])
	equal(t, fmt.Sprintf("%q %s %s %d %v %s %s %d", e.Subject, e.Task, e.Outcome, e.Attempts, e.Keywords, e.Model, e.RequestID, e.Usage.InputTokens), `"ada\"\tforged=1" private done 2 [minimum] m req-2 20`)
	equal(t, strings.HasPrefix(e.Upstream, "127.0.0.1:"), true)
	equal(t, e.Calls[0], proxy.Call{Model: "m", Upstream: e.Upstream, RequestID: "req-1", Usage: usage})

	var line struct {
		Subject, Model, Upstream, Keywords string
		RequestID                          string `json:"request_id"`
		Calls                              []proxy.Call
	}
	if err := json.NewDecoder(strings.NewReader(n.log.String())).Decode(&line); err != nil {
		t.Fatal(err)
	}
	equal(t, fmt.Sprint(line), fmt.Sprintf("{%s m %s minimum req-2 %v}", e.Subject, e.Upstream, e.Calls))

	equal(t, n.do("POST", "/v1/tasks/card?format=json", "").code(), "502 upstream")
	e = <-endings
	equal(t, fmt.Sprint(e.Outcome, " ", e.UpstreamStatus, " ", e.RequestID), "upstream 403 req-3")
}

func TestDeadline(t *testing.T) {
	t.Parallel()
	n := serve(t, newPuppet(), proxy.Config{Limits: proxy.Limits{Deadline: 50 * time.Millisecond}})
	ending := watch().expect(t, n.do("POST", "/v1/streams", chat("hi")), "timeout").last
	equal(t, ending.get("message"), "the stream passed its deadline of 50ms")
	n.awaitIdle()
}

func TestReload(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{})
	s := n.dial()
	v, r := halfway(t, model, n, "")
	drafted := proxy.Task{Prepare: func(input json.RawMessage, ask stream.Options) (stream.Run, error) {
		return stream.Client{}.Prepare(stream.Request{Draft: string(input), Options: ask})
	}}
	equal(t, n.Reload(nil, map[string]proxy.Task{"echo": drafted}), nil)
	equal(t, n.Reload(nil, map[string]proxy.Task{"bad": {}}) != nil, true)
	equal(t, n.do("POST", "/v1/tasks/card", "").code(), "404 not_found")
	watch().expect(t, s.send(`{"type":"start","ref":"a","task":"echo","input":[1]}`), "[1]")
	model.say(secondHalf, stop)
	v.expect(t, r, card)
}

func TestRoomForAttachments(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(), proxy.Config{APIKey: apiKey, Limits: proxy.Limits{Memory: 128 * mib}, Tasks: map[string]proxy.Task{"scan": {
		Public: true, Attachments: mib,
		Files: func(input json.RawMessage) int { return len(event{Data: input}.get("file")) },
		Prepare: func(_ json.RawMessage, ask stream.Options) (stream.Run, error) {
			return stream.Client{}.Prepare(stream.Request{Draft: card, Options: ask})
		},
	}}})
	for _, c := range []struct {
		name         string
		size         int
		status, want string
	}{{"file", mib, "200", card}, {"text", 100 << 10, "413 too_large", "too_large"}} {
		input := fmt.Sprintf(`{%q:"%s"}`, c.name, strings.Repeat("A", c.size))
		equal(t, n.do("POST", "/v1/tasks/scan?format=json", input).code(), c.status)
		watch().expect(t, n.dial().send(`{"type":"start","ref":"a","task":"scan","input":%s}`, input), c.want)
	}
}
