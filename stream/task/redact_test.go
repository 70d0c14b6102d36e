package task_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Each answer has the word BAD where it does not end up in the value.
var leaks = []replay.Answer{
	{Text: `{"text":"fine"}`, Reasoning: "BAD"},
	{Text: `<think>BAD</think>{"text":"fine"}`},
	{Text: `{"text":"fine","BAD":'x'}`},
	{Text: `{"text":"fine","BAD":{"BAD":1,}}`},
	{Text: `{"BAD":{"text":"fine"}}`},
	{Text: `{"text":"fine","more":{"BAD":"no number"}}`},
	{Text: `{"text":"fine","more":{"BAD":` + strings.Repeat("[", 2000)},
	{Text: `{"text":"fine","more":{"BAD":1 2 3`},
	{Text: "<think>BAD</think>Sure.", Calls: []upstream.Call{{Name: "f", Arguments: `{"text":"fine"}`}}},
	{Calls: []upstream.Call{{Name: "BAD", Arguments: `{}`}}},
}

func TestWordsOutsideTheValueAreWithheld(t *testing.T) {
	const schema = `{type: object, required: [text], additionalProperties: false,
      properties: {text: {type: string}, more: {additionalProperties: {type: number}}}}`
	for _, kind := range []string{"schema: " + schema, "tools: [{name: f, schema: " + schema + "}]"} {
		for _, tasks := range []string{
			"\n  main: {model: m, conversation: true, raw: true, reasoning: true, moderation: true, " + kind + "}",
			"\n  main: {model: m, raw: true, reasoning: true, steps: [{name: a, conversation: true, " + kind + "}, {model: last, prompt: p}]}",
		} {
			for _, answer := range leaks {
				main, _ := load(t, tasks)
				main.Upstream.(*upstream.Upstream).URL = serve(t, replay.Func(func(body []byte) replay.Answer {
					if strings.Contains(string(body), `"last"`) {
						return replay.Answer{Text: "{}"}
					}
					return answer
				})).URL
				if main.Moderation != nil {
					main.Moderation.Upstream = serve(t, http.HandlerFunc(moderator))
				}
				lacks(t, watch(t, main, `{"messages":[{"role":"user","content":"Hi"}]}`).all, "BAD")
			}
		}
	}
}

func TestAFixNamesNoKeyThatModerationHasNotSeen(t *testing.T) {
	main, _ := load(t, moderated, say(`{"text":"fine","BAD":{"BAD":'x'}}`, `{"text":"fine"}`)...)
	main.Moderation.Upstream = serve(t, http.HandlerFunc(moderator))
	got := watch(t, main, `{}`)
	equal(t, "ending", got.ending(), `done {"text":"fine"}`)
	equal(t, "has fixes", len(got.result.Fixes) > 0, true)
	lacks(t, got.all, "BAD")
}

func TestAHiddenValueThatALaterStepRefusesIsWithheld(t *testing.T) {
	for _, c := range []struct{ name, later, answer, want string }{
		{"a", `{prompt: p, input_schema: {properties: {a: {additionalProperties: false}}}}`, `{"BAD":1}`, `step 2: the input "a" fails "additionalProperties"`},
		{"a", `{prompt: p, input_schema: {properties: {a: {additionalProperties: {enum: [1]}}}}}`, `{"BAD":"BAD"}`, `step 2: the input "a" fails "enum"`},
		{"a", `{steps: [{name: b, prompt: p, show: true}, {prompt: p, input_schema: {properties: {a: {propertyNames: {maxLength: 1}}}}}]}`, `{"BAD":1}`, `step 2: the input "a" fails`},
		{"a", `{prompt: p, attachments: [{input: a.file}], system: "{{.}}"}`, `{"file":"data:text/BAD,x"}`, "step 2: the input does not fit"},
		{"messages", `{conversation: true, tools: [{name: f}]}`, `[{"role":"tool","tool_call_id":"BAD"}]`, "step 2: the input does not fit"},
		{"a", `{prompt: "{{.a.kind}}"}`, `{"BAD":1}`, `step 2: the input "a.kind" is missing`},
	} {
		main, _ := load(t, "\n  main: {model: m, steps: [{name: "+c.name+", prompt: p}, "+c.later+"]}", say(c.answer, "{}")...)
		got := watch(t, main, `{}`)
		contains(t, got.failure.Message, c.want)
		lacks(t, strings.ToUpper(got.all), "BAD")
	}
}

func TestReasoningNeedsTheTasksLeave(t *testing.T) {
	main, _ := load(t, "\n  main: {model: m, prompt: p, raw: true}")
	_, err := main.Prepare(nil, stream.Options{Reasoning: true})
	contains(t, err, "does not allow reasoning")

	main, _ = load(t, "\n  main: {model: m, reasoning: true, steps: [{prompt: p}]}", replay.Answer{Reasoning: "Hm", Text: "{}"})
	for _, asked := range []bool{false, true} {
		run, _ := main.Prepare(nil, stream.Options{Reasoning: asked})
		got := false
		for event, err := range run(t.Context()) {
			equal(t, "error", err, nil)
			got = got || event.Kind == stream.Reasoning
		}
		equal(t, "reasoning", got, asked)
	}
}

type countingHost struct{ calls atomic.Int32 }

func (*countingHost) Reserve(int) bool { return true }

func (h *countingHost) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	h.calls.Add(1)
	reply, err := upstream.Generate(ctx, m, r, yield)
	return &reply, err
}

func TestEveryCallGoesThroughTheHost(t *testing.T) {
	main, model := load(t, `
  main:
    model: m
    steps:
      - {name: first, prompt: p}
      - steps: [{prompt: p, schema: {type: object}, repair: {attempts: 2}, last_resorts: [xml, relaxed: {}]}]`, say("{}", "none")...)
	var host countingHost
	run, _ := main.Prepare(nil, stream.Options{Host: &host})
	_, _ = stream.Wait(run(t.Context()))
	equal(t, "requests", len(model.Requests()), 5)
	equal(t, "calls", host.calls.Load(), 5)
}
