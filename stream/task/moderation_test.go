package task_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
)

const moderated = `
  main:
    model: m
    prompt: p
    raw: true
    repair: {attempts: 2}
    schema: {type: object, required: [text], properties: {text: {type: string}}, additionalProperties: false}
    last_resorts: [{rules: {labels: {title: Title}}}]
    moderation: {model: omni-moderation-latest}`

// moderator flags any text that holds BAD.
func moderator(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if strings.Contains(string(body), "BAD") {
		_, _ = io.WriteString(w, `{"id":"modr-1","model":"m","results":[{"flagged":true,"categories":{"hate":true}}]}`)
	} else {
		_, _ = io.WriteString(w, `{"id":"modr-1","model":"m","results":[{"flagged":false,"categories":{"hate":false}}]}`)
	}
}

func TestModeration(t *testing.T) {
	for name, c := range map[string]struct {
		answers []replay.Answer
		want    string
	}{
		"passed":           {say(`{"text":"fine"}`), `done {"text":"fine"}`},
		"flagged":          {say(`{"text":"BAD"}`), "refused"},
		"escaped":          {say(`{"text":"\u0042AD"}`), "refused"},
		"repaired":         {say(`BAD {"BAD":"BAD"}`, `{"text":"fine"}`), `done {"text":"fine"}`},
		"invalid":          {say(`{"BAD":"BAD"}`), "invalid"},
		"cut off":          {[]replay.Answer{{Text: `{"text":"BAD`, Finish: "length"}}, "truncated"},
		"refusal":          {[]replay.Answer{{Refusal: "BAD"}}, "refused"},
		"vendor's error":   {[]replay.Answer{{Status: 400, Error: "failed generation: BAD"}}, "upstream"},
		"flagged fallback": {say("Title: BAD"), "no_json"},
		"passed fallback":  {say("BAD\nTitle: fine"), `no_json rules {"title":"fine"}`},
	} {
		main, _ := load(t, moderated, c.answers...)
		main.Moderation.Upstream = serve(t, http.HandlerFunc(moderator))
		got := watch(t, main, `{}`)
		equal(t, name, got.ending(), c.want)
		equal(t, name+": story", got.story, "")
		lacks(t, got.all, "BAD")
	}
}

func TestModerationRequest(t *testing.T) {
	main, _ := load(t, moderated, say(`{"text":"a\nb"}`)...)
	seen := make(chan string, 1)
	main.Moderation.Upstream = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- strings.Join([]string{r.Method, r.URL.String(), r.Header.Get("Authorization"), string(body)}, " ")
		moderator(w, r)
	}))
	main.Moderation.Upstream.URL += "/v1/?version=1"
	main.Moderation.Upstream.Key = "k\n"
	watch(t, main, `{}`)
	equal(t, "request", <-seen, `POST /v1/moderations?version=1 Bearer k {"input":"text: a\nb\n","model":"omni-moderation-latest"}`)
}

type unreachable struct{}

func (unreachable) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("refused")
}

func TestModerationBlocksWithoutAVerdict(t *testing.T) {
	blocked := func(name string, h http.Handler, change func(*task.Moderation)) {
		main, _ := load(t, moderated, say(`{"text":"SECRET"}`)...)
		main.Moderation.Upstream = serve(t, h)
		change(main.Moderation)
		got := watch(t, main, `{}`)
		equal(t, name, got.ending(), string(stream.Upstream))
		contains(t, got.all, `"input_tokens":10`)
		lacks(t, got.all, "SECRET")
	}
	asIs := func(*task.Moderation) {}
	for _, body := range []string{``, `<html>`, `{}`, `{"results":[]}`, `{"results":[{}]}`, `{"results":[{"flagged":null}]}`,
		`{"results":[{"flagged":"false"}]}`, `{"results":[{"flagged":false},{"flagged":true}]}`, `{"results":[{"flagged":false}`} {
		blocked(body, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }), asIs)
	}
	blocked("500", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(500); moderator(w, r) }), asIs)
	blocked("redirect", http.RedirectHandler(serve(t, http.HandlerFunc(moderator)).URL, http.StatusTemporaryRedirect), asIs)
	blocked("unreachable", http.HandlerFunc(moderator), func(m *task.Moderation) { m.Upstream.Transport = unreachable{} })
	blocked("silent", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	}), func(m *task.Moderation) { m.Timeout = 20 * time.Millisecond })
}

// A patientHost makes each of its other requests twice.
type patientHost struct{ countingHost }

func (*patientHost) Do(_ context.Context, request func() error) error {
	_ = request()
	return request()
}

func TestAHostMayRepeatModeration(t *testing.T) {
	main, _ := load(t, moderated, say(`{"text":"fine"}`)...)
	var requests atomic.Int32
	main.Moderation.Upstream = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 1 {
			moderator(w, r)
		}
	}))
	run, _ := main.Prepare(nil, stream.Options{Host: &patientHost{}})
	_, err := stream.Wait(run(t.Context()))
	equal(t, "error", err, nil)
}
