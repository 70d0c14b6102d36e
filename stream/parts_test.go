package stream_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func withTools() stream.Request {
	return stream.Request{Tools: []upstream.Tool{
		{Name: "save", Schema: []byte(contactSchema)}, {Name: "import", Schema: []byte(tableSchema)}, {Name: "ping"},
	}}
}

func calling(text string, idNameArguments ...string) replay.Answer {
	answer := replay.Answer{Text: text, Delay: pace}
	for call := range slices.Chunk(idNameArguments, 3) {
		answer.Calls = append(answer.Calls, upstream.Call{ID: call[0], Name: call[1], Arguments: call[2]})
	}
	return answer
}

func callPart(id, name, arguments string) string {
	return `{"type":"tool_call","id":"` + id + `","name":"` + name + `","arguments":` + arguments + `}`
}

func TestInterleavedCalls(t *testing.T) {
	s := play(t, withTools(), calling("On \"it\".\n", "a", "import", table(3), "b", "save", goodContact+"}", "c", "ping", ""))
	s.wantDone(t, `[{"type":"text","text":"On \"it\".\n"},`+
		callPart("a", "import", table(3))+","+callPart("b", "save", goodContact)+","+callPart("c", "ping", "{}")+"]", 1)
	if len(s.notices) > 0 || s.result.Fixes[0].Path != "/2/arguments" || s.result.Message.Calls[1].Arguments != goodContact {
		t.Errorf("notices %v, result %+v", s.notices, s.result)
	}
	wantIn(t, s.partials[len(s.partials)-1], "p2@", "ada@", `"ping"`)
}

func TestCallsAreRepaired(t *testing.T) {
	good := calling("", "b", "save", goodContact)
	for feedback, first := range map[string]replay.Answer{
		"/1/name: there is no tool named": calling("Saving.", "a", "store", goodContact),
		"/0/arguments: the JSON is not":   calling("", "a", "save", `{"name":"Ada"`),
		"the answer is empty":             {Text: " "},
	} {
		t.Run(feedback, func(t *testing.T) {
			s := play(t, withTools(), first, good)
			s.wantDone(t, "["+callPart("b", "save", goodContact)+"]", 2)
			wantIn(t, s.requests[1], feedback)
			if len(first.Calls) > 0 {
				wantIn(t, s.requests[1], `"tool_call_id":"a"`)
			}
			if shown := strings.Join(s.partials, ""); strings.Contains(shown, "store") || strings.Contains(shown, " at ") {
				t.Errorf("shown: %s", shown)
			}
		})
	}
}

func TestCallsFailFast(t *testing.T) {
	r := withTools()
	r.FailFast = true
	for _, first := range []replay.Answer{calling("", "a", "store", "{"), calling("", "a", "save", `{"email":"no","name":"`)} {
		first.Finish = "hang"
		play(t, r, first, calling("", "b", "ping", "{}")).wantDone(t, "["+callPart("b", "ping", "{}")+"]", 2)
	}
}

func TestToolsBesideASchema(t *testing.T) {
	r := withTools()
	r.Schema = []byte(contactSchema)
	answer, ping := `{"type":"json","value":`+goodContact+`}`, callPart("a", "ping", "{}")
	play(t, r, calling("Here:\n"+goodContact)).wantDone(t, "["+answer+"]", 1)
	play(t, r, calling(goodContact, "a", "ping", "{}")).wantDone(t, "["+answer+","+ping+"]", 1)
	play(t, r, calling(`I have {"name":"Al"} so far.`, "a", "ping", "{}")).
		wantDone(t, `[{"type":"text","text":"I have {\"name\":\"Al\"} so far."},`+ping+"]", 1)
	play(t, r, calling("No JSON here.")).wantFailed(t, stream.NoJSON, 3)
}

func TestAForcedCallIsRequired(t *testing.T) {
	for _, choice := range []string{`"required"`, `{"type":"function","function":{"name":"ping"}}`} {
		r := withTools()
		r.Body = []byte(`{"tool_choice":` + choice + `}`)
		s := play(t, r, calling("I will not."), calling("", "a", "ping", "{}"))
		s.wantDone(t, "["+callPart("a", "ping", "{}")+"]", 2)
		wantIn(t, s.requests[1], "a tool must be called")
	}
}

func TestOnlyTheChosenToolsMayBeCalled(t *testing.T) {
	const ping = `{"type":"function","function":{"name":"ping"}}`
	for _, choice := range []string{
		ping,
		`{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[` + ping + `]}}`,
		`{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[` + ping + `]}}`,
	} {
		r := withTools()
		r.Body = []byte(`{"tool_choice":` + choice + `}`)
		s := play(t, r, calling("", "a", "ping", "{}", "b", "save", goodContact), calling("", "a", "ping", "{}"))
		s.wantDone(t, "["+callPart("a", "ping", "{}")+"]", 2)
		wantIn(t, s.requests[1], "the tools that may be called are ping")
		if slices.ContainsFunc(s.partials, func(partial string) bool { return strings.Contains(partial, "save") }) {
			t.Errorf("%s: the call was shown", choice)
		}
		if s = play(t, r, calling("I will not.")); (s.result != nil) != strings.Contains(choice, "auto") {
			t.Errorf("%s: without a call, got %+v and %v", choice, s.result, s.failure)
		}
	}
}

func TestACallWithoutArgumentsHoldsUpNoOther(t *testing.T) {
	s := play(t, withTools(), calling("", "a", "ping", "", "b", "save", goodContact))
	want := "[" + callPart("a", "ping", "{}") + "," + callPart("b", "save", goodContact) + "]"
	if s.wantDone(t, want, 1); s.partials[len(s.partials)-1] != want {
		t.Errorf("the last partial is %s", s.partials[len(s.partials)-1])
	}
}

func TestALongDraftKeepsItsCharacters(t *testing.T) {
	r := withTools()
	r.Draft = "a" + strings.Repeat("é", 20_000)
	play(t, r, calling("")).wantDone(t, `[{"type":"text","text":"`+r.Draft+`"}]`, 1)
}

func TestReasoningThatThePromptOpenedIsNoPart(t *testing.T) {
	ping := callPart("a", "ping", "{}")
	play(t, withTools(), calling("Hm.</think>\nHello", "a", "ping", "{}")).wantDone(t, `[{"type":"text","text":"Hello"},`+ping+"]", 1)
	play(t, withTools(), calling("Hm.</think>\n", "a", "ping", "{}")).wantDone(t, "["+ping+"]", 1)
}

func TestArgumentsAreAnObjectWhateverTheSchema(t *testing.T) {
	r := stream.Request{Tools: []upstream.Tool{{Name: "run", Schema: []byte(`{}`)}}}
	play(t, r, calling("", "a", "run", `"ls"`)).wantFailed(t, stream.Invalid, 3)
}

func TestNewAnswerLosesNoValidCall(t *testing.T) {
	calls := func(names ...string) (m upstream.Message) {
		for i, name := range names {
			m.Calls = append(m.Calls, upstream.Call{ID: string(rune('a' + i)), Name: name, Arguments: `{"x":1,"y":2}`})
		}
		return m
	}
	tools := []upstream.Tool{{Name: "f", Schema: []byte(aPoint)}, {Name: "g", Schema: []byte(aPoint)}, {Name: "empty", Schema: []byte(`{"maxProperties":0}`)}}
	for name, c := range map[string]struct {
		first, second upstream.Message
		done          bool
	}{
		"one for the unknown tool, and none for the valid one": {calls("f", "zz"), calls("g"), false},
		"one for the faulty call, and none for the valid one":  {calls("f", "empty"), calls("g"), false},
		"one for the unknown tool":                             {calls("f", "zz"), calls("g", "f"), true},
		"one for the faulty call":                              {calls("empty", "f"), calls("g", "f"), true},
		"the valid one's tool for the unknown one":             {calls("zz", "f"), calls("f", "f"), true},
	} {
		s := watch(t, speller(c.first, c.second).Stream(t.Context(), stream.Request{Tools: tools, Options: stream.Options{Attempts: 2}}))
		if (s.result != nil) != c.done {
			t.Errorf("%s: result %+v, failure %v", name, s.result, s.failure)
		}
	}
}

func TestACallThatTheRequestForbidsIsRefused(t *testing.T) {
	r := withTools()
	r.Body = []byte(`{"tool_choice":"none"}`)
	call := replay.Answer{Calls: []upstream.Call{{Name: "save", Arguments: goodContact}}}
	play(t, r, call).wantFailed(t, stream.Invalid, 3)

	s := play(t, r, call, replay.Answer{Text: "Done."})
	s.wantDone(t, `[{"type":"text","text":"Done."}]`, 2)
	wantIn(t, s.requests[1], "no tool may be called", "call no tool")
	if shown := strings.Join(s.partials, ""); strings.Contains(shown, "save") {
		t.Errorf("shown %s", shown)
	}
}
