package proxy_test

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// scripted returns a task whose stream is the events sent to it.
func scripted(events <-chan stream.Event) proxy.Task {
	return proxy.Task{Prepare: func(json.RawMessage, stream.Options) (stream.Run, error) {
		return func(ctx context.Context) iter.Seq2[stream.Event, error] {
			return func(yield func(stream.Event, error) bool) {
				for {
					select {
					case e := <-events:
						if !yield(e, nil) {
							return
						}
					case <-ctx.Done():
						return
					}
				}
			}
		}, nil
	}}
}

// Each event is read on a new connection to another node, by either transport in turn.
func TestInvalidAndReasoningAcrossResuming(t *testing.T) {
	t.Parallel()
	events := make(chan stream.Event, 2)
	config := proxy.Config{Redis: startRedis(t).url(), Tasks: map[string]proxy.Task{"t": scripted(events)}}
	a, b := serve(t, newPuppet(), config), serve(t, newPuppet(), config)
	last, _ := a.do("POST", "/v1/tasks/t?format=patch", "").next()
	id := last.get("id")
	for i, step := range []struct {
		events []stream.Event
		want   string
	}{
		{[]stream.Event{{Kind: stream.Reasoning, Text: "Hm\n"}}, `reasoning {"text":"Hm\n"}`},
		{
			[]stream.Event{{Kind: stream.Partial, Invalid: []string{"/0/a"}}, {Kind: stream.Partial, Value: []byte(`[{}]`), Stable: 3, Invalid: []string{`/0/"`}}},
			`patch {"ops":[{"op":"add","path":"","value":[{}]}],"invalid":["/0/a","/0/\""],"open":""}`,
		},
		{[]stream.Event{{Kind: stream.Partial, Value: []byte(`[{}]`), Kept: 3, Stable: 3, Invalid: []string{"/1"}}}, `patch {"ops":[],"invalid":["/1"],"open":""}`},
		{[]stream.Event{{Kind: stream.Reasoning, Text: "So"}}, `reasoning {"text":"So"}`},
		{[]stream.Event{{Kind: stream.Partial, Value: []byte(`[{}]`), Kept: 3, Stable: 4}}, `patch {"ops":[],"open":null}`},
	} {
		for _, e := range step.events {
			events <- e
		}
		var from source = b.do("GET", "/v1/streams/"+id+"?format=patch&after="+last.ID, "")
		if i%2 == 1 {
			from = b.dial().send(`{"type":"follow","ref":"r","stream":%q,"after":%q}`, id, last.ID)
		}
		last, _ = from.next()
		equal(t, last.Name+" "+string(last.Data), step.want)
	}
}

func TestReasoningIsSentOnlyIfAsked(t *testing.T) {
	t.Parallel()
	n := serve(t, replay.Func(func([]byte) replay.Answer { return replay.Answer{Reasoning: "Let me think.", Text: card} }), proxy.Config{})
	for query, want := range map[string]bool{"": false, "raw=true": false, "reasoning=true": true} {
		equal(t, strings.Contains(n.do("POST", "/v1/streams?"+query, chat("hi")).text(), "event: reasoning\ndata: {\"text\":\"Let"), want)
	}
}
