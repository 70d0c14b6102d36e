package stream_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// vendor returns a client of a server that gives these bodies in turn; the last one repeats.
// A body that is a plain error comes with status 400.
func vendor(t *testing.T, d upstream.Dialect, bodies ...string) stream.Client {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		body := bodies[min(int(calls.Add(1)), len(bodies))-1]
		if strings.HasPrefix(body, `{"error"`) {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return stream.Client{Upstream: &upstream.Upstream{URL: server.URL, Dialect: d, Backoff: 1}}
}

func TestRecordings(t *testing.T) {
	if os.Getenv("STREAMPROXY_CORPUS") == "" {
		t.Skip("STREAMPROXY_CORPUS is not set")
	}
	for _, folder := range []string{"recordings", "more-recordings"} {
		dir := filepath.Join(os.Getenv("STREAMPROXY_CORPUS"), folder)
		var index []recording
		if data, err := os.ReadFile(filepath.Join(dir, "index.json")); err != nil || json.Unmarshal(data, &index) != nil {
			t.Fatal("cannot read the index: ", err)
		}
		for _, entry := range index {
			t.Run(entry.File, func(t *testing.T) {
				body, _ := os.ReadFile(filepath.Join(dir, entry.File))
				entry.play(t, vendor(t, entry.Dialect, string(body)))
			})
		}
	}
}

type recording struct {
	File     string
	Dialect  upstream.Dialect
	Expected struct {
		Content, Refusal, Error string
		IsJSON                  bool            `json:"content_is_json"`
		Finish                  string          `json:"finish_reason"`
		NativeFinish            string          `json:"native_finish_reason"`
		BlockReason             string          `json:"block_reason"`
		OtherItems              []string        `json:"other_items"`
		Calls                   []upstream.Call `json:"tool_calls"`
		Usage                   *upstream.Usage
	}
}

func (entry recording) play(t *testing.T, c stream.Client) {
	want := entry.Expected
	r := stream.Request{Model: "m", Prompt: "Go.", Options: stream.Options{Limits: stream.Limits{Retries: -1}}}
	for _, call := range want.Calls {
		if !slices.ContainsFunc(r.Tools, func(tool upstream.Tool) bool { return tool.Name == call.Name }) {
			r.Tools = append(r.Tools, upstream.Tool{Name: call.Name})
		}
	}
	if r.Tools == nil && !want.IsJSON && want.Error == "" { // so that plain text is an answer
		r.Tools = []upstream.Tool{{Name: "unused"}}
	}
	s := watch(t, c.Stream(t.Context(), r))
	var usage upstream.Usage
	switch finish := strings.ToLower(cmp.Or(want.NativeFinish, want.Finish)); {
	case want.Error != "" || want.OtherItems != nil:
		s.wantFailed(t, stream.Upstream, 1)
		wantIn(t, s.failure.Message, append(want.OtherItems, want.Error)...)
	case want.Refusal != "" || want.BlockReason != "" || finish == "refusal" || finish == "safety":
		s.wantFailed(t, stream.Refused, 1)
	case finish == "length" || strings.HasPrefix(finish, "max_"):
		s.wantFailed(t, stream.Truncated, 1)
	case s.result == nil:
		t.Fatal(s.failure)
	case r.Tools == nil:
		s.wantDone(t, string(ordered.Trusted([]byte(want.Content)).JSON()), 1)
	default:
		var parts []stream.Part
		_ = json.Unmarshal(s.result.Value, &parts) // or else the comparison fails
		text, calls := "", slices.DeleteFunc(slices.Clone(parts), func(p stream.Part) bool { return p.Type == "text" })
		for _, p := range parts {
			text += p.Text
		}
		if text != want.Content || !slices.EqualFunc(calls, want.Calls, func(got stream.Part, want upstream.Call) bool {
			return got.ID == cmp.Or(want.ID, got.ID) && got.Name == want.Name && ordered.Trusted(got.Arguments).Equal(ordered.Trusted([]byte(cmp.Or(want.Arguments, "{}"))))
		}) {
			t.Errorf("got %s", s.result.Value)
		}
	}
	if s.result != nil {
		usage = s.result.Usage
	} else {
		usage = s.failure.Usage
	}
	if want.Usage != nil && (usage.InputTokens != want.Usage.InputTokens || usage.OutputTokens != want.Usage.OutputTokens || usage.Estimated) {
		t.Errorf("usage %+v, want %+v", usage, want.Usage)
	}
}

func TestAnAnswerThatTheVendorRejects(t *testing.T) {
	rejected := func(code, generation string) string {
		return string(ordered.NewObject("error", ordered.NewObject("message", "did not match schema", "code", code, "failed_generation", generation)).JSON())
	}
	const good = `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"save","arguments":` + goodContact + `}}]}}]}`
	r := stream.Request{Model: "m", Prompt: "Go.", Tools: []upstream.Tool{{Name: "save", Schema: []byte(contactSchema)}}}
	for generation, problem := range map[string]string{
		`{"name":"save","arguments":` + badContact + `}`: "/0/arguments/email",
		`<function=save ` + badContact:                   "did not match schema",
	} {
		body := rejected("tool_use_failed", generation)
		for _, body := range []string{body, "event: error\ndata: " + body + "\n\n"} {
			s := watch(t, vendor(t, upstream.Chat, body, good).Stream(t.Context(), r))
			s.wantDone(t, "["+callPart(s.result.Message.Calls[0].ID, "save", goodContact)+"]", 2)
			wantIn(t, s.notices[0].Errors[0].String(), problem)
		}
	}
	r.Tools, r.Schema = nil, []byte(contactSchema)
	watch(t, vendor(t, upstream.Chat, rejected("json_validate_failed", "```json\n"+goodContact+"\n```")).Stream(t.Context(), r)).wantDone(t, goodContact, 1)
	watch(t, vendor(t, upstream.Chat, rejected("json_validate_failed", goodContact[:20])).Stream(t.Context(), r)).wantFailed(t, stream.Truncated, 3)
}

func TestCommentaryIsNeverTheAnswer(t *testing.T) {
	message := func(phase, text string) string {
		return `{"type":"message","phase":"` + phase + `","content":[{"type":"output_text","text":` + string(ordered.AppendQuote(nil, text)) + `}]}`
	}
	const draft = `{"name":"Bob","email":"bob@example.org"}`
	both, alone := `{"output":[`+message("commentary", draft)+","+message("final_answer", goodContact)+"]}", `{"output":[`+message("commentary", draft)+"]}"
	r := stream.Request{Model: "m", Prompt: "Go.", Schema: []byte(contactSchema)}
	watch(t, vendor(t, upstream.Responses, both).Stream(t.Context(), r)).wantDone(t, goodContact, 1)
	watch(t, vendor(t, upstream.Responses, alone).Stream(t.Context(), r)).wantFailed(t, stream.NoJSON, 3)
	r.Tools = []upstream.Tool{{Name: "f"}}
	watch(t, vendor(t, upstream.Responses, both).Stream(t.Context(), r)).wantDone(t,
		`[{"type":"text","text":`+string(ordered.AppendQuote(nil, draft))+`},{"type":"json","value":`+goodContact+`}]`, 1)
	watch(t, vendor(t, upstream.Responses, alone).Stream(t.Context(), r)).wantFailed(t, stream.NoJSON, 3)
}

func TestFailuresOfTheUpstreamAreToldApart(t *testing.T) {
	for want, answer := range map[string]replay.Answer{
		`{"status":429,"retry_after":120}`: {Status: 429, Header: http.Header{"Retry-After": {"120"}}},
		`{"status":400}`:                   {Status: 400, Error: "The maximum context length is 8192 tokens."},
		`{"code":"action_required"}`:       {Text: goodContact, Calls: []upstream.Call{{Name: "stored"}}},
	} {
		s := play(t, withSchema(contactSchema), answer)
		s.wantFailed(t, stream.Upstream, 1)
		if data, _ := json.Marshal(s.failure); string(ordered.Trusted(data).Get("upstream").JSON()) != want || len(s.requests) != 1 {
			t.Errorf("after %d calls, got %s, want %s", len(s.requests), data, want)
		}
	}
}
