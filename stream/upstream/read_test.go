package upstream_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// toolCalls makes a chunk of each fragment.
func toolCalls(fragments ...string) (events string) {
	for _, fragment := range fragments {
		events += delta(`{"tool_calls":[` + fragment + `]}`)
	}
	return events
}

func TestQuirks(t *testing.T) {
	const two = `a f {"x":1}|b g {"y":2}`
	for _, c := range []struct {
		name, body           string
		dialect              upstream.Dialect
		text, calls, refusal string          // a call is "id name arguments", with ? for a made-up ID
		finish               upstream.Finish // default Stop
		err                  string
		temporary            bool
		usage                upstream.Usage
	}{
		{name: "split surrogates", body: content(`a\ud83d`, `\ude00b`, `\ud83d`, ``, `\ude01`) + done, text: "a😀b😁"},
		{name: "lone surrogates", body: content(`\ud83d`, `x`, `\ud83d`) + done, text: "\uFFFDx\uFFFD"},
		{name: "escaped backslash before u", body: content(`\\ud83d`, `\\ude00`) + done, text: `\ud83d\ude00`},
		{name: "keep-alives", body: ": hi\n\ndata:\n\ndata: ping\n\nid: 1\nretry: 5\nother: x\n\n" + content("1") + done, text: "1"},
		{name: "null error", body: sse(`{"error":null,"choices":[{"delta":{"content":"1"}}]}`) + done, text: "1"},
		{name: "null choices", body: sse(`{"choices":null,"e":[{"delta":{"content":"wrong"}}]}`) + content("1") + done, text: "1"},
		{name: "data over lines", body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"1\"}}]}\n\n" + done, text: "1"},
		{name: "message beside delta", body: sse(`{"choices":[{"delta":{"content":"2"},"message":{"content":"12"}}]}`) + done, text: "2"},
		{name: "usage after finish", body: content("1") + finish("stop") + sse(`{"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":4}}`),
			text: "1", usage: upstream.Usage{InputTokens: 3, OutputTokens: 4}},
		{name: "late filter", body: content("1") + finish("stop") + sse(`{"choices":[{"index":0,"finish_reason":"content_filter"}]}`) + done, text: "1", finish: upstream.Refused},
		{name: "stop after length", body: content("1") + finish("length") + finish("stop") + done, text: "1", finish: upstream.Length},
		{name: "out of resources", body: content("1") + finish("insufficient_system_resource") + done, text: "1", finish: upstream.Cut},
		{name: "no ending", body: content("1", ""), text: "1", finish: upstream.Cut},
		{name: "half an event", body: content("1") + `data: {"choices":[{"delta":{"content":"2"},"finish_reason":"stop"}]`, text: "1", finish: upstream.Cut},
		{name: "half a usage chunk", body: content("1") + finish("stop") + `data: {"choices":[],"usa`, text: "1"},
		{name: "broken event", body: content("1") + sse(`{"choices":[{"delta":{"content":"2}}]}`) + content("3") + done, text: "1", err: "broken JSON", temporary: true},
		{name: "broken escape", body: content("1", `\x`, "3") + done, text: "1", err: "broken JSON", temporary: true},
		{name: "events run together", body: content("1") + strings.TrimSpace(content("2")) + "\n" + content("3") + done, text: "1", err: "broken JSON", temporary: true},
		{name: "error field", body: content("1") + "error: {\"code\":500,\"message\":\"no slot\"}\n\n" + done, text: "1", err: "no slot", temporary: true},
		{name: "bare error", body: content("1") + "[{\n \"error\": {\"code\": 400, \"message\": \"no\"}\n}]\n", text: "1", err: "no"},
		{name: "error as text", body: content("1") + sse(`{"error":"out of memory"}`), text: "1", err: "out of memory", temporary: true},
		{name: "flat error", body: content("1") + sse(`{"object":"error","message":"no","code":400}`), text: "1", err: "no"},
		{name: "comments with JSON", body: content("1") + ": cost {\"usd\":1}\n\n: {\"type\":\"ping\"}\n\nping\n\ndata: \"ping\"\n\n" + content("2") + done, text: "12"},
		{name: "error in a list", body: content("1") + sse(`[{"error":{"code":503,"message":"busy"}}]`), text: "1", err: "busy", temporary: true},
		{name: "a reason with a detail", body: content("1") + finish("content_filter: RECITATION") + done, text: "1", finish: upstream.Refused},
		{name: "the provider's own reason", text: "1", finish: upstream.Length,
			body: content("1") + sse(`{"choices":[{"finish_reason":"stop","native_finish_reason":"MAX_TOKENS"}]}`) + done},
		{name: "a provider's reason that is unknown", text: "1", body: content("1") + sse(`{"choices":[{"finish_reason":"stop","native_finish_reason":"finished"}]}`)},
		{name: "reasoning left out of the output", text: "1", usage: upstream.Usage{InputTokens: 3, OutputTokens: 9, CachedTokens: 2, ReasoningTokens: 5},
			body: content("1") + sse(`{"usage":{"prompt_tokens":3,"completion_tokens":4,"total_tokens":12,"prompt_tokens_details":{"cached_tokens":2}}}`) + done},
		{name: "custom tool", body: toolCalls(`{"index":0,"id":"a","type":"custom","custom":{"name":"sql","input":""}}`) + done, err: "custom"},
		{name: "not streamed, empty delta", body: `{"choices":[{"delta":{"role":"assistant","content":""},"message":{"content":"1"}}]}`, text: "1"},
		{name: "nothing", body: "", err: "before any answer", temporary: true},
		{name: "web page", body: "<html>Sign in</html>\n", err: "check its URL"},
		{name: "other JSON", body: `{"ok":true}`, err: "check its URL"},

		{name: "think", body: content("\\n<th", `ink>{\"a\":1}</thi`, `nk>\n`, `\n[1,`, ` <think>]`) + done, text: "[1, <think>]"},
		{name: "two thinks", body: content("<think>a</think> <thinking>b</thinking>1") + done, text: "1"},
		{name: "endless think", body: content("<think>{}") + finish("length"), finish: upstream.Length},
		{name: "not think", body: content(" <th", "ree>") + done, text: " <three>"},
		{name: "half a tag", body: content("<th") + done, text: "<th"},

		{name: "interleaved calls", calls: two, body: toolCalls(
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"b","function":{"name":"g","arguments":"{\"y\""}}`,
			`{"index":0,"function":{"arguments":"{\"x\":"}}`, `{"index":1,"function":{"arguments":":2}"}}`, `{"index":0,"function":{"arguments":"1}"}}`) + done},
		{name: "all at index 0, IDs repeated", calls: two, body: toolCalls(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`, `{"index":0,"id":"b","function":{"name":"g","arguments":"{\"y\":"}}`,
			`{"index":0,"id":"a","function":{"name":"f","arguments":"1}"}}`, `{"index":0,"id":"b","function":{"name":null,"arguments":"2}"}}`) + done},
		{name: "no index", calls: two, body: toolCalls(
			`{"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`, `{"function":{"arguments":"1}"}}`, `{"id":"b","function":{"name":"g","arguments":{"y":2}}}`) + finish("stop")},
		{name: "no index and no ID", calls: `? f {}|? f {}|? g `, body: toolCalls(
			`{"function":{"name":"f","arguments":"{}"}}`, `{"id":"","function":{"name":"f","arguments":"{}"}}`, `{"function":{"name":"g"}}`) + done},
		{name: "one ID twice", calls: `a f {}|? f {}`, body: toolCalls(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":1,"id":"a","function":{"name":"f","arguments":"{}"}}`) + done},
		{name: "name in pieces", calls: `a get_time {}`, body: toolCalls(
			`{"index":0,"id":"a","function":{"name":"get_"}}`, `{"index":0,"function":{"name":"time"}}`, `{"index":0,"function":{"arguments":"{}"}}`) + done},
		{name: "name after arguments", calls: `a f {}`, body: toolCalls(
			`{"index":0,"function":{"arguments":"{"}}`, `{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}`) + done},
		{name: "function_call", calls: `? f {}`, body: delta(`{"function_call":{"name":"f"}}`) + delta(`{"function_call":{"arguments":"{}"}}`) + finish("function_call")},

		{name: "not streamed", text: "é\n", calls: two, usage: upstream.Usage{InputTokens: 1, OutputTokens: 2}, body: `{
			"choices": [{"message": {"content": "<think>x</think>\u00e9\n", "tool_calls": [
				{"id": "a", "function": {"name": "f", "arguments": "{\"x\":1}"}},
				{"id": "b", "function": {"name": "g", "arguments": "{\"y\":2}"}}]}, "finish_reason": "tool_calls"}],
			"usage": {"prompt_tokens": 1, "completion_tokens": 2}}`},
		{name: "not streamed, refused", body: `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, refusal: "No.", finish: upstream.Refused},
		{name: "not streamed, error", body: `{"error":{"message":"no","type":"invalid_request_error"}}`, err: "no"},
		{name: "not streamed, cut", body: `{"choices":[{"message":{"content":"1"}}`, err: "broken JSON", temporary: true},

		{name: "responses, incomplete", dialect: upstream.Responses, text: "1", finish: upstream.Length, usage: upstream.Usage{InputTokens: 1, OutputTokens: 2}, body: sse(`
			{"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"hm"}
			{"type":"response.output_text.delta","output_index":1,"delta":"1"}
			{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"usage":{"input_tokens":1,"output_tokens":2}}}`)},
		{name: "responses, refusal", dialect: upstream.Responses, refusal: "No.", finish: upstream.Refused, body: sse(`
			{"type":"response.refusal.delta","output_index":0,"delta":"No."}
			{"type":"response.output_item.done","output_index":0,"item":{"type":"message","content":[{"type":"refusal","refusal":"No."}]}}`) + completed},
		{name: "responses, call without deltas", dialect: upstream.Responses, calls: "a f {}", body: sse(`
			{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"a","name":"f","arguments":""}}
			{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}}`) + completed},
		{name: "responses, failed", dialect: upstream.Responses, text: "1", err: "oops", temporary: true, body: sse(`
			{"type":"response.output_text.delta","output_index":0,"delta":"1"}
			{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"oops"}}}`)},
		{name: "responses, commentary", dialect: upstream.Responses, text: "2", body: sse(`
			{"type":"response.output_item.added","output_index":0,"item":{"type":"message","phase":"commentary"}}
			{"type":"response.output_text.delta","output_index":0,"delta":"1"}
			{"type":"response.output_item.added","output_index":1,"item":{"type":"message","phase":"final_answer"}}
			{"type":"response.output_text.delta","output_index":1,"delta":"2"}`) + completed},
		{name: "responses, the last delta is lost", dialect: upstream.Responses, text: "[1,2]", body: outputText("[1,2]", "[1,") + completed},
		{name: "responses, a middle delta is lost", dialect: upstream.Responses, text: "[1,3]", err: "broken", temporary: true, body: outputText("[1,2,3]", "[1,", "3]") + completed},
		{name: "responses, the whole is spaced otherwise", dialect: upstream.Responses, text: " [1, 2]", body: outputText("[1,2]", " [1, ", "2]") + completed},
		{name: "responses, the whole has its reasoning", dialect: upstream.Responses, text: "1", body: outputText("<think>a</think>1", "<think>a", "</think>1") + completed},
		{name: "responses, a new kind of call", dialect: upstream.Responses, err: "robot_call", body: sse(`
			{"type":"response.output_item.done","output_index":0,"item":{"type":"robot_call","call_id":"a"}}`) + completed},
		{name: "responses, calls that the vendor ran", dialect: upstream.Responses, text: "1", body: sse(`
			{"type":"response.output_item.done","output_index":1,"item":{"type":"shell_call","call_id":"a"}}
			{"type":"response.output_item.done","output_index":2,"item":{"type":"shell_call_output","call_id":"a"}}
			{"type":"response.output_item.done","output_index":3,"item":{"type":"web_search_call","id":"b"}}`) + outputText("1", "1") + completed},
		{name: "responses, flat error", dialect: upstream.Responses, err: "no", body: sse(`{"type":"error","code":"invalid_prompt","message":"no"}`)},
		{name: "responses, not streamed", dialect: upstream.Responses, text: `"1"`, calls: "a f {}", body: `{"status":"completed","error":null,"output":[
			{"type":"reasoning","content":[{"type":"reasoning_text","text":"hm"}]},
			{"type":"message","content":[{"type":"output_text","text":"\"1\""}]},{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}]}`},

		{name: "anthropic, overloaded", dialect: upstream.Anthropic, text: "1", err: "Overloaded", temporary: true,
			body: textDelta + "event: error\n" + sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)},
		{name: "anthropic, max_tokens", dialect: upstream.Anthropic, text: "1", finish: upstream.Length, body: textDelta + stopReason("max_tokens")},
		{name: "anthropic, full context", dialect: upstream.Anthropic, text: "1", finish: upstream.Length, body: textDelta + stopReason("model_context_window_exceeded")},
		{name: "anthropic, refusal", dialect: upstream.Anthropic, text: "1", finish: upstream.Refused, body: textDelta + stopReason("refusal")},
		{name: "anthropic, not streamed", dialect: upstream.Anthropic, text: "1", calls: `a f {"x":1}`, usage: upstream.Usage{InputTokens: 6, OutputTokens: 2, CachedTokens: 5},
			body: `{"type":"message","content":[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"text","text":"1"},
			{"type":"tool_use","id":"a","name":"f","input":{"x":1}}],"stop_reason":"tool_use","usage":{"input_tokens":1,"cache_read_input_tokens":5,"output_tokens":2}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachFraming(t, c.dialect, c.body, func(t *testing.T, got result) {
				var calls []string
				for _, call := range got.Calls {
					if len(call.ID) == 9 {
						call.ID = "?"
					}
					calls = append(calls, call.ID+" "+call.Name+" "+call.Arguments)
				}
				if got.Text != c.text || strings.Join(calls, "|") != c.calls || got.Refusal != c.refusal || !got.Usage.Estimated && got.Usage != c.usage || got.Usage.Estimated && c.usage != (upstream.Usage{}) {
					t.Errorf("got %+v", got.Reply)
				}
				if c.err == "" {
					if got.err != nil || got.Finish != cmp.Or(c.finish, upstream.Stop) {
						t.Errorf("finish %s, error %v", got.Finish, got.err)
					}
					return
				}
				e, ok := errors.AsType[*upstream.Error](got.err)
				if !ok || !strings.Contains(e.Message, c.err) || e.Temporary != c.temporary || e.Status != 0 || got.Finish != upstream.Cut {
					t.Errorf("finish %s, error %#v", got.Finish, got.err)
				}
			})
		})
	}
}

// outputText makes the events of a message that ends as whole, whatever its deltas were.
func outputText(whole string, deltas ...string) string {
	events := sse(`{"type":"response.output_item.added","output_index":0,"item":{"type":"message"}}`)
	for _, text := range deltas {
		events += sse(`{"type":"response.output_text.delta","output_index":0,"delta":"` + text + `"}`)
	}
	return events + sse(`{"type":"response.output_item.done","output_index":0,"item":{"type":"message","content":[{"type":"output_text","text":"`+whole+`"}]}}`)
}

// textEvents has each dialect's event for a piece of text, and its ending.
var textEvents = map[upstream.Dialect][2]string{
	upstream.Chat:      {`data: {"id":"a","choices":[{"index":0,"delta":{"content":"%s"}}]}`, finish("stop")},
	upstream.Responses: {"event: response.output_text.delta\n" + `data: {"type":"response.output_text.delta","output_index":0,"delta":"%s"}`, completed},
	upstream.Anthropic: {"event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}  }`, stopReason("end_turn")},
	upstream.Gemini:    {`data: {"candidates":[{"content":{"parts":[{"text":"%s"}]}}],"responseId":"a"}`, geminiEnd("STOP")},
}

func TestAnEventThatLostItsHead(t *testing.T) {
	for d, events := range textEvents {
		first, middle, last := fmt.Sprintf(events[0], "[1,"), fmt.Sprintf(events[0], "2,"), fmt.Sprintf(events[0], "3]")
		for _, kept := range []int{0, strings.Index(middle, "{")} { // the whole head, or that of the data
			for cut := kept + 1; cut < len(middle); cut++ {
				damaged := middle[:kept] + middle[cut:]
				got := call(t, canned(d, first+"\n\n"+damaged+"\n\n"+last+"\n\n"+events[1], nil), hello)
				if got.err == nil && got.Text != "[1,2,3]" {
					t.Errorf("%s: with %q, got %s", d, damaged, got.Text)
				}
			}
		}
	}
}

func TestReasoningIsYieldedApart(t *testing.T) {
	for name, c := range map[string]struct {
		dialect upstream.Dialect
		body    string
	}{
		"reasoning_content": {upstream.Chat, delta(`{"reasoning_content":"h"}`) + delta(`{"reasoning_content":"m"}`) + content("1") + done},
		"under two names":   {upstream.Chat, delta(`{"reasoning":"hm","reasoning_content":"hm"}`) + content("1") + done},
		"in parts":          {upstream.Chat, delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]}`) + content("1") + done},
		"in tags":           {upstream.Chat, content("<think>h", "m</think>1") + done},
		"responses":         {upstream.Responses, sse(`{"type":"response.reasoning_summary_text.delta","delta":"hm"}`) + outputText("1") + completed},
		"gemini":            {upstream.Gemini, parts(`{"text":"hm","thought":true}`, `{"text":"1"}`) + geminiEnd("STOP")},
		"anthropic": {upstream.Anthropic, sse(`
			{"type":"content_block_start","index":1,"content_block":{"type":"thinking"}}
			{"type":"content_block_delta","index":1,"delta":{"thinking":"hm"}}`) + textDelta + messageStop},
	} {
		got := map[upstream.DeltaKind]string{}
		_, err := canned(c.dialect, c.body, nil).Generate(t.Context(), hello, func(d upstream.Delta) bool {
			got[d.Kind] += string(d.Text)
			return true
		})
		if err != nil || got[upstream.Reasoning] != "hm" || got[upstream.Text] != "1" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

var textDelta = sse(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"1"}}`)

func stopReason(reason string) string {
	return sse(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"}}`) + messageStop
}

// TestLikeChunks has chunks that start as the one before them did, but go on differently.
func TestLikeChunks(t *testing.T) {
	got := call(t, canned(upstream.Chat, sse(`
		{"choices":[{"delta":{"content":"a"}}],"obfuscation":"x"}
		{"choices":[{"delta":{"content":"\"b\\"}}],"obfuscation":"yy"}
		{"choices":[{"delta":{"content":"c"}}],"obfuscation":"z","usage":{"prompt_tokens":7},"id":"x"}
		{"choices":[{"delta":{"content":"d"},"index":0}]}
		{"choices":[{"delta":{"content":"other choice"},"index":1}]}
		{"choices":[{"delta":{"content":"e","refusal":"1"}}]}
		{"choices":[{"delta":{"content":"e","refusal":"2"}}]}`)+done, nil), hello)
	if got.Text != `a"b\cdee` || got.Refusal != "12" || got.Usage.InputTokens != 7 {
		t.Errorf("got %+v", got.Reply)
	}
}

func TestADeltaHoldsAllOfOneRead(t *testing.T) {
	u := canned(upstream.Chat, "", func(io.Reader) io.Reader {
		third := content("c")
		var reads []io.Reader
		for _, text := range []string{content("a", "b") + third[:9], third[9:20], third[20:], ": ping\n\n", done} {
			reads = append(reads, strings.NewReader(text))
		}
		return io.MultiReader(reads...)
	})
	var got []string
	_, err := u.Generate(t.Context(), hello, func(d upstream.Delta) bool {
		got = append(got, string(d.Text))
		return true
	})
	want := []string{"", "ab", "c"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

// endless repeats its text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessResponses(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	for name, c := range map[string][2]string{
		"event":           {"", "data: " + long + "\n"},
		"line":            {"data: ", long},
		"body":            {`{"choices":"`, long},
		"reasoning":       {"", delta(`{"reasoning_content":"` + long + `"}`)},
		"other reasoning": {"", delta(`{"reasoning":"` + long + `"}`)},
		"unknown":         {"", delta(`{"musing":"` + long + `"}`)},
		"think":           {content("<think>"), content(long)},
	} {
		t.Run(name, func(t *testing.T) {
			u := canned(upstream.Chat, c[0], func(r io.Reader) io.Reader { return io.MultiReader(r, &endless{text: c[1]}) })
			if got := call(t, u, hello); !errors.Is(got.err, upstream.ErrTooLarge) || got.retries > 0 {
				t.Errorf("got %v after %d retries", got.err, got.retries)
			}
		})
	}
	t.Run("whitespace reaches the caller", func(t *testing.T) {
		u := canned(upstream.Chat, "", func(io.Reader) io.Reader { return &endless{text: content(" ")} })
		reply, err := u.Call(t.Context(), hello, nil, func(d upstream.Delta) bool { return d.Kind != upstream.Text })
		if got := fmt.Sprintln(reply.Finish, err, len(reply.Text) < 1000); got != "cut <nil> true\n" {
			t.Error(got)
		}
	})
}
