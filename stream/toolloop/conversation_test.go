package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func roles(messages []upstream.Message) (all string) {
	for _, m := range messages {
		all += m.Role[:1]
	}
	return all
}

func TestOnlyTheFirstTurnIsForced(t *testing.T) {
	for _, choice := range []string{`"required"`, `{"type":"function","function":{"name":"half"}}`} {
		loop, ran, script := halving(t, done, calls(`{"n":2}`), done)
		r := question
		r.Body = []byte(`{"tool_choice":` + choice + `}`)
		result, err := loop.Run(t.Context(), r)
		if err != nil || len(*ran) != 1 {
			t.Fatalf("ran %v: %v", *ran, err)
		}
		r.Prompt, r.Messages = "", result.Messages[:3] // as after a failure
		if _, err := loop.Run(t.Context(), r); err != nil {
			t.Fatal(err)
		}
		var forced []bool
		for _, body := range script.Requests() {
			forced = append(forced, strings.Contains(string(body), "tool_choice"))
		}
		if !slices.Equal(forced, []bool{true, true, false, false}) { // the second is the first turn's repair
			t.Errorf("%s was in the requests %v", choice, forced)
		}
	}
}

func TestEveryFailureHasTheMessagesSoFar(t *testing.T) {
	for code, last := range map[stream.Code]replay.Answer{
		StepLimit: calls(`{"n":4}`), stream.Upstream: {Status: 401}, stream.Invalid: calls(`{"n":3}`), stream.Refused: {Refusal: "No."},
	} {
		loop, _, _ := halving(t, calls(`{"n":2}`, `{"n":6}`), last)
		loop.MaxSteps = 2
		result, err := loop.Run(t.Context(), question)
		if codeOf(err) != code || roles(result.Messages) != "uatt" || result.Steps != 2 || result.Usage.InputTokens < 10 || result.Text != "" {
			t.Errorf("%s: got %+v, %v", code, result, err)
		}
	}
}

// Wherever a loop is left or cancelled, its messages answer each call and repeat none.
func TestALoopGoesOnFromAnyEvent(t *testing.T) {
	for _, stop := range []struct {
		at   func(Event) bool
		want string
	}{
		{func(e Event) bool { return e.Turn != nil && e.Turn.Kind == stream.Done }, "u"},
		{func(e Event) bool { return e.Call != nil }, "uat"},
	} {
		loop, ran, script := halving(t, calls(`{"n":2}`, `{"n":4}`), done)
		ctx, cancel := context.WithCancel(t.Context())
		var last Event
		for e, err := range loop.Stream(ctx, question) {
			if last = e; err == nil && stop.at(e) {
				cancel()
			}
		}
		cancel()
		result, err := loop.Run(t.Context(), stream.Request{Model: "m", Messages: last.Messages})
		if err != nil || roles(result.Messages) != stop.want+"a" || len(*ran) != strings.Count(stop.want, "t") {
			t.Fatalf("ran %v: %+v, %v", *ran, result, err)
		}
		if sent := string(script.Requests()[1]); strings.Contains(sent, "not run") != (len(*ran) == 1) {
			t.Errorf("sent %s", sent)
		}
	}
}

// countingHost counts the calls that go through it.
type countingHost struct{ calls int }

func (*countingHost) Reserve(int) bool { return true }

func (h *countingHost) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	h.calls++
	reply, err := upstream.Generate(ctx, m, r, yield)
	return &reply, err
}

func TestOptionsAndEventsPassThroughEveryTurn(t *testing.T) {
	first := calls(`{}`)
	first.Text, first.Reasoning = "One moment. ", "Halve."
	loop, _, _ := halving(t, first, replay.Answer{Text: `{"n":2}`}, replay.Answer{Reasoning: "Say.", Text: "It is one."})
	host, r := &countingHost{}, question
	r.Host, r.Reasoning = host, true
	var thoughts, text string
	var invalid []string
	for e, err := range loop.Stream(t.Context(), r) {
		if text += e.Text; err != nil {
			t.Fatal(err)
		} else if e.Turn != nil {
			if invalid = append(invalid, e.Turn.Invalid...); e.Turn.Kind == stream.Reasoning {
				thoughts += e.Turn.Text
			}
		}
	}
	if host.calls != 3 || thoughts != "Halve.Say." || text != "One moment. It is one." || !slices.Equal(invalid, []string{"/1/arguments/n"}) {
		t.Errorf("%d calls, thoughts %q, text %q, invalid %q", host.calls, thoughts, text, invalid)
	}
}

func TestRawTakesASchemaInAnyForm(t *testing.T) {
	const text = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`
	var tree map[string]any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	echo := func(_ context.Context, arguments json.RawMessage) (*Output, error) {
		return &Output{Text: string(arguments), Files: []upstream.File{{MediaType: "image/png", Data: []byte("a")}}}, nil
	}
	call := replay.Answer{Calls: []upstream.Call{{Name: "math_half", Arguments: `{"n":"12345678901234567890"}`}}}
	for _, schema := range []any{text, []byte(text), json.RawMessage(text), tree, nil, map[string]any(nil)} {
		loop, _, script := halving(t, call, done)
		loop.Tools = []Tool{Raw("math.half", "", schema, echo)}
		want := `{"n":12345678901234567890}`
		if none, isMap := schema.(map[string]any); schema == nil || isMap && none == nil {
			want = call.Calls[0].Arguments
		}
		result, err := loop.Run(t.Context(), question)
		if err != nil || result.Messages[2].Text != want || !strings.Contains(string(script.Requests()[1]), "data:image/png;base64,YQ==") {
			t.Errorf("%T: got %+v, %v", schema, result, err)
		}
	}
	for _, schema := range []any{`{"type":`, `{"type":"thing"}`, make(chan int)} {
		loop, _, script := halving(t, done)
		loop.Tools = []Tool{Raw("bad", "", schema, echo)}
		if result, err := loop.Run(t.Context(), question); err == nil || !strings.Contains(err.Error(), `tool "bad"`) || result != nil || len(script.Requests()) > 0 {
			t.Errorf("%v: got %+v, %v", schema, result, err)
		}
	}
}

func TestRawArgumentsSettleAsTheyArrive(t *testing.T) {
	loop, _, _ := halving(t, calls(`{"a":1,"b":2}`), done)
	loop.Tools = []Tool{Raw("half", "", nil, func(context.Context, json.RawMessage) (string, error) { return "", nil })}
	settled, request := "", question
	request.Settle = true
	for e, err := range loop.Stream(t.Context(), request) {
		if err == nil && e.Step == 1 && e.Turn != nil && e.Turn.Kind == stream.Partial {
			settled = string(e.Turn.Value[:e.Turn.Settled])
		}
	}
	if !strings.Contains(settled, `"arguments":{"a":1`) {
		t.Errorf("settled: %s", settled)
	}
}

type search struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty"`
}

func (s *search) UnmarshalJSON(text []byte) error {
	type plain search
	s.Limit = 10
	return json.Unmarshal(text, (*plain)(s))
}

func TestArgumentsWithDefaults(t *testing.T) {
	loop, _, _ := halving(t, calls(`{"query":"tea"}`), done)
	loop.Tools = []Tool{Func("half", "", func(_ context.Context, s search) (search, error) { return s, nil })}
	if result, err := loop.Run(t.Context(), question); err != nil || result.Messages[2].Text != `{"query":"tea","limit":10}` {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAMisfitNamesItsArgument(t *testing.T) {
	loop, _, _ := halving(t, calls(`{"n":2}`, `{"n":3}`))
	r := question
	r.Attempts = 1
	_, err := loop.Run(t.Context(), r)
	if failure, ok := errors.AsType[*stream.Failure](err); !ok || failure.Errors[0].String() != "/1/arguments/n: cannot be read: must be even" {
		t.Errorf("got %v", err)
	}
}
