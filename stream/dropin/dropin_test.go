package dropin_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const ada = `{"name":"Ada Lovelace of Ockham","age":36}`

func kinds(summary *ordered.Value) (kinds []string) {
	for _, fix := range summary.List("fixes") {
		kinds = append(kinds, fix.Str("kind"))
	}
	return kinds
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		texts []string
		fix   string
	}{
		"valid":           {[]string{ada}, ""},
		"messy":           {[]string{"```json\n{name: 'Ada Lovelace of Ockham', age: 36,}\n```"}, "trailing_comma"},
		"coerced":         {[]string{`{"name":"Ada Lovelace of Ockham","age":"36"}`}, "coerced"},
		"a bad value":     {[]string{`{"name":"Ada Lovelace of Ockham","age":-1}`, `{"age":36}`}, "patch_replace"},
		"a missing value": {[]string{`{"name":"Ada Lovelace of Ockham"}`, `{"age":36}`}, "patch_add"},
		"inline thoughts": {[]string{"<think>Is it {\"name\":\"Bo\"}?</think>" + ada}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, a api, streamed bool) {
				var answers []replay.Answer
				for _, text := range c.texts {
					answers = append(answers, replay.Answer{Text: text, Reasoning: "Let me see.", Usage: upstream.Usage{InputTokens: 10, OutputTokens: 3}})
				}
				got := post(t, a, replay.Script(answers...), dropin.Options{}, a.body(streamed, a.asks(contact)))
				if got.joined("text") != ada || got.err != nil || !got.ended || got.joined("reasoning") != "Let me see." {
					t.Fatal(got.raw)
				}
				if streamed && got.pieces < 5 {
					t.Errorf("it came in %d pieces:\n%s", got.pieces, got.raw)
				}
				if got.summary.Int("attempts") != len(c.texts) || c.fix != "" && !slices.Contains(kinds(got.summary), c.fix) {
					t.Errorf("summary %s", got.summary.JSON())
				}
				if u := got.usage; u.Int("prompt_tokens")+u.Int("input_tokens") != 10*len(c.texts) || u.Int("completion_tokens")+u.Int("output_tokens") != 3*len(c.texts) {
					t.Errorf("usage %s", u.JSON())
				}
			})
		})
	}
}

func TestWhatIsHeldKeepsItsSpelling(t *testing.T) {
	const spaced = "{\n  \"name\": \"Ad\\u0061\",\n  \"age\": 36\n}"
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		got := post(t, a, replay.Script(replay.Answer{Text: spaced}), dropin.Options{Hold: dropin.HoldAll}, a.body(streamed, a.asks(contact)))
		if got.joined("text") != spaced || got.pieces > 1 {
			t.Error(got.raw)
		}
	})
}

func TestJSONMode(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		if a.mode == "" {
			return
		}
		for _, members := range [][]string{{a.mode}, {a.mode, a.tools()}} {
			model := replay.Script(replay.Answer{Text: "```json\n{'a': [1, 2,]}\n```"})
			body := a.body(streamed, members...)
			if got := post(t, a, model, dropin.Options{}, body); got.joined("text") != `{"a":[1,2]}` {
				t.Error(got.raw)
			}
			if sent := string(model.Requests()[0]); sent != body {
				t.Errorf("the vendor was sent %s for %s", sent, body)
			}
		}
	})
}

func TestCalls(t *testing.T) {
	const oslo, rome = `{"city":"Oslo","days":2}`, `{"city":"Rome","days":3}`
	with := func(a replay.Answer, text string) replay.Answer {
		a.Text = text
		return a
	}
	for name, c := range map[string]struct {
		answers     []replay.Answer
		calls, text string
	}{
		"valid":       {[]replay.Answer{with(calls("weather", oslo, "weather", rome), "Looking.")}, "call_1 weather(" + oslo + "); call_2 weather(" + rome + ")", "Looking."},
		"coerced":     {[]replay.Answer{calls("weather", `{"city":"Oslo","days":"2"}`)}, "call_1 weather(" + oslo + ")", ""},
		"a bad value": {[]replay.Answer{calls("weather", oslo, "weather", `{"city":"Rome","days":"some"}`), {Text: `{"days":3}`}}, "call_1 weather(" + oslo + "); call_2 weather(" + rome + ")", ""},
		"an unknown tool keeps its ID": {
			[]replay.Answer{calls("forecast", oslo), {Calls: []upstream.Call{{ID: "new", Name: "weather", Arguments: oslo}}}}, "call_1 weather(" + oslo + ")", "",
		},
		"a call is withdrawn":         {[]replay.Answer{calls("guess", "{}", "weather", oslo), calls("weather", oslo)}, "call_2 weather(" + oslo + ")", ""},
		"all calls give way to words": {[]replay.Answer{calls("guess", "{}"), {Text: "I cannot tell."}}, "", "I cannot tell."},
		"only words":                  {[]replay.Answer{{Text: "It is {cold}."}}, "", "It is {cold}."},
		"words that reach the limit":  {[]replay.Answer{{Text: "It is", Finish: "length"}}, "", "It is"},
		"nothing":                     {[]replay.Answer{{}}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, a api, streamed bool) {
				answers := slices.Clone(c.answers)
				answers[0].Reasoning = "Hm."
				model := replay.Script(answers...)
				got := post(t, a, model, dropin.Options{}, a.body(streamed, a.tools()))
				if got.calls() != c.calls || got.joined("text") != c.text || got.err != nil || !got.ended || len(model.Requests()) != len(answers) {
					t.Fatalf("%s after %d requests:\n%s", got.calls(), len(model.Requests()), got.raw)
				}
				if thought := got.blocks[0]; thought.text != "Hm." || a.name != "chat" && thought.id != "replay-signature" {
					t.Errorf("the reasoning is %+v", thought)
				}
				if a.name != "responses" && strings.HasPrefix(got.reason, "tool_") != (c.calls != "") {
					t.Errorf("the reason is %s", got.reason)
				}
			})
		})
	}
}

func TestCallsThatTheResponseLacks(t *testing.T) {
	const oslo = `{"city":"Oslo","days":2}`
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		for _, answers := range [][]replay.Answer{
			{{Text: "Sunny, I expect."}, calls("weather", oslo)},
			{{Text: `<tool_call>{"name":"weather","arguments":` + oslo + `}</tool_call>`}},
		} {
			got := post(t, a, replay.Script(answers...), dropin.Options{}, a.body(streamed, a.tools(), a.anyTool))
			if !strings.HasSuffix(got.calls(), " weather("+oslo+")") || strings.HasPrefix(got.calls(), " ") || !streamed && got.joined("text") != "" ||
				a.name != "responses" && !strings.HasPrefix(got.reason, "tool_") {
				t.Error(got.raw)
			}
		}
	})
}

func TestHold(t *testing.T) {
	for _, a := range apis {
		for _, c := range []struct {
			hold    dropin.Hold
			choice  string
			streams bool
		}{{"", a.anyTool, false}, {"", a.named, true}, {dropin.HoldAll, a.named, false}, {dropin.HoldNone, a.anyTool, true}} {
			model := replay.Script(calls("weather", `{"city":"Llanfair on the Menai Strait","days":"some"}`), replay.Answer{Text: `{"days":3}`})
			got := post(t, a, model, dropin.Options{Hold: c.hold}, a.body(true, a.tools(), c.choice))
			if got.calls() != `call_1 weather({"city":"Llanfair on the Menai Strait","days":3})` || (got.pieces > 1) != c.streams {
				t.Errorf("%+v gave %d pieces:\n%s", c, got.pieces, got.raw)
			}
		}
	}
}

func TestSchemaBesideTools(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		body := a.body(streamed, a.asks(contact), a.tools())
		if got := post(t, a, replay.Script(replay.Answer{Text: "```json\n" + ada + "\n```"}), dropin.Options{}, body); got.joined("text") != ada {
			t.Error(got.raw)
		}
		remark := calls("weather", `{"city":"Oslo","days":2}`)
		remark.Text = `I will pass {"name":"Ada"} on.`
		if got := post(t, a, replay.Script(remark), dropin.Options{}, body); got.joined("text") != remark.Text || got.calls() == "" {
			t.Error(got.raw)
		}
	})
}

func TestFailures(t *testing.T) {
	cutCall := calls("weather", `{"city":"Oslo","days":2`)
	cutCall.Finish = "length"
	for name, c := range map[string]struct {
		answers []replay.Answer
		tools   bool
		code    string
	}{
		"cut by the limit":       {[]replay.Answer{{Text: `{"name":"Ada Lovelace","age":3`, Finish: "length"}}, false, "truncated"},
		"whole, but at a limit":  {[]replay.Answer{{Text: ada, Finish: "length"}}, false, "truncated"},
		"a call that is cut":     {[]replay.Answer{cutCall}, true, "truncated"},
		"never mended":           {[]replay.Answer{{Text: `{"name":"Ada Lovelace","age":-1}`}, {Text: `{"age":-2}`}}, false, "invalid"},
		"filtered in the middle": {[]replay.Answer{{Text: `{"name":"Ada Love`, Finish: "content_filter"}}, false, "refused"},
		"the repair is refused":  {[]replay.Answer{{Text: "No idea."}, {Refusal: "No."}}, false, "refused"},
		"the repair fails":       {[]replay.Answer{{Text: `{"name":"Ada Lovelace"}`}, {Status: 400, Error: "no credit"}}, false, "upstream"},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, a api, streamed bool) {
				asks := a.asks(contact)
				if c.tools {
					asks = a.tools()
				}
				got := post(t, a, replay.Script(c.answers...), dropin.Options{}, a.body(streamed, asks))
				if got.err.Str("code") != c.code || got.err.Str("message") == "" || got.calls() != "" || json.Valid([]byte(got.joined("text"))) {
					t.Error(got.raw)
				}
				if sent := got.pieces > 0; sent && got.ended || !sent && got.status != http.StatusUnprocessableEntity {
					t.Errorf("status %d:\n%s", got.status, got.raw)
				}
			})
		})
	}
}

func TestBytesAreNeverTakenBack(t *testing.T) {
	for _, a := range apis {
		for _, answers := range [][]replay.Answer{
			{{Text: `{"name":"Bo Peep","age":3,"name":"Ada Lovelace of Ockham","age":36}`}, {Text: ada}},
			{{Text: `{"name":"Bo Peep",]]`}, {Text: ada}},
			{{Text: `{"name":"Bo Peep"`, Finish: "cut"}, {Text: ada}},
		} {
			body := a.body(true, a.asks(contact))
			if got := post(t, a, replay.Script(answers...), dropin.Options{}, body); got.err == nil || !strings.HasPrefix(got.joined("text"), `{"name":"Bo`) || json.Valid([]byte(got.joined("text"))) {
				t.Error(got.raw)
			}
			if got := post(t, a, replay.Script(answers...), dropin.Options{Hold: dropin.HoldAll}, body); got.err != nil || got.joined("text") != ada {
				t.Error(got.raw)
			}
		}
	}
}

func TestRefusalsAndErrorsPass(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		body := a.body(streamed, a.asks(contact))
		model := replay.Script(replay.Answer{Refusal: "I cannot help with [that]."})
		if got := post(t, a, model, dropin.Options{}, body); got.err != nil || got.joined("refusal")+got.joined("text") != "I cannot help with [that]." || len(model.Requests()) != 1 {
			t.Error(got.raw)
		}
		model = replay.Script(replay.Answer{Status: 429, Error: "slow down", Header: http.Header{"Retry-After": {"7"}}})
		got := post(t, a, model, dropin.Options{}, body)
		if got.status != 429 || got.raw != `{"type":"error","error":{"message":"slow down"}}` || got.header.Get("Retry-After") != "7" || len(model.Requests()) != 1 {
			t.Errorf("%d after %d requests: %s", got.status, len(model.Requests()), got.raw)
		}
		model = replay.Script(replay.Answer{Text: ada, Error: "overloaded"})
		if got := post(t, a, model, dropin.Options{}, body); got.err.Str("message") != "overloaded" || json.Valid([]byte(got.joined("text"))) || len(model.Requests()) != 1 {
			t.Error(got.raw)
		}
	})
}

func TestSteppingDown(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		model := replay.Func(func(body []byte) replay.Answer {
			if strings.Contains(string(body), `"json_schema"`) {
				return replay.Answer{Status: 400, Error: "response_format, text.format and output_config.format of type json_schema are not supported by this model"}
			}
			return replay.Answer{Text: "Here it is:\n```json\n" + ada + "\n```"}
		})
		if got := post(t, a, model, dropin.Options{}, a.body(streamed, a.asks(contact))); got.joined("text") != ada {
			t.Error(got.raw)
		}
	})
}

func TestFallbacks(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		for _, first := range []replay.Answer{{Status: 503}, {Text: `{"name":"Bo Peep"`, Error: "overloaded"}} {
			second := replay.Script(replay.Answer{Text: ada})
			u := upstreamOf(replay.Script(first))
			u.Fallbacks = []upstream.Fallback{{Upstream: upstreamOf(second), Model: "other"}}
			got, ending := serve(t, a, u, dropin.Options{Hold: dropin.HoldAll}, a.body(streamed, a.asks(contact)))
			if got.joined("text") != ada || ending.Result.Model != "other" || strings.Contains(got.raw, `"model":"m"`) {
				t.Error(got.raw)
			}
			if streamed && first.Text != "" { // it is too late for another, which is not paid for
				got, _ := serve(t, a, u, dropin.Options{}, a.body(true, a.asks(contact)))
				if got.err.Str("message") != "overloaded" || len(second.Requests()) != 1 {
					t.Error(got.raw)
				}
			}
		}
	})
}

func TestRepairsAreNotStored(t *testing.T) {
	for name, c := range map[string]struct {
		api     api
		members string
	}{
		"chat":      {apis[0], `"store":true`},
		"responses": {apis[1], `"conversation":"conv_1","input":[{"type":"function_call_output","call_id":"old","output":"born in 1815"}]`},
	} {
		for _, first := range []string{`{"name":"Ada"}`, "No idea."} {
			model := replay.Script(replay.Answer{Text: first}, replay.Answer{Text: `{"name":"Ada","age":36}`})
			post(t, c.api, model, dropin.Options{}, c.api.body(false, c.api.asks(contact), c.members))
			if repair := string(model.Requests()[1]); !strings.Contains(repair, `"store":false`) || strings.Contains(repair, "conv_1") || strings.Contains(repair, "call_id") ||
				name == "responses" && !strings.Contains(repair, "born in 1815") {
				t.Error(repair)
			}
		}
	}
}

func TestOnlyRelayed(t *testing.T) {
	chat, responses, messages := apis[0], apis[1], apis[2]
	for name, c := range map[string]struct {
		api       api
		body      string
		unchecked string
	}{
		"plain":      {chat, chat.body(true), ""},
		"n":          {chat, chat.body(true, chat.asks(contact), `"n":2`), "n must be 1"},
		"bad schema": {chat, chat.body(false, chat.asks(`{"$ref":"http://example.com/a"}`)), "cannot be compiled"},
		"hosted":     {responses, responses.body(true, `"tools":[{"type":"web_search"}]`), ""},
		"background": {responses, responses.body(false, responses.asks(contact), `"background":true`), "background"},
		"prefill":    {messages, messages.body(true, messages.asks(contact), `"messages":[{"role":"user","content":"Go."},{"role":"assistant","content":"{"}]`), "start of the answer"},
	} {
		t.Run(name, func(t *testing.T) {
			model := replay.Script(replay.Answer{Text: "{broken", Usage: upstream.Usage{InputTokens: 5, OutputTokens: 2}})
			host := &counter{}
			served, ending := serve(t, c.api, upstreamOf(model), dropin.Options{Options: stream.Options{Host: host}}, c.body)
			for i, got := range []gathered{served, post(t, c.api, model, dropin.Options{}, c.body)} {
				why := got.header.Get("Streamproxy-Unchecked")
				if got.joined("text") != "{broken" || got.summary != nil || string(model.Requests()[i]) != c.body || !strings.Contains(why, c.unchecked) || (why == "") != (c.unchecked == "") {
					t.Errorf("%q: %s", why, got.raw)
				}
			}
			if ending.Status != 200 || ending.Result != nil || ending.Failure != nil || host.usage != (upstream.Usage{InputTokens: 5, OutputTokens: 2}) || host.reserved != 0 {
				t.Errorf("%+v, %+v", ending, host)
			}
		})
	}
}

func TestAForbiddenCallGivesWayToWords(t *testing.T) {
	a, model := apis[0], replay.Script(calls("weather", `{"city":"Oslo","days":2}`), replay.Answer{Text: "Cold."})
	if got := post(t, a, model, dropin.Options{}, a.body(true, a.tools(), `"tool_choice":"none"`)); got.calls() != "" || got.joined("text") != "Cold." || got.reason != "stop" {
		t.Error(got.raw)
	}
}
