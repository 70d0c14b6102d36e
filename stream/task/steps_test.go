package task_test

import (
	"encoding/json"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const support = `
  main:
    model: m
    raw: true
    steps:
      - name: triage
        prompt: "Classify: {{.text}}"
        schema: {type: object, properties: {kind: {enum: [bug, bill, other]}}, required: [kind]}
      - switch: triage.kind
        cases: {bug: bug, bill: bill}
  bug: {model: m, prompt: "Bug: {{.text}} {{.triage}}", schema: {required: [crash]}}
  bill: {model: m, prompt: "Bill of {{.account}}", schema: {required: [amount]}}`

const ticket = `{"text":"it broke","account":7,"triage":{"kind":"bill"}}`

func TestSwitchPicksTheSchema(t *testing.T) {
	main, model := load(t, support, say(`{"note":"SECRET"}`, `{"kind":"bug","note":"SECRET"}`, `{"amount":1}`, `{"crash":true}`)...)
	got := watch(t, main, ticket)
	equal(t, "ending", got.ending(), `done {"amount":1,"crash":true}`)
	equal(t, "story", got.story, `{"amount":1} repair4`)
	equal(t, "attempts", got.result.Attempts, 4)
	equal(t, "usage", got.result.Usage, upstream.Usage{InputTokens: 40, OutputTokens: 4})
	contains(t, model.Requests()[2], `Bug: it broke {\"note\":\"SECRET\",\"kind\":\"bug\"}`)
	lacks(t, got.all, "SECRET")
}

func TestShownStep(t *testing.T) {
	main, _ := load(t, support, say(`{"kind":"bill"}`, `{"amount":1}`)...)
	main.Steps[0].Show = true
	equal(t, "story", watch(t, main, ticket).story, `{"kind":"bill"} reset {"amount":1}`)

	// A repair is not shown in partials, so only the step's ending has it.
	main, _ = load(t, support, say(`{"other":"a long time"}`, `{"kind":"bill"}`, `{"amount":1}`)...)
	main.Steps[0].Show = true
	equal(t, "story", watch(t, main, ticket).story, `{"other":"a long time"} repair2 reset {"other":"a long time","kind":"bill"} reset {"amount":1}`)
}

func TestFailedSteps(t *testing.T) {
	for name, c := range map[string]struct {
		answers  []replay.Answer
		ending   string
		attempts int
	}{
		"invalid": {say(`{"kind":"SECRET","SECRET":1}`), "invalid", 3},
		"refused": {[]replay.Answer{{Refusal: "SECRET"}}, "refused", 1},
		"no case": {say(`{"kind":"other","note":"SECRET"}`), "invalid", 1},
		"last":    {say(`{"kind":"bug","note":"SECRET"}`, "none"), "no_json", 4},
	} {
		main, model := load(t, support, c.answers...)
		got := watch(t, main, ticket)
		equal(t, name, got.ending(), c.ending)
		equal(t, name+": attempts", got.failure.Attempts, c.attempts)
		equal(t, name+": calls", len(model.Requests()), c.attempts)
		lacks(t, got.all, "SECRET")
	}
}

func TestLaterStepsInputIsCheckedFirst(t *testing.T) {
	main, _ := load(t, support)
	_, err := main.Prepare([]byte(`{"text":"x"}`), stream.Options{})
	contains(t, err, `"account" is missing`)
	_, err = main.Prepare([]byte(`"x"`), stream.Options{})
	contains(t, err, "object")
}

// Go panics if an iterator yields after its loop was left.
func TestLeavingAtAnyEvent(t *testing.T) {
	for stop := 0; ; stop++ {
		main, _ := load(t, support, say(`{"other":"a long time"}`, `{"kind":"bill"}`, `{}`, `{"amount":1}`)...)
		main.Steps[0].Show = true
		seen := 0
		for event, err := range main.Stream(t.Context(), json.RawMessage(ticket)) {
			if err != nil {
				t.Fatal(err)
			}
			if event.Kind == stream.Done {
				equal(t, "value", string(event.Value), `{"amount":1}`)
				return
			}
			if seen++; seen > stop {
				break
			}
		}
		if stop > 100 {
			t.Fatal("no result")
		}
	}
}
