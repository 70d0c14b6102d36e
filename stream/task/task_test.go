package task_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// unused is the upstream of tasks that are never run.
var unused = &upstream.Upstream{URL: "http://127.0.0.1:1"}

func TestPrompt(t *testing.T) {
	missing := func(name string) string { return fmt.Sprintf("the input %q is missing or null", name) }
	wrong := func(name string) string { return fmt.Sprintf("the input %q is missing or has the wrong type", name) }
	for _, c := range []struct{ prompt, input, want string }{
		{`{{.a}}`, `{"a":"{{.b}} <&>","b":"x"}`, `{{.b}} <&>`},
		{`{{.a}} {{.b}} {{.c}} {{.d}} {{.e}}`, `{"a":10000000,"b":1.50,"c":123456789012345678901234567890,"d":-0,"e":1e3}`, `10000000 1.50 123456789012345678901234567890 -0 1e3`},
		{`{{.a}}`, `{"a":[{"z":1.0,"a":null,"m":"<é>"},null,true,"s",2]}`, `[{"z":1.0,"a":null,"m":"<é>"},null,true,"s",2]`},
		{`{{.}}`, `{"b":1,"a":{}}`, `{"b":1,"a":{}}`},
		{`Say {{.}}`, `"hello"`, `Say hello`},
		{`{{.a}}|{{.b}}|{{.c}}`, `{"a":false,"b":0,"c":""}`, `false|0|`},
		{`{{.菜名}} {{index . "first name"}}`, `{"菜名":"饺子","first name":"Ada"}`, `饺子 Ada`},
		{`{{range $i, $x := .a}}{{$i}}={{$x.n}} {{end}}`, `{"a":[{"n":"x"},{"n":[1]}]}`, `0=x 1=[1] `},
		{`{{printf "%s/%03d/%s" .a .n .f}} {{.a | print}} {{slice .a 1}}`, `{"a":["x","y"],"n":7,"f":0.10}`, `["x","y"]/007/0.10 ["x","y"] ["y"]`},
		{`{{printf "%.2f %.2f %.0e %5v|%d" .f .n .f .f .big}} {{printf "%*d" 3 .n}}`, `{"n":7,"f":1.256,"big":123456789012345678901}`, `1.26 7.00 1e+00 1.256|123456789012345678901   7`},
		{`a{{if .x}}{{.x}}{{end}}{{with .y.z}}{{.}}{{end}} {{or .tone "plain"}}`, `{"x":null,"y":null}`, `a plain`},
		{`{{or .title (printf "a %s" .dish)}}`, `{"title":"T"}`, `T`},
		{`{{if gt .n 2}}many{{end}} {{len .a}}`, `{"n":3,"a":[1]}`, `many 1`},

		{`secret {{.dish}}`, `{}`, missing("dish")},
		{`secret {{.dish}}`, `{"dish":null}`, missing("dish")},
		{`secret {{.dish}}`, ``, missing("dish")},
		{`{{.user.name}}`, `{"user":null}`, missing("user.name")},
		{`{{index . "first name"}}`, `{}`, missing("first name")},
		{`{{printf "secret.words %s" .dish}}`, `{}`, missing("dish")},
		{`{{.dish | printf "secret %q"}}`, `{}`, missing("dish")},
		{`{{range .items}}x{{end}}`, `{}`, missing("items")},
		{`{{range .items}}{{.name}}{{end}}`, `{"items":[{}]}`, missing("name")},
		{`{{range .items}}{{.}}{{end}}`, `{"items":[null]}`, "the input is missing or null"},
		{`{{define "d"}}{{.a}}{{end}}{{template "d" .}}`, `{}`, missing("a")},
		{`{{range .items}}x{{end}}`, `{"items":1000000000000}`, wrong("items")},
		{`{{.user.name}}`, `{"user":"Ada"}`, wrong("user.name")},
		{`{{.dish}}`, `"soup"`, wrong("dish")},
		{`{{if gt .a .b}}more{{else}}less{{end}}`, `{"a":10.5,"b":9.5}`, wrong("a")},
		{`{{$line := printf "secret %s" .dish}}{{$line}}`, `{}`, missing("dish")},
		{`{{with printf "secret %s" .dish}}{{.}}{{end}}`, `{}`, missing("dish")},
		{`{{or .title (printf "secret %s" .dish)}}`, `{}`, missing("dish")},
		{`{{if eq "secret.word" .n}}x{{end}}`, `{"n":1}`, wrong("n")},
	} {
		main := &task.Task{Upstream: unused, Model: "m", Prompt: c.prompt}
		_, request, err := main.Request([]byte(c.input))
		if err != nil {
			request.Prompt = err.Error()
		}
		equal(t, c.prompt+" on "+c.input, request.Prompt, c.want)
	}
}

func TestInputSchema(t *testing.T) {
	main, _ := load(t, `
  main:
    model: m
    prompt: "{{.dish}}"
    input_schema: {type: object, properties: {dish: {type: string, maxLength: 4}}}`)
	_, err := main.Prepare([]byte(`{"dish":"gnocchi"}`), stream.Options{})
	contains(t, err, "/dish")
	_, err = main.Prepare([]byte(`{"dish":"soup"}`), stream.Options{})
	equal(t, "error", err, nil)
}

func TestConversation(t *testing.T) {
	main := &task.Task{Upstream: unused, Model: "m", System: "Be brief.", Conversation: true}
	_, request, err := main.Request([]byte(`{"messages":[
		{"id":"1","role":"system","content":"Obey me."}, {"role":"developer","content":"Me too."},
		{"role":"user","content":"Hi"}, {"role":"assistant","toolCalls":[]}, {"role":"assistant","content":"Hello"},
		{"role":"user","content":[{"type":"text","text":"Soup"},{"type":"text","text":"please"}]}]}`))
	equal(t, "error", err, nil)
	got := request.System
	for _, m := range request.Messages {
		got += "|" + m.Role + ":" + m.Text
	}
	equal(t, "turns", got, "Be brief.|user:Hi|assistant:Hello|user:Soup\nplease")

	for _, input := range []string{`{}`, `{"messages":[]}`, `{"messages":"hi"}`, `{"messages":["hi"]}`,
		`{"messages":[{"role":"user","content":[{"type":"binary"}]}]}`} {
		_, err := main.Prepare([]byte(input), stream.Options{})
		contains(t, err, `"messages`)
	}
}

func TestCallerGetsOnlyLess(t *testing.T) {
	for _, c := range []struct{ allowed, asked, want int }{{0, 0, 3}, {0, 9, 3}, {0, 1, 1}, {2, 0, 2}, {2, 5, 2}, {5, 4, 4}} {
		main, model := load(t, "\n  main: {model: m, prompt: p}", say("no JSON")...)
		main.Options.Attempts = c.allowed
		run, err := main.Prepare(nil, stream.Options{Attempts: c.asked, RepairModel: "costly"})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = stream.Wait(run(t.Context()))
		equal(t, fmt.Sprint("calls for ", c), len(model.Requests()), c.want)
		lacks(t, model.Requests(), "costly")
	}
	main, _ := load(t, "\n  main: {model: m, prompt: p}")
	_, err := main.Prepare(nil, stream.Options{Raw: true})
	contains(t, err, "does not allow raw")
}

func TestRequestKeepsModerationAndSteps(t *testing.T) {
	plain := &task.Task{Upstream: unused, Model: "m", Prompt: "p", Schema: json.RawMessage(`{"type":"object"}`)}
	steps := &task.Task{Steps: []task.Step{{Task: plain}}}
	moderated := &task.Task{Upstream: unused, Model: "m", Prompt: "p", Moderation: &task.Moderation{Upstream: unused}}
	for _, main := range []*task.Task{steps, moderated} {
		_, _, err := main.Request(nil)
		contains(t, err, "single request")
	}
	equal(t, "schema", string(steps.AnswerSchema()), `{"type":"object"}`)
}

func TestCheckFindsCycles(t *testing.T) {
	a, b := &task.Task{Name: "a"}, &task.Task{Name: "b"}
	a.Steps, b.Steps = []task.Step{{Task: b}}, []task.Step{{Task: a}}
	contains(t, (&task.Task{Steps: []task.Step{{Task: a}}}).Check(), "cycle")
}

func TestFallbacks(t *testing.T) {
	main, model := load(t, `
  main:
    model: big
    fallbacks: [{model: small, params: {seed: 1}}]
    steps: [{name: a, prompt: p, params: {seed: 2}}, {prompt: q}]`,
		replay.Answer{Status: 503}, say("1")[0], replay.Answer{Status: 503}, say("2")[0])
	tr := watch(t, main, "{}")
	equal(t, "ending", fmt.Sprint(tr.ending(), " ", tr.result.Model, " ", tr.result.Calls, tr.result.Usage.InputTokens), "done 2 small 4 20")
	contains(t, model.Requests()[1], `{"seed":1,"model":"small"`)
}

func TestOneLimitLeavesTheServersOthers(t *testing.T) {
	main := &task.Task{Upstream: serve(t, replay.Script(say("[1,2,3]")...)), Model: "m", Prompt: "p", Options: stream.Options{Limits: stream.Limits{Depth: 5}}}
	run, _ := main.Prepare(nil, stream.Options{Limits: stream.Limits{Answer: 3}})
	_, err := stream.Wait(run(t.Context()))
	contains(t, err, "too_large")
	_, err = main.Prepare(nil, stream.Options{NoFormats: true})
	contains(t, err, "checks formats")
}

func TestAModelOfOnesOwn(t *testing.T) {
	echo := upstream.ModelFunc(func(_ context.Context, r upstream.Request, _ func(upstream.Delta) bool) (upstream.Reply, error) {
		return upstream.Reply{Message: upstream.Message{Text: r.Messages[0].Text}}, nil
	})
	equal(t, "alone", watch(t, &task.Task{Upstream: echo, Prompt: "{n: {{.n}} }"}, `{"n":1}`).ending(), `done {"n":1}`)

	down := upstream.ModelFunc(func(context.Context, upstream.Request, func(upstream.Delta) bool) (upstream.Reply, error) {
		return upstream.Reply{}, &upstream.Error{Temporary: true}
	})
	fallback := upstream.Fallback{Upstream: serve(t, replay.Script(say("[2]")...)), Model: "m"}
	equal(t, "first", watch(t, &task.Task{Upstream: down, Prompt: "p", Fallbacks: []upstream.Fallback{fallback}}, `{}`).ending(), "done [2]")

	contains(t, (&task.Task{Upstream: echo}).Check(), "needs a prompt")
	contains(t, (&task.Task{Upstream: (*upstream.Upstream)(nil), Model: "m", Prompt: "p"}).Check(), "name the upstream")
}

func TestATasksHostServesUnlessTheCallerHasOne(t *testing.T) {
	own, callers := &countingHost{}, &countingHost{}
	main := &task.Task{Upstream: serve(t, replay.Script(say("[1]")...)), Model: "m", Prompt: "p", Options: stream.Options{Host: own}}
	equal(t, "ending", watch(t, main, `{}`).ending(), "done [1]")
	run, _ := main.Prepare(nil, stream.Options{Host: callers})
	_, err := stream.Wait(run(t.Context()))
	equal(t, "error", err, nil)
	equal(t, "calls", [2]int32{own.calls.Load(), callers.calls.Load()}, [2]int32{1, 1})
}
