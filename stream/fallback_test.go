package stream_test

import (
	"context"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestFallbacks(t *testing.T) {
	usage := upstream.Usage{InputTokens: 10, OutputTokens: 3}
	const other = `{"name":"Bob","email":"bob@exam`
	for name, c := range map[string]struct {
		first    replay.Answer
		attempts int
		code     stream.Code
	}{
		"unavailable":         {first: replay.Answer{Status: 503}, attempts: 1},
		"error in mid-answer": {first: replay.Answer{Text: other, Error: "Overloaded", Delay: pace}, attempts: 2},
		"cut in mid-answer":   {first: replay.Answer{Text: other, Finish: "cut", Delay: pace}, attempts: 2},
		"silent":              {first: replay.Answer{Text: other, Finish: "hang"}, attempts: 2},
		"bad key":             {first: replay.Answer{Status: 401}, attempts: 1, code: stream.Upstream},
		"refused":             {first: replay.Answer{Refusal: "No."}, attempts: 1, code: stream.Refused},
		"token limit":         {first: replay.Answer{Text: other, Finish: "length"}, attempts: 1, code: stream.Truncated},
	} {
		t.Run(name, func(t *testing.T) {
			first, asked := client(t, c.first)
			second, fellBack := client(t, replay.Answer{Text: goodContact, Usage: usage})
			first.Upstream.Fallbacks = []upstream.Fallback{{Upstream: second.Upstream, Model: "second"}}
			second.Upstream.Fallbacks = []upstream.Fallback{{Upstream: first.Upstream}}
			if name == "silent" {
				first.Upstream.Silence = 2500 * pace
			}
			r := stream.Request{Model: "first", Prompt: "Go.", Schema: []byte(contactSchema), Options: stream.Options{Attempts: 1}}
			s := watch(t, first.Stream(t.Context(), r))
			if c.code != "" {
				if s.wantFailed(t, c.code, 1); len(fellBack.Requests()) > 0 || s.failure.Model != "first" {
					t.Errorf("fell back after %v", s.failure)
				}
				return
			}
			s.wantDone(t, goodContact, c.attempts)
			wantIn(t, string(fellBack.Requests()[0]), `"model":"second"`)
			got := s.result
			if got.Model != "second" || got.Calls != 2 || len(asked.Requests()) != 1 || got.Usage == usage != (c.attempts == 1) || got.Usage.OutputTokens < 3 {
				t.Errorf("got %+v after %d calls to the first", got, len(asked.Requests()))
			}
		})
	}
}

func TestOnlyTheLastFallbackIsRetried(t *testing.T) {
	first, asked := client(t, replay.Answer{Status: 503})
	second, fellBack := client(t, replay.Answer{Status: 429})
	model := upstream.Fallbacks{{Upstream: first.Upstream}, {Upstream: second.Upstream, Model: "second"}}
	s := watch(t, stream.Client{Model: model}.Stream(t.Context(), stream.Request{Model: "first", Prompt: "Go."}))
	if s.wantFailed(t, stream.Upstream, 1); len(asked.Requests()) != 1 || len(fellBack.Requests()) != 6 || s.failure.Calls != 7 || s.failure.Upstream.Status != 429 {
		t.Errorf("%d and %d calls, then %+v", len(asked.Requests()), len(fellBack.Requests()), s.failure)
	}
}

func TestAVendorGetsOnlyItsOwnStateBack(t *testing.T) {
	answer := replay.Answer{Reasoning: "secret", Calls: []upstream.Call{{Name: "unknown"}}}
	first, asked := client(t, replay.Answer{Status: 503})
	second, fellBack := client(t, answer)
	model := upstream.Fallbacks{{Upstream: first.Upstream}, {Upstream: second.Upstream}}
	r := stream.Request{Model: "m", Prompt: "Go.", Tools: []upstream.Tool{{Name: "f"}}}
	watch(t, stream.Client{Model: model}.Stream(t.Context(), r))
	if strings.Contains(string(asked.Requests()[1]), "secret") || !strings.Contains(string(fellBack.Requests()[1]), "secret") {
		t.Errorf("the first got %s\nthe second got %s", asked.Requests()[1], fellBack.Requests()[1])
	}
}

func TestAFallbackOfAnotherDialect(t *testing.T) {
	first, _ := client(t, replay.Answer{Status: 503})
	second := vendor(t, upstream.Anthropic, `{"content":[{"type":"text","text":"{\"name\":\"Ada\"}"}]}`)
	model := upstream.Fallbacks{{Upstream: first.Upstream}, {Upstream: second.Upstream}}
	r := stream.Request{Model: "m", Prompt: "Go.", Body: []byte(`{"response_format":{"type":"json_schema","json_schema":{"schema":` + contactSchema + `}}}`)}
	if _, err := (stream.Client{Model: model}).Prepare(r); err == nil || !strings.Contains(err.Error(), "another dialect") {
		t.Errorf("with the first's body: %v", err)
	}
	model[1].Body, r.Attempts = []byte("{}"), 1
	watch(t, stream.Client{Model: model}.Stream(t.Context(), r)).wantFailed(t, stream.Invalid, 1) // the schema still holds

	first.Upstream.Fallbacks = model[1:]
	if err := first.Upstream.Check(); err == nil {
		t.Error("an upstream falls back to another dialect")
	}
}

func TestAFallbackOfOnesOwn(t *testing.T) {
	first, _ := client(t, replay.Answer{Text: `{"name":"Bob`, Finish: "cut"})
	own := upstream.ModelFunc(func(context.Context, upstream.Request, func(upstream.Delta) bool) (upstream.Reply, error) {
		return upstream.Reply{Message: upstream.Message{Text: goodContact}}, nil
	})
	c := stream.Client{Model: upstream.Fallbacks{{Upstream: first.Upstream}, {Upstream: own}}}
	watch(t, c.Stream(t.Context(), stream.Request{Model: "m", Prompt: "Go."})).wantDone(t, goodContact, 2)
}
