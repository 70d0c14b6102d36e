package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/r3labs/sse/v2"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
)

const badCard = `{"name":"Ada Lovelace","age":-1}`

// slowly gives an answer at a pace at which a reader sees it grow.
func slowly(text string) replay.Answer { return replay.Answer{Text: text, Delay: 2 * time.Millisecond} }

func TestRepairInEachFormat(t *testing.T) {
	t.Parallel()
	script := func() *node {
		return serve(t, replay.Script(slowly("```json\n"+badCard+"\n```"), slowly(card)), proxy.Config{})
	}
	for format, partial := range map[string]string{"snapshot": "partial", "patch": "patch"} {
		r := script().do("POST", "/v1/streams?format="+format, chat("hi"))
		equal(t, r.Header.Get("Content-Type"), "text/event-stream")
		v := watch().expect(t, r, card)
		if names := strings.Join(v.names, " "); !strings.HasPrefix(names, "start "+partial+" repair ") {
			t.Errorf("events: %s", names)
		}
		equal(t, v.last.get("attempts"), "2")
		_, err := r.next()
		equal(t, err, io.EOF)
	}
	r := script().do("POST", "/v1/streams?format=json", chat("hi"))
	equal(t, r.StatusCode, 200)
	equal(t, event{Data: []byte(r.text())}.get("value"), card)

	var value map[string]any
	text := script().do("POST", "/v1/tasks/card?format=text", "").text()
	if err := json.Unmarshal([]byte(text), &value); err != nil || fmt.Sprint(value) != "map[age:36 name:Ada Lovelace]" {
		t.Errorf("text: %s", text)
	}
}

func TestDemoScenarios(t *testing.T) {
	t.Parallel()
	n := serve(t, replay.Demo(), proxy.Config{})
	for _, s := range replay.Scenarios() {
		body := `{"replay_speed":200,` + string(bytes.TrimSpace(s.Request)[1:])
		want := watch().until(t, n.do("POST", "/v1/streams", body), "")
		equal(t, want.last.Name == "failed", s.Name == "demo-cutoff")
		got := watch().until(t, n.do("POST", "/v1/streams?format=patch&raw=true", body), "")
		equal(t, got.last.Name, want.last.Name)
	}
}

// The client of r3labs/sse behaves as an EventSource does.
func TestIndependentClient(t *testing.T) {
	t.Parallel()
	const name = `a\n\nevent: done\r\ndata: {}\r\r: b` + "\u2028"
	answer := `{"name":"` + name + `","age":1}`
	n := serve(t, replay.Script(slowly("\n\ndata: x\n\n"+answer)), proxy.Config{})
	var accepted struct{ URL string }
	_ = json.Unmarshal([]byte(n.do("POST", "/v1/streams?detach=true&format=patch&raw=true", chat("hi")).text()), &accepted)
	client, v, raw := sse.NewClient(n.url+accepted.URL), watch(), ""
	client.Connection = n.client
	err := client.SubscribeRawWithContext(t.Context(), func(got *sse.Event) {
		e := event{ID: string(got.ID), Name: string(got.Event), Data: got.Data}
		if err := v.take(e); err != nil {
			t.Error(err)
		}
		raw += e.get("text")
	})
	if err != nil || !v.patched || !v.value.Is([]byte(answer)) || raw != "\n\ndata: x\n\n"+answer {
		t.Errorf("got %s from %q: %v", &v.value, raw, err)
	}
	equal(t, n.do("GET", accepted.URL, "", "Last-Event-ID", v.last.ID).code(), "204")
}

func TestFailureStatus(t *testing.T) {
	t.Parallel()
	for want, answer := range map[string]replay.Answer{
		"422 invalid":   {Text: badCard},
		"422 no_json":   {Text: "Sorry."},
		"422 truncated": {Text: `{"name":"A`, Finish: "length"},
		"422 refused":   {Refusal: "No."},
		"502 upstream":  {Status: 500},
	} {
		n := serve(t, replay.Script(answer), proxy.Config{})
		equal(t, n.do("POST", "/v1/streams?format=json", chat("hi")).code(), want)
		watch().expect(t, n.do("POST", "/v1/streams", chat("hi")), want[4:])
	}
	n := serve(t, replay.Script(replay.Answer{Status: 500}), proxy.Config{})
	equal(t, n.do("POST", "/v1/tasks/card?format=text", "").code(), "502 upstream")
}

// cutText has a model stop after a prefix that would fit the schema, and checks that
// the text format then gives both a broken connection and a text beyond closing.
func cutText(t *testing.T, front *node) {
	t.Helper()
	body, err := io.ReadAll(front.do("POST", "/v1/tasks/card?format=text", "").Body)
	if err == nil || !strings.HasPrefix(string(body), `{"age":36,"name":"Ada","":"`+"\n"+`{"code":"truncated"`) {
		t.Errorf("got %q and the error %v", body, err)
	}
}

var cutAnswer = replay.Answer{Pieces: []string{`{"age":36,"name":"Ada`, "", "", "", ""}, Finish: "length", Delay: 100 * time.Millisecond}

func TestTextFailure(t *testing.T) {
	t.Parallel()
	cutText(t, serve(t, replay.Script(cutAnswer), proxy.Config{}))
}

func TestAGUI(t *testing.T) {
	t.Parallel()
	model := replay.Script(slowly(card))
	n := serve(t, model, proxy.Config{})
	r := n.do("POST", "/v1/tasks/card?format=ag-ui",
		`{"threadId":"t\n","runId":"r","state":{},"messages":[{"role":"user","content":"Ada"}],"forwardedProps":{"tone":"dry","messages":1}}`)
	text := r.text()
	if !strings.HasPrefix(text, `data: {"type":"RUN_STARTED","threadId":"t\n","runId":"r"}`+"\n\n"+`data: {"type":"STATE_SNAPSHOT",`) ||
		!strings.HasSuffix(text, `data: {"type":"RUN_FINISHED","threadId":"t\n","runId":"r","result":`+card+"}\n\n") {
		t.Error(text)
	}
	input, _ := json.Marshal(`secret {"tone":"dry","messages":[{"role":"user","content":"Ada"}]}`)
	if !bytes.Contains(model.Requests()[0], input) {
		t.Errorf("the model got %s", model.Requests()[0])
	}
	equal(t, n.do("POST", "/v1/tasks/card?format=ag-ui", `{"dish":"soup"}`).code(), "400 bad_request")
}

func TestHeartbeats(t *testing.T) {
	t.Parallel()
	n := serve(t, newPuppet(), proxy.Config{Limits: proxy.Limits{Heartbeat: 10 * time.Millisecond}})
	for format, want := range map[string]string{"patch": "\n\n:\n\n:\n\n", "text": "  "} {
		body, got := n.do("POST", "/v1/streams?format="+format, chat("hi")).Body, ""
		for one := make([]byte, 1); !strings.HasSuffix(got, want); got += string(one) {
			if _, err := io.ReadFull(body, one); err != nil {
				t.Fatalf("%s: %q: %v", format, got, err)
			}
		}
	}
}

// A task written in Go may get a run wrong. Its readers still get one ending.
func TestUnrulyRuns(t *testing.T) {
	t.Parallel()
	for outcome, events := range map[string]iter.Seq2[stream.Event, error]{
		"lost":  func(func(stream.Event, error) bool) {},
		"lost ": func(func(stream.Event, error) bool) { panic("an answer") },
		"[1,2]": func(yield func(stream.Event, error) bool) {
			yield(stream.Event{Kind: stream.Done, Result: &stream.Result{Value: []byte("[\n 1,\n\n 2\n]")}}, nil)
		},
		"upstream": func(yield func(stream.Event, error) bool) { yield(stream.Event{}, io.ErrClosedPipe) },
	} {
		n := serve(t, newPuppet(), proxy.Config{Tasks: map[string]proxy.Task{"t": {Prepare: func(json.RawMessage, stream.Options) (stream.Run, error) {
			return func(context.Context) iter.Seq2[stream.Event, error] { return events }, nil
		}}}})
		watch().expect(t, n.do("POST", "/v1/tasks/t?format=patch", ""), strings.TrimSpace(outcome))
		equal(t, strings.Contains(n.log.String(), "an answer"), false)
	}
}
