package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// even is refused by its decoder, not by its schema, when it is odd.
type even int

func (e *even) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*int)(e)); err != nil || *e%2 == 0 {
		return err
	}
	return errors.New("must be even")
}

type number struct {
	N even `json:"n"`
}

var question = stream.Request{Model: "m", Prompt: "Halve it."}

// halving returns a loop with one tool, the arguments with which that has run, and the model.
func halving(t *testing.T, answers ...replay.Answer) (Loop, *[]even, *replay.Server) {
	for i := range answers {
		answers[i].Usage = upstream.Usage{InputTokens: 10, OutputTokens: 1}
	}
	script := replay.Script(answers...)
	model := httptest.NewServer(script)
	t.Cleanup(model.Close)
	var ran []even
	half := Func("half", "Halves a number.", func(_ context.Context, a number) (map[string]even, error) {
		switch ran = append(ran, a.N); a.N {
		case 0:
			return nil, errors.New("nothing to halve")
		case -2:
			panic("below zero")
		}
		return map[string]even{"<half>": a.N / 2}, nil
	})
	return Loop{Client: stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}, Tools: []Tool{half}}, &ran, script
}

func calls(arguments ...string) (answer replay.Answer) {
	for _, text := range arguments {
		answer.Calls = append(answer.Calls, upstream.Call{Name: "half", Arguments: text})
	}
	return answer
}

var done = replay.Answer{Text: "Done."}

func TestResultsErrorsAndPanicsGoBack(t *testing.T) {
	loop, _, script := halving(t, calls(`{n: 8}`, `{"n":0}`), calls(`{"n":-2}`), done)
	result, err := loop.Run(t.Context(), question)
	if err != nil {
		t.Fatal(err)
	}
	if result.Text != "Done." || result.Steps != 3 || result.Usage != (upstream.Usage{InputTokens: 30, OutputTokens: 3}) || len(result.Messages) != 7 {
		t.Errorf("got %+v", result)
	}
	var last struct {
		Messages []struct{ Role, Content string }
	}
	if err := json.Unmarshal(script.Requests()[2], &last); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range last.Messages {
		got = append(got, m.Role+" "+m.Content)
	}
	want := []string{
		"user Halve it.", "assistant ", `tool {"<half>":4}`, "tool Error: nothing to halve",
		"assistant ", "tool Error: the tool panicked: below zero",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAGoodCallWaitsForTheRepairOfAnother(t *testing.T) {
	loop, ran, _ := halving(t, calls(`{"n":2}`, `{"n":3}`), replay.Answer{Text: `{"n":4}`}, done)
	if _, err := loop.Run(t.Context(), question); err != nil || !slices.Equal(*ran, []even{2, 4}) {
		t.Errorf("ran %v: %v", *ran, err)
	}
	loop, ran, _ = halving(t, calls(`{"n":2}`, `{}`), replay.Answer{Text: `{"n":null}`})
	if _, err := loop.Run(t.Context(), question); codeOf(err) != stream.Invalid || len(*ran) > 0 {
		t.Errorf("ran %v: %v", *ran, err)
	}
}

func TestBadCallsNeverRun(t *testing.T) {
	ending := func(finish string) replay.Answer {
		answer := calls(`{"n":2}`)
		answer.Finish = finish
		return answer
	}
	for name, c := range map[string]struct {
		bad  replay.Answer
		code stream.Code // if the model is not asked again
	}{
		"invalid":         {bad: calls(`{"n":"many"}`)},
		"not its Go type": {bad: calls(`{"n":3}`)},
		"unknown":         {bad: replay.Answer{Calls: []upstream.Call{{Name: "double", Arguments: `{"n":2}`}}}},
		"unfinished":      {bad: calls(`{"n":2,"`)},
		"cut":             {bad: ending("cut")},
		"token limit":     {ending("length"), stream.Truncated},
	} {
		t.Run(name, func(t *testing.T) {
			loop, ran, _ := halving(t, c.bad, calls(`{"n":4}`), done)
			_, err := loop.Run(t.Context(), question)
			if c.code == "" && (err != nil || !slices.Equal(*ran, []even{4})) || c.code != "" && (codeOf(err) != c.code || len(*ran) > 0) {
				t.Errorf("ran %v: %v", *ran, err)
			}
		})
	}
}

func codeOf(err error) stream.Code {
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		return failure.Code
	}
	return ""
}

func TestStepLimit(t *testing.T) {
	loop, ran, _ := halving(t, calls(`{"n":2}`))
	loop.MaxSteps = 3
	_, err := loop.Run(t.Context(), question)
	if failure, _ := errors.AsType[*stream.Failure](err); codeOf(err) != StepLimit || len(*ran) != 2 || failure.Usage.OutputTokens != 3 {
		t.Errorf("ran %v: %#v", *ran, err)
	}
}

func TestFinalAnswer(t *testing.T) {
	loop, _, _ := halving(t, calls(`{"n":8}`), done, replay.Answer{Text: `{"is":5}`}, replay.Answer{Text: `{"is":"4"}`})
	r := question
	r.Schema = []byte(`{"type":"object","properties":{"is":{"type":"integer"}},"required":["is"]}`)
	r.Check = func(value json.RawMessage) error {
		if string(value) != `{"is":4}` {
			return errors.New("wrong")
		}
		return nil
	}
	if result, err := loop.Run(t.Context(), r); err != nil || string(result.Value) != `{"is":4}` || result.Steps != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPartialsComeFirstAndLeavingRunsNothing(t *testing.T) {
	loop, ran, _ := halving(t, calls(`{"n":2}`))
	for event, err := range loop.Stream(t.Context(), question) {
		if err != nil || event.Step != 1 || event.Turn.Kind != stream.Partial || !strings.Contains(string(event.Turn.Value), `"half"`) {
			t.Errorf("got %+v, %v", event, err)
		}
		break
	}
	if len(*ran) > 0 {
		t.Errorf("ran %v", *ran)
	}
}

func TestCancelStopsBetweenCalls(t *testing.T) {
	loop, ran, _ := halving(t, calls(`{"n":2}`, `{"n":4}`))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for event, err := range loop.Stream(ctx, question) {
		if last = err; event.Call != nil {
			cancel()
		}
	}
	if codeOf(last) != stream.Cancelled || len(*ran) != 1 {
		t.Errorf("ran %v: %v", *ran, last)
	}
}

func TestBadTools(t *testing.T) {
	loop, _, script := halving(t, done)
	scalar := Func("scalar", "", func(context.Context, int) (int, error) { return 0, nil })
	for name, tools := range map[string][]Tool{"none": nil, "twice": {loop.Tools[0], loop.Tools[0]}, "no struct": {scalar}} {
		loop.Tools = tools
		if _, err := loop.Run(t.Context(), question); err == nil || len(script.Requests()) > 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}
