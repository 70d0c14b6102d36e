package stream_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// careless is a model that yields deltas whatever it is told, and fills in nothing.
func careless(deltas ...upstream.Delta) stream.Client {
	return stream.Client{Model: upstream.ModelFunc(func(_ context.Context, _ upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
		for _, d := range deltas {
			yield(d)
		}
		return upstream.Reply{}, nil
	})}
}

func bytewise(kind upstream.DeltaKind, text string) (deltas []upstream.Delta) {
	for piece := range slices.Chunk([]byte(text), 1) {
		deltas = append(deltas, upstream.Delta{Kind: kind, Text: piece})
	}
	return deltas
}

func TestTheSimplestModelStreams(t *testing.T) {
	c := careless(bytewise(upstream.Text, goodContact)...)
	s := watch(t, c.Stream(t.Context(), withSchema(contactSchema)))
	if s.wantDone(t, goodContact, 1); len(s.partials) < 5 || !s.result.Usage.Estimated || s.result.Calls != 1 {
		t.Errorf("partials %s, result %+v", s.partials, s.result)
	}
	for _, err := range c.Stream(t.Context(), withSchema(contactSchema)) {
		if err != nil {
			t.Error(err)
		}
		break // and a model that goes on causes no panic
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range careless(bytewise(upstream.Text, "[1] ")...).Stream(ctx, stream.Request{}) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("after a cancel: %v", last)
	}
}

func TestASimpleModelsCalls(t *testing.T) {
	r := stream.Request{Tools: []upstream.Tool{{Name: "save", Schema: []byte(contactSchema)}}}
	deltas := slices.Concat(bytewise(upstream.Text, "Très 好"), []upstream.Delta{{Kind: upstream.CallStart, Name: "save"}}, bytewise(upstream.Arguments, goodContact))
	s := watch(t, careless(deltas...).Stream(t.Context(), r))
	id := s.result.Message.Calls[0].ID
	if s.wantDone(t, `[{"type":"text","text":"Très 好"},{"type":"tool_call","id":"`+id+`","name":"save","arguments":`+goodContact+`}]`, 1); id == "" {
		t.Error("the call has no ID")
	}
	watch(t, careless(bytewise(upstream.Arguments, "{}")...).Stream(t.Context(), r)).wantFailed(t, stream.Upstream, 1)
}

func TestABodyNeedsItsDialect(t *testing.T) {
	c := careless(upstream.Delta{Text: []byte(badContact)})
	r := stream.Request{Model: "m", Prompt: "Go.", Body: []byte(`{"output_config":{"format":{"schema":` + contactSchema + `}}}`)}
	if _, err := c.Prepare(r); err == nil {
		t.Error("the body's schema would go unchecked")
	}
	c.Upstream = &upstream.Upstream{Dialect: upstream.Anthropic}
	watch(t, c.Stream(t.Context(), r)).wantFailed(t, stream.Invalid, 3)
}

func TestADraftNeedsNoModel(t *testing.T) {
	r := withSchema(contactSchema)
	r.Draft = "```json\n" + goodContact + "\n```"
	s := watch(t, stream.Client{}.Stream(t.Context(), r))
	if s.wantDone(t, goodContact, 1); s.result.Usage != (upstream.Usage{}) || s.result.Calls != 0 {
		t.Errorf("it cost %+v", s.result)
	}
	r.Draft = badContact
	watch(t, stream.Client{}.Stream(t.Context(), r)).wantFailed(t, stream.Invalid, 1)

	s = watch(t, stream.Parse(strings.NewReader(badContact), r.Schema, stream.Options{}))
	if !slices.Equal(s.failure.Answers, []string{badContact}) {
		t.Errorf("answers %q", s.failure.Answers)
	}
}

func TestADraftOfCalls(t *testing.T) {
	const saved = `[{"type":"tool_call","id":"a","name":"save","arguments":` + goodContact + `}]`
	r := stream.Request{Tools: []upstream.Tool{{Name: "save", Schema: []byte(contactSchema)}}}
	r.DraftCalls = []upstream.Call{{ID: "a", Name: "save", Arguments: `{name: 'Ada', email: 'ada@example.org',}`}}
	watch(t, stream.Client{}.Stream(t.Context(), r)).wantDone(t, saved, 1)

	r.DraftCalls[0].Name = "keep"
	s := play(t, r, replay.Answer{Calls: []upstream.Call{{ID: "a", Name: "save", Arguments: goodContact}}})
	s.wantDone(t, saved, 2)
	wantIn(t, s.requests[0], `"name":"keep"`)

	r.Tools = nil
	if _, err := (stream.Client{}).Prepare(r); err == nil {
		t.Error("calls without tools are accepted")
	}
}

func TestOfRefusesToolsInTheBody(t *testing.T) {
	c, script := client(t)
	r := stream.Request{Model: "m", Prompt: "Go.", Body: []byte(`{"tools":[{"function":{"name":"f"}}]}`)}
	for _, err := range stream.Of[[]any](t.Context(), c, r, nil) {
		if err == nil || len(script.Requests()) > 0 {
			t.Errorf("got %v", err)
		}
	}
}
