package upstream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRetries(t *testing.T) {
	good := replay.Answer{Text: "1"}
	for _, c := range []struct {
		first   replay.Answer
		retries int
		want    string
	}{
		{replay.Answer{Status: 408}, 1, "stop 1 <nil>"},
		{replay.Answer{Status: 429}, 1, "stop 1 <nil>"},
		{replay.Answer{Status: 529}, 1, "stop 1 <nil>"},
		{replay.Answer{Error: "busy"}, 1, "stop 1 <nil>"},
		{replay.Answer{Reasoning: "hm", Text: "<think>hm", Finish: "cut"}, 1, "stop 1 <nil>"},
		{replay.Answer{Status: 401, Error: "who?"}, 0, "cut  upstream answered 401: who?"},
		{replay.Answer{Text: "2", Error: "busy"}, 0, "cut 2 upstream: busy"},
		{replay.Answer{Text: "2", Finish: "cut"}, 0, "cut 2 <nil>"},
		{replay.Answer{Status: 429, Error: "later", Header: http.Header{"Retry-After": {"3600"}}}, 0, "cut  upstream answered 429: later"},
	} {
		res := call(t, serve(t, replay.Script(c.first, good).ServeHTTP), hello)
		if got := fmt.Sprintf("%s %s %v", res.Finish, res.Text, res.err); got != c.want || res.retries != c.retries {
			t.Errorf("%+v: got %q after %d retries", c.first, got, res.retries)
		}
	}
}

func TestBrokenConnections(t *testing.T) {
	var n atomic.Int32
	res := call(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if n.Add(1) > 1 {
			_, _ = io.WriteString(w, content("1"))
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	}), hello)
	if res.err != nil || res.retries != 1 || res.Text != "1" || res.Finish != upstream.Cut {
		t.Errorf("got %+v", res)
	}
}

func TestWaits(t *testing.T) {
	for _, c := range []struct {
		header, value, body string
		retries             int
		least, most         float64 // seconds
	}{
		{"None", "", "", 5, 3.875, 7.75},
		{"Retry-After", "25", "", 2, 50, 51},
		{"Retry-After-Ms", "5000", "", 5, 25, 29},
		{"Retry-After", "Sat, 01 Jan 2000 00:00:20 GMT", "", 5, 23, 28},
		{"Retry-After", "1e300", "", 0, 0, 0},
		{"None", "", `{"error":{"message":"Pay up.","code":"insufficient_quota"}}`, 0, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			res := call(t, &upstream.Upstream{URL: "http://model.invalid", Transport: transport(func(*http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: 429, Header: http.Header{c.header: {c.value}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
			})}, hello)
			if took := time.Since(start).Seconds(); res.err == nil || res.retries != c.retries || took < c.least || took > c.most {
				t.Errorf("%+v: %d retries in %v s, then %v", c, res.retries, took, res.err)
			}
		})
	}
}

func TestSilenceCountsOnlyWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := &upstream.Upstream{URL: "http://model.invalid", Transport: transport(func(r *http.Request) (*http.Response, error) {
			body, w := io.Pipe()
			go func() {
				for _, event := range []string{": wait\n\n", ": wait\n\n", content("1")} {
					time.Sleep(4 * time.Minute)
					_, _ = io.WriteString(w, event)
				}
				<-r.Context().Done()
				w.CloseWithError(r.Context().Err())
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})}
		start := time.Now()
		reply, err := u.Call(t.Context(), hello, nil, func(d upstream.Delta) bool {
			if d.Kind == upstream.Text {
				time.Sleep(time.Hour)
			}
			return true
		})
		if took := time.Since(start); !errors.Is(err, upstream.ErrSilent) || reply.Text != "1" || took != (12+60+5)*time.Minute {
			t.Errorf("got %q, %v after %v", reply.Text, err, took)
		}
	})
}

func TestSilenceBeforeHeaders(t *testing.T) {
	u := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	u.Silence = 20 * time.Millisecond
	if res := call(t, u, hello); !errors.Is(res.err, upstream.ErrSilent) || res.retries > 0 {
		t.Errorf("got %+v", res)
	}
}

// The server's Close waits for the hanging handler, so these show that the request ends.
func TestStopping(t *testing.T) {
	u := serve(t, replay.Script(replay.Answer{Pieces: []string{"1"}, Finish: "hang"}).ServeHTTP)
	reply, err := u.Call(t.Context(), hello, nil, func(d upstream.Delta) bool { return d.Kind != upstream.Text })
	if err != nil || reply.Text != "1" || reply.Finish != upstream.Cut {
		t.Errorf("yield returned false: %+v, %v", reply, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reply, err = u.Call(ctx, hello, nil, func(d upstream.Delta) bool {
		if string(d.Text) == "1" {
			cancel()
		}
		return true
	})
	if !errors.Is(err, context.Canceled) || reply.Text != "1" || reply.Finish != upstream.Cut {
		t.Errorf("cancelled: %+v, %v", reply, err)
	}
}

func TestBodyThatOutlivesItsEnding(t *testing.T) {
	res := call(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, content("1")+done)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}), hello)
	if res.err != nil || res.Finish != upstream.Stop {
		t.Errorf("got %+v", res)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	const streams, rounds = 20, 10
	var mu sync.Mutex
	connections := map[string]bool{}
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		connections[r.RemoteAddr] = true
		mu.Unlock()
		_, _ = io.WriteString(w, content("1")+done)
		w.(http.Flusher).Flush()
		time.Sleep(time.Millisecond) // the body's end comes after its last event
	})
	for range rounds {
		var wg sync.WaitGroup
		for range streams {
			wg.Go(func() { call(t, u, hello) })
		}
		wg.Wait()
	}
	if len(connections) > streams*rounds/2 {
		t.Errorf("%d connections for %d calls", len(connections), streams*rounds)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("followed") })
	res := call(t, serve(t, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP), hello)
	if e, ok := errors.AsType[*upstream.Error](res.err); !ok || e.Status != http.StatusTemporaryRedirect || res.retries > 0 {
		t.Errorf("got %+v", res)
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		for _, key := range []string{"", "sk-SECRET1"} {
			u := serve(t, func(w http.ResponseWriter, r *http.Request) {
				user, password, _ := r.BasicAuth()
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"error":{"code":%q,"message":"wrong key sk-SECR****ET1: %s %s %s %s"}}`, key, r.Header, r.URL, user, password)
			})
			u.URL = strings.Replace(u.URL, "//", "//SECRET2:SECRET3@", 1) + "?key=SECRET%2F4"
			u.Key, u.Header = key, http.Header{"Api-Key": {"SECRET5"}}
			text := fmt.Sprintf("%#v", call(t, u, hello).err)
			if !strings.Contains(text, "wrong key") || strings.Contains(text, "SECR") || strings.Contains(text, "U0VDUkVU") {
				t.Error(text)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for want, u := range map[string]*upstream.Upstream{
		"http or https":     {URL: "http://user:SECRET@model.invalid:port"},
		"such as":           {URL: "model.invalid:11434"},
		"unknown dialect":   {URL: "http://model.invalid", Dialect: "morse"},
		"unknown schemas":   {URL: "http://model.invalid", Schemas: "none"},
		"control character": {URL: "http://model.invalid", Key: "SECRET\nSECRET"},
	} {
		if err := fmt.Sprint(u.Check()); !strings.Contains(err, want) || strings.Contains(err, "SECRET") {
			t.Errorf("got %s, want %q", err, want)
		}
	}
}

func TestKeepAlivesAfterTheAnswer(t *testing.T) {
	for _, filler := range []string{": ping\n\n", sse(`{"choices":[]}`)} {
		synctest.Test(t, func(t *testing.T) {
			u := &upstream.Upstream{URL: "http://model.invalid", Transport: transport(func(r *http.Request) (*http.Response, error) {
				body, w := io.Pipe()
				context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
				go func() {
					_, err := io.WriteString(w, content("1")+finish("stop"))
					for i := 0; err == nil && i < 100; i++ {
						time.Sleep(700 * time.Millisecond)
						_, err = io.WriteString(w, filler)
					}
				}()
				return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
			})}
			start := time.Now()
			if got := call(t, u, hello); got.err != nil || got.Finish != upstream.Stop || got.Text != "1" || time.Since(start) > 5*time.Second {
				t.Errorf("got %+v after %v", got, time.Since(start))
			}
			time.Sleep(time.Minute)
		})
	}
}

func TestUsageIsEstimatedAfterACancel(t *testing.T) {
	start := sse(`{"type":"message_start","message":{"usage":{"input_tokens":77,"output_tokens":1}}}`)
	for d, events := range textEvents {
		body := strings.Repeat(fmt.Sprintf(events[0], "four")+"\n\n", 100)
		if d == upstream.Anthropic {
			body = start + body
		}
		r := upstream.Request{Model: "m", Messages: []upstream.Message{{Role: "user", Text: strings.Repeat("word ", 60)}}}
		reply, _ := canned(d, body, iotest.OneByteReader).Generate(t.Context(), r, stopAfter(400))
		if u := reply.Usage; !u.Estimated || u.OutputTokens < 80 || u.OutputTokens > 150 || u.InputTokens < 60 || u.InputTokens > 100 || d == upstream.Anthropic && u.InputTokens != 77 {
			t.Errorf("%s: %+v", d, u)
		}
	}
	image := `{"model":"m","messages":[{"role":"user","content":"data:image/png;base64,` + strings.Repeat("AAAA", 1<<18) + `"}]}`
	if u := call(t, canned(upstream.Chat, content("1")+done, nil), upstream.Request{Body: []byte(image)}).Usage; u.InputTokens > 2000 {
		t.Errorf("an image counts as %+v", u)
	}
	if u := call(t, serve(t, replay.Script(replay.Answer{Status: 401}).ServeHTTP), hello).Usage; u != (upstream.Usage{}) {
		t.Errorf("a rejected request counts as %+v", u)
	}
}

func stopAfter(bytes int) func(upstream.Delta) bool {
	return func(d upstream.Delta) bool {
		bytes -= len(d.Text)
		return bytes > 0
	}
}

func TestErrorsSayWhatHappened(t *testing.T) {
	for body, want := range map[string]upstream.Error{
		`{"error":{"message":"m","type":"invalid_request_error","code":"context_length_exceeded"}}`: {Status: 400, Code: "context_length_exceeded"},
		`{"type":"error","error":{"message":"m","type":"overloaded_error"}}`:                        {Status: 529, Code: "overloaded_error", Temporary: true},
		`[{"error":{"message":"m","code":429,"status":"RESOURCE_EXHAUSTED","details":[{},{"retryDelay":"48.5s"}]}}]`: {
			Status: 429, Code: "RESOURCE_EXHAUSTED", Temporary: true, RetryAfter: 48500 * time.Millisecond},
	} {
		_, err := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, want.Status) }).Generate(t.Context(), hello, stopAfter(1))
		want.Message = "m"
		if got, ok := errors.AsType[*upstream.Error](err); !ok || *got != want {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}

func TestAPausedTurnIsContinued(t *testing.T) {
	const search = `{"type":"server_tool_use","id":"s","name":"web_search","input":{}}`
	usage := sse(`{"type":"message_delta","usage":{"input_tokens":10,"output_tokens":2}}`)
	text := sse(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`) + textDelta
	paused := text + sse(`{"type":"content_block_start","index":1,"content_block":`+search+`}
		{"type":"content_block_stop","index":1}`) + usage + stopReason("pause_turn")
	responses, last := []string{paused, "", text + usage + stopReason("end_turn")}, []byte(nil)
	u := &upstream.Upstream{URL: "http://model.invalid", Dialect: upstream.Anthropic, Backoff: 1, Transport: transport(func(r *http.Request) (*http.Response, error) {
		body := responses[0]
		last, _ = io.ReadAll(r.Body)
		responses = responses[1:]
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
	})}
	got := call(t, u, hello)
	if got.err != nil || got.Text != "11" || got.Finish != upstream.Stop || got.Usage != (upstream.Usage{InputTokens: 20, OutputTokens: 4}) || got.Requests != 3 {
		t.Fatalf("got %+v", got)
	}
	wantJSON(t, ordered.Trusted(last).Get("messages"), `[{"role":"user","content":"hi"},{"role":"assistant","content":[{"type":"text","text":"1"},`+search+`]}]`)

	got = call(t, canned(upstream.Anthropic, paused, nil), hello)
	if e, ok := errors.AsType[*upstream.Error](got.err); !ok || e.Temporary || got.Finish != upstream.Cut || got.Requests != 6 {
		t.Errorf("without an end, got %+v", got)
	}
}

func TestModerate(t *testing.T) {
	for verdict, want := range map[string]string{
		`{"flagged":false,"categories":{"hate":false}}`: "false <nil>",
		`{"flagged":true}`:                         "true <nil>",
		`{"categories":{"pii":false,"law":false}}`: "false <nil>",
		`{"categories":{"pii":false,"law":true}}`:  "true <nil>",
		`{"categories":{}}`:                        "false the moderation endpoint did not give one verdict",
		`{"categories":{"pii":0.9}}`:               "false the moderation endpoint did not give one verdict",
	} {
		var calls atomic.Int32
		u := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/moderations" {
				http.NotFound(w, r)
			} else if calls.Add(1) == 1 {
				w.WriteHeader(http.StatusTooManyRequests)
			} else {
				fmt.Fprintf(w, `{"results":[%s]}`, verdict)
			}
		})
		u.URL += "/chat/completions"
		if got := fmt.Sprint(u.Moderate(t.Context(), "", "text")); got != want {
			t.Errorf("%s: got %s", verdict, got)
		}
	}
}
