package dropin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// FuzzDropin checks that the deltas join to a value that passes its schema, or that an
// error follows and the root was never closed. The client also checks the events' order,
// and that closing events say what the deltas did.
func FuzzDropin(f *testing.F) {
	for i, text := range []string{
		ada, "```json\n{name: 'Ada', age: '36', tags: ['a', 'a', 'far too long'],}\n```", `{"name":"Ada","age":-1,"tags":["x"]}`, `{"name":"A\da","age":1}`,
		`{"name":"Ada","age":1} Or rather {"name":"Bo","age":2}`, `{"age":1,"other":2}`, `{"name":"Ada","age":1,"age":2}`, `[{"name":"Ada","age":1}]`,
		`{"name":"Ada","age":1}</think>{"name":"Bo","age":2}`, `<tool_call>{"name":"save","arguments":{"name":"Ada","age":1}}</tool_call>`, "",
	} {
		for way := range 6 {
			f.Add(text, `{"age":36}`, uint16(way*49+i*17))
		}
	}
	compiled, err := schema.Compile([]byte(contact))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, first, second string, way uint16) {
		pick := func(n uint16) int {
			choice := way % n
			way /= n
			return int(choice)
		}
		a, shape, hold := apis[pick(3)], pick(5), []dropin.Hold{"", dropin.HoldNone, dropin.HoldAll}[pick(3)]
		first, second = strings.ToValidUTF8(first, "?"), strings.ToValidUTF8(second, "?")
		answers, members := []replay.Answer{{Text: first}, {Text: second}}, []string{a.asks(contact)}
		switch shape {
		case 1:
			members = append(members, a.tools())
		case 2:
			answers[0], members = calls("save", first), []string{a.tools()}
		case 3:
			answers, members = []replay.Answer{calls("save", first, "save", second), calls("save", second)}, []string{a.tools()}
		case 4:
			answers[0].Calls, members = []upstream.Call{{Name: "save", Arguments: second}}, append(members, a.tools())
		}
		answers[0].Finish = []string{"", "", "", "length", "cut", "content_filter"}[pick(6)]
		got := post(t, a, replay.Script(answers...), dropin.Options{Hold: hold}, a.body(pick(4) > 0 || answers[0].Finish == "cut", members...))

		var values []string
		for _, b := range got.blocks {
			if b.kind == "call" && b.name == "save" {
				values = append(values, b.text)
			}
		}
		if text := got.joined("text"); shape != 2 && shape != 3 && (got.calls() == "" || got.err != nil) {
			if refused := answers[0].Finish == "content_filter" && got.err == nil; !refused || strings.Contains(text, "{") {
				values = append(values, text)
			}
		}
		if got.err == nil && !got.ended {
			t.Fatalf("it has no ending:\n%s", got.raw)
		}
		for _, value := range values {
			if got.err != nil && json.Valid([]byte(value)) {
				t.Fatalf("%s was closed before an error:\n%s", value, got.raw)
			} else if got.err != nil {
				continue
			}
			if !json.Valid([]byte(value)) {
				t.Fatalf("%s is not JSON:\n%s", value, got.raw)
			}
			if problems, err := compiled.Validate([]byte(value)); err != nil || len(problems) > 0 {
				t.Fatalf("%s has %v, %v:\n%s", value, problems, err, got.raw)
			}
		}
	})
}
