package dropin_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
)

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

// Azure's late filter sends a chunk with no ID, and SDKs skip such chunks.
func TestOurChunksHaveTheResponsesID(t *testing.T) {
	a := apis[0]
	got := post(t, a, canned(chunk(`{"content":"[1]"}`), chunk(`{}`, `"stop"`), `{"id":"","choices":[{"index":0,"content_filter_results":{}}]}`, "[DONE]"), dropin.Options{}, a.body(true, a.mode))
	if got.joined("text") != "[1]" || strings.Count(got.raw, `"id":""`) != 1 {
		t.Error(got.raw)
	}
}

func TestAnErrorInABodyOfStatus200(t *testing.T) {
	for _, a := range apis {
		model := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"error":{"message":"no provider"}}`)
		})
		if got := post(t, a, model, dropin.Options{}, a.body(false, a.asks(contact))); got.status != http.StatusBadGateway || !strings.Contains(got.err.Str("message"), "no provider") {
			t.Error(got.status, got.raw)
		}
	}
}

func TestAConnectionThatKeepsBreakingIsTheVendorsFault(t *testing.T) {
	a := apis[0]
	if got := post(t, a, replay.Script(replay.Answer{Text: `{"na`, Finish: "cut"}), dropin.Options{Hold: dropin.HoldAll}, a.body(true, a.asks(contact))); got.status != http.StatusBadGateway {
		t.Error(got.status, got.raw)
	}
}

func TestACallOfAnotherToolThanTheNamedOneIsHeld(t *testing.T) {
	for _, a := range apis {
		model := replay.Script(calls("save", ada), calls("weather", `{"city":"Oslo","days":2}`))
		if got := post(t, a, model, dropin.Options{}, a.body(true, a.tools(), a.named)); got.calls() != `call_1 weather({"city":"Oslo","days":2})` {
			t.Error(got.raw)
		}
	}
}
