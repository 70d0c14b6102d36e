package dropin_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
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
		model := replay.Script(replay.Answer{Refusal: "I cannot help with that."})
		if got := post(t, a, model, dropin.Options{}, body); got.err != nil || got.joined("refusal")+got.joined("text") != "I cannot help with that." || len(model.Requests()) != 1 {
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

// canned serves events of a dialect, given as their data.
func canned(events ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events {
			if event, _ := ordered.Parse([]byte(data)); event.Str("type") != "" {
				_, _ = fmt.Fprintf(w, "event: %s\n", event.Str("type"))
			}
			_, _ = io.WriteString(w, "data: "+data+"\n\n")
		}
	})
}

func chunk(delta string, reason ...string) string {
	return `{"id":"c","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + cmp.Or(append(reason, "null")...) + `}]}`
}

func TestUnknownMembersAndToolsPass(t *testing.T) {
	a := apis[0]
	got := post(t, a, canned(
		chunk(`{"tool_calls":[{"index":0,"id":"a","type":"function","extra_content":{"google":{"thought_signature":"sig"}},"function":{"name":"weather","arguments":"{city: 'Oslo',"}}]}`),
		chunk(`{"tool_calls":[{"index":0,"late":1,"function":{"arguments":"days: 2}"}}],"novel":true}`),
		chunk(`{"tool_calls":[{"index":1,"id":"b","type":"custom","custom":{"name":"sql","input":"SELECT"}}]}`),
		chunk(`{"tool_calls":[{"index":1,"custom":{"input":" 1"}}]}`),
		chunk(`{}`, `"tool_calls"`), "[DONE]",
	), dropin.Options{}, a.body(true, a.tools()))
	if got.calls() != `b sql(SELECT 1); a weather({"city":"Oslo","days":2})` {
		t.Error(got.calls())
	}
	for _, member := range []string{`"thought_signature":"sig"`, `"late":1`, `"novel":true`} {
		if strings.Count(got.raw, member) != 1 {
			t.Errorf("%s is not in %s once", member, got.raw)
		}
	}
}

func TestTextAroundAServersTool(t *testing.T) {
	a := apis[2]
	block := func(index int, start string, deltas ...string) []string {
		events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)}
		for _, delta := range deltas {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%q}}`, index, delta))
		}
		return append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
	}
	const text = `{"type":"text","text":""}`
	start := slices.Concat([]string{`{"type":"message_start","message":{"content":[]}}`}, block(0, text, "I will ", "search.\n"), block(1, `{"type":"server_tool_use","id":"s","input":{}}`))
	end := func(reason string) []string {
		return []string{`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`, `{"type":"message_stop"}`}
	}
	got := post(t, a, canned(slices.Concat(start, block(2, text, ada[:20], ada[20:]), end("end_turn"))...), dropin.Options{}, a.body(true, a.asks(contact)))
	if len(got.blocks) != 2 || got.blocks[0].kind != "server_tool_use" || got.blocks[1].text != ada {
		t.Error(got.raw)
	}
	got = post(t, a, canned(slices.Concat(start, end("pause_turn"))...), dropin.Options{}, a.body(true, a.asks(contact)))
	if len(got.blocks) != 2 || got.blocks[0].text != "I will search.\n" || got.reason != "pause_turn" {
		t.Error(got.raw)
	}
}

func TestStreamingGoesOnAfterAnotherReading(t *testing.T) {
	const text = `{"name":"Ada","age":8,300,"about":"and so on, in a good many words that come one after the other"}`
	a := apis[0]
	got := post(t, a, replay.Script(replay.Answer{Text: text}), dropin.Options{}, a.body(true, a.asks(`{"properties":{"name":{},"age":{"type":"integer"},"about":{}}}`)))
	if got.joined("text") != strings.Replace(text, "8,300", "8300", 1) || got.pieces < 12 {
		t.Error(got.raw)
	}
}

// llama.cpp numbers no item, and closes them all at the end. Some gateways give all the same number.
func TestItemsWithoutIndexesOfTheirOwn(t *testing.T) {
	const oslo, rome = `{"city":"Oslo","days":2}`, `{"city":"Rome","days":3}`
	item := func(name, index, id, arguments string) string {
		return fmt.Sprintf(`{"type":"response.output_item.%s",%s"item":{"type":"function_call","call_id":%q,"name":"weather","arguments":%q}}`, name, index, id, arguments)
	}
	delta := func(index, id, text string) string {
		return fmt.Sprintf(`{"type":"response.function_call_arguments.delta",%s"item_id":%q,"delta":%q}`, index, id, text)
	}
	const zero, end = `"output_index":0,`, `{"type":"response.completed","response":{}}`
	for _, events := range [][]string{
		{item("added", "", "a", ""), delta("", "a", oslo), item("added", "", "b", ""), delta("", "b", rome), item("done", "", "a", oslo), item("done", "", "b", rome), end},
		{item("added", zero, "a", ""), delta(zero, "a", oslo), item("done", zero, "a", oslo), item("added", zero, "b", ""), delta(zero, "b", rome), item("done", zero, "b", rome), end},
	} {
		a := apis[1]
		response, err := (&http.Client{Transport: &dropin.Transport{Base: vendor{canned(events...)}}}).Post("http://vendor.test"+a.path, "", strings.NewReader(a.body(true, a.tools())))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		for id, arguments := range map[string]string{"a": oslo, "b": rome} {
			if !strings.Contains(string(got), fmt.Sprintf(`"call_id":%q,"name":"weather","arguments":%q`, id, arguments)) || !strings.Contains(string(got), fmt.Sprintf(`"delta":%q`, arguments)) {
				t.Errorf("call %s is wrong in %s", id, got)
			}
		}
	}
}

func TestARenamedCallKeepsItsPlace(t *testing.T) {
	const oslo, rome = `{"city":"Oslo","days":2}`, `{"city":"Rome","days":3}`
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		model := replay.Script(calls("functions_weather", `{"city": "Oslo", "days": 2}`, "weather", `{"city": "Rome", "days": 3}`), calls("weather", oslo, "weather", rome))
		if got := post(t, a, model, dropin.Options{}, a.body(streamed, a.tools())); got.calls() != "call_1 weather("+oslo+"); call_2 weather("+rome+")" {
			t.Error(got.calls())
		}
	})
}

func TestBrokenJSONBesideACallIsNoRemark(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		answer := calls("weather", `{"city":"Oslo","days":2}`)
		answer.Text = `{"name":"Ada","`
		if got := post(t, a, replay.Script(answer), dropin.Options{}, a.body(streamed, a.asks(contact), a.tools())); got.err == nil || got.calls() != "" {
			t.Error(got.raw)
		}
	})
}

// inTurn gives each request to the next handler. The last one repeats.
func inTurn(handlers ...http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handlers[0].ServeHTTP(w, r); len(handlers) > 1 {
			handlers = handlers[1:]
		}
	})
}

func TestAnotherTypeOfToolExcusesNothing(t *testing.T) {
	a, custom := apis[0], chunk(`{"tool_calls":[{"index":0,"id":"b","type":"custom","custom":{"name":"sql","input":"1"}}]}`)
	held, end := dropin.Options{Hold: dropin.HoldAll}, chunk(`{}`, `"tool_calls"`)
	model := inTurn(canned(chunk(`{"content":"{\"name\":\"Ada\",\"age\":-1}"}`), custom, end), replay.Script(replay.Answer{Text: `{"age":36}`}))
	if got := post(t, a, model, held, a.body(true, a.asks(contact))); got.joined("text") != `{"name":"Ada","age":36}` || got.calls() != "b sql(1)" {
		t.Error(got.raw)
	}
	if got := post(t, a, canned(chunk(`{"content":"Querying."}`), custom, end), held, a.body(true, a.asks(contact))); got.joined("text") != "Querying." || got.calls() != "b sql(1)" {
		t.Error(got.raw)
	}
	half := chunk(`{"tool_calls":[{"index":1,"id":"c","function":{"name":"weather","arguments":"{"}}]}`)
	model = inTurn(canned(custom, half), replay.Script(calls("weather", `{"city":"Oslo","days":2}`)))
	if got := post(t, a, model, held, a.body(true, a.tools())); got.err == nil {
		t.Error(got.raw)
	}
}

func TestAnUnknownReasonPassesUnlessItCutsJSON(t *testing.T) {
	eachWay(t, func(t *testing.T, a api, streamed bool) {
		for _, asks := range []string{a.tools(), a.asks(contact)} {
			model := replay.Script(replay.Answer{Text: "So far.", Finish: "compaction"})
			if got := post(t, a, model, dropin.Options{}, a.body(streamed, asks)); got.joined("text") != "So far." || got.err != nil || len(model.Requests()) != 1 {
				t.Error(got.raw)
			}
		}
		if got := post(t, a, replay.Script(replay.Answer{Text: `{"name":"A`, Finish: "other"}), dropin.Options{}, a.body(streamed, a.asks(contact))); got.err == nil {
			t.Error(got.raw)
		}
	})
}

func TestToolsThatTheInputDeclares(t *testing.T) {
	a := apis[1]
	input := `"input":[{"type":"tool_search_output","tools":[` + fmt.Sprintf(a.tool, "late", city) + "," + fmt.Sprintf(a.tool, "weather", city) + `]}]`
	got := post(t, a, replay.Script(calls("late", `{"city":"Oslo","days":"2"}`)), dropin.Options{}, a.body(true, a.tools(), input))
	if got.calls() != `call_1 late({"city":"Oslo","days":2})` {
		t.Error(got.raw)
	}
	stored := calls("stored", "{}")
	stored.Text = "One moment."
	if got := post(t, a, replay.Script(stored), dropin.Options{}, a.body(true, a.asks(contact), `"prompt":{"id":"p"}`)); got.calls() != "call_1 stored({})" {
		t.Error(got.raw)
	}
}

func TestAnInputThatIsNoObjectIsNotTakenForNone(t *testing.T) {
	a := apis[2]
	for input, want := range map[string]string{`"{\"path\":\"/x\"}"`: `t open({"path":"/x"})`, `7`: ""} {
		model := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"content":[{"type":"tool_use","id":"t","name":"open","input":%s}],"stop_reason":"tool_use"}`, input)
		})
		if got := post(t, a, model, dropin.Options{}, a.body(false, `"tools":[{"name":"open","input_schema":{"type":"object"}}]`)); got.calls() != want {
			t.Error(got.raw)
		}
	}
}

func TestStrictIsLeftAsItWas(t *testing.T) {
	a, model := apis[1], replay.Script(replay.Answer{Text: "{}"})
	post(t, a, model, dropin.Options{}, a.body(false, `"text":{"format":{"type":"json_schema","name":"a","schema":{"properties":{"a":{}}}}}`))
	if sent := string(model.Requests()[0]); strings.Contains(sent, "strict") {
		t.Error(sent)
	}
}
