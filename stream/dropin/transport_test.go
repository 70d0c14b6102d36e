package dropin_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A counter is a server's host.
type counter struct {
	reserved, limit int
	usage           upstream.Usage
}

func (c *counter) Reserve(n int) bool {
	if c.limit > 0 && c.reserved+n > c.limit {
		return false
	}
	c.reserved += n
	return true
}

func (c *counter) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	reply, err := upstream.Generate(ctx, m, r, yield)
	c.usage.Add(reply.Usage)
	return &reply, err
}

func TestRepairsUseTheSDKsAddressAndKey(t *testing.T) {
	a, script := apis[0], replay.Script(replay.Answer{Text: `{"name":"Ada"}`, Header: http.Header{"X-Anything": {"back"}}}, replay.Answer{Text: `{"age":36}`})
	model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() != "https://vendor.test/deployments/a%2Fb/chat/completions?api-version=1" || r.Header.Get("Api-Key") != "secret" || r.Header.Get("Idempotency-Key") != "" {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
		script.ServeHTTP(w, r)
	})
	r := httptest.NewRequest(http.MethodPost, "https://vendor.test/deployments/a%2Fb/chat/completions?api-version=1", strings.NewReader(a.body(false, a.asks(contact))))
	r.Header = http.Header{"Api-Key": {"secret"}, "Idempotency-Key": {"once"}}
	response, err := (&dropin.Transport{Base: vendor{model}}).RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	if got := gather(t, a, response); got.joined("text") != `{"name":"Ada","age":36}` || got.header.Get("X-Anything") != "back" {
		t.Error(got.header, got.raw)
	}
}

func TestLeavingCancelsTheCall(t *testing.T) {
	for _, byContext := range []bool{false, true} {
		a, ended := apis[0], make(chan struct{})
		script := replay.Script(replay.Answer{Text: `{"name":"Ada Love`, Finish: "hang"})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			script.ServeHTTP(w, r)
			close(ended)
		}))
		ctx, cancel := context.WithCancel(t.Context())
		r, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+a.path, strings.NewReader(a.body(true, a.asks(contact))))
		response, err := new(dropin.Transport).RoundTrip(r)
		if err != nil {
			t.Fatal(err)
		}
		if byContext {
			cancel()
			if _, err := io.ReadAll(response.Body); !errors.Is(err, context.Canceled) {
				t.Errorf("the body ended with %v", err)
			}
		}
		_ = response.Body.Close()
		<-ended
		cancel()
		server.Close()
	}
}

func TestCommentsFillAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := apis[0]
		model := replay.Script(replay.Answer{Text: `{"name":"Ada"}`}, replay.Answer{Pieces: []string{`{"age":36}`}, Delay: 35 * time.Second})
		got := post(t, a, model, dropin.Options{Heartbeat: 10 * time.Second}, a.body(true, a.asks(contact)))
		comments := 0
		for lines := bufio.NewScanner(strings.NewReader(got.raw)); lines.Scan(); {
			if lines.Text() == ":" {
				comments++
			}
		}
		if got.joined("text") != `{"name":"Ada","age":36}` || comments != 3 {
			t.Error(got.raw)
		}
	})
}

func TestHeldEventsAreCharged(t *testing.T) {
	a, events := apis[0], []string{chunk(`{"content":"{"}`)}
	for range 2000 {
		events = append(events, chunk(`{"novel":"`+strings.Repeat("x", 1000)+`"}`))
	}
	_, ending := serve(t, a, upstreamOf(canned(events...)), dropin.Options{Options: stream.Options{Host: &counter{limit: 1 << 20}}}, a.body(true, a.asks(contact)))
	if ending.Failure == nil || ending.Failure.Code != stream.TooLarge {
		t.Errorf("%+v", ending.Failure)
	}
}
