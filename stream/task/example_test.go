package task_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func Example() {
	scripted := httptest.NewServer(replay.Script(replay.Answer{Text: `{"title": "Leek soup"}`}))
	defer scripted.Close()
	model, ctx := &upstream.Upstream{URL: scripted.URL}, context.Background()

	recipe := &task.Task{
		Upstream: model,
		Model:    "gpt-4o-mini",
		Prompt:   "Write a recipe for {{.dish}}.",
		Schema:   json.RawMessage(`{"type": "object", "required": ["title"]}`),
	}
	result, err := stream.Wait(recipe.Stream(ctx, map[string]any{"dish": "soup"}))
	fmt.Println(string(result.Value), err)

	_, err = stream.Wait(recipe.Stream(ctx, map[string]any{}))
	fmt.Println(err)
	// Output:
	// {"title":"Leek soup"} <nil>
	// invalid: the input "dish" is missing or null
}

func ExampleStep() {
	scripted := httptest.NewServer(replay.Script(replay.Answer{Text: `{"kind": "bug"}`}, replay.Answer{Text: `{"crash": true}`}))
	defer scripted.Close()
	ask := func(prompt string) *task.Task {
		return &task.Task{Upstream: &upstream.Upstream{URL: scripted.URL}, Model: "gpt-4o-mini", Prompt: prompt}
	}

	support := &task.Task{Steps: []task.Step{
		{Name: "triage", Task: ask("What kind of ticket is this, bug or billing? {{.text}}")},
		{Switch: "triage.kind", Cases: map[string]*task.Task{
			"bug":     ask("Write a bug report: {{.text}}"),
			"billing": ask("Find the invoice: {{.text}}"),
		}},
	}}
	result, err := stream.Wait(support.Stream(context.Background(), map[string]any{"text": "It crashes."}))
	fmt.Println(string(result.Value), result.Attempts, err)
	// Output: {"crash":true} 2 <nil>
}

func ExampleResort() {
	scripted := httptest.NewServer(replay.Script(replay.Answer{Text: "Name: Ada"}))
	defer scripted.Close()

	contact := &task.Task{
		Upstream: &upstream.Upstream{URL: scripted.URL},
		Model:    "gpt-4o-mini",
		Prompt:   "Who wrote the first program?",
		Schema:   json.RawMessage(`{"type": "object", "required": ["name", "email"]}`),
		LastResorts: []task.Resort{
			task.Rules{Fields: []task.Rule{task.Labelled("name", "Name"), task.Labelled("email", "Email")}},
			task.Default{Value: json.RawMessage(`{"name": "unknown"}`)},
		},
	}
	_, err := stream.Wait(contact.Stream(context.Background(), nil))
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		fmt.Println(failure.Code, failure.Fallback.Source, string(failure.Fallback.Value))
	}
	// Output: no_json rules {"name":"Ada"}
}
