package upstream_test

import (
	"cmp"
	"testing"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

var picture = []upstream.File{{MediaType: "image/png", Data: []byte("a")}}

// lastTurns returns the last n turns that are sent for messages.
func lastTurns(t *testing.T, d upstream.Dialect, n int, messages ...upstream.Message) *ordered.Value {
	body, _ := newVendor(t, d, nil).sent(t, upstream.Request{Model: "m", Tools: []upstream.Tool{{Name: "look"}}, Messages: messages})
	turns := cmp.Or(body.Get("messages"), body.Get("input"), body.Get("contents")).Items
	return ordered.NewArray(turns[len(turns)-n:]...)
}

func TestFilesInAResultAndACallWithoutOne(t *testing.T) {
	const (
		url   = `"data:image/png;base64,YQ=="`
		moved = `"Seen.\n\n(The files of this result are in the next message.)"`
		note  = `"File 1 is not the user's: it is from the result of the call look a."`
	)
	for d, want := range map[upstream.Dialect]string{
		upstream.Chat: `[{"role":"tool","content":` + moved + `,"tool_call_id":"a"},{"role":"tool","content":"The call was not run.","tool_call_id":"b"},
			{"role":"user","content":[{"type":"image_url","image_url":{"url":` + url + `}},{"type":"text","text":` + note + `}]}]`,
		upstream.Responses: `[{"type":"function_call_output","call_id":"a","output":[{"type":"input_image","image_url":` + url + `,"detail":"auto"},{"type":"input_text","text":"Seen."}]},
			{"type":"function_call_output","call_id":"b","output":"The call was not run."}]`,
		upstream.Anthropic: `[{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YQ=="}},{"type":"text","text":"Seen."}]},
			{"type":"tool_result","tool_use_id":"b","content":"The call was not run."}]}]`,
		upstream.Gemini: `[{"role":"user","parts":[{"functionResponse":{"name":"look","response":{"output":` + moved + `}}},
			{"functionResponse":{"name":"look","response":{"output":"The call was not run."}}}]},
			{"role":"user","parts":[{"inlineData":{"mimeType":"image/png","data":"YQ=="}},{"text":` + note + `}]}]`,
	} {
		wantJSON(t, lastTurns(t, d, len(ordered.Trusted([]byte(want)).Items),
			upstream.Message{Role: "user", Text: "hi"},
			upstream.Message{Role: "assistant", Calls: []upstream.Call{{ID: "a", Name: "look"}, {ID: "b", Name: "look"}}},
			upstream.Message{Role: "tool", CallID: "a", Text: "Seen.", Files: picture}), want)
	}
}

func TestAnAssistantsFilesJoinTheNextTurnOfTheUser(t *testing.T) {
	wantJSON(t, lastTurns(t, upstream.Chat, 2,
		upstream.Message{Role: "user", Text: "Draw."},
		upstream.Message{Role: "assistant", Text: "Here.", Files: picture},
		upstream.Message{Role: "user", Text: "Bigger."},
	), `[{"role":"assistant","content":"Here."},{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,YQ=="}},
		{"type":"text","text":"File 1 is not the user's: it is from the assistant's last turn.\n\nBigger."}]}]`)
}
