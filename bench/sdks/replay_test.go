package sdks_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// chatWith returns a client that, unlike NewClient's, sends nothing from the environment.
func chatWith(url string) openai.ChatCompletionService {
	return openai.NewChatCompletionService(option.WithBaseURL(url), option.WithMaxRetries(0))
}

// ask returns the answer that the client's own accumulator builds from the stream.
func ask(t *testing.T, model http.Handler, body json.RawMessage) (openai.ChatCompletion, error) {
	t.Helper()
	server := httptest.NewServer(model)
	defer server.Close()
	chat := chatWith(server.URL)
	stream := chat.NewStreaming(t.Context(), openai.ChatCompletionNewParams{}, option.WithRequestBody("application/json", []byte(body)),
		option.WithJSONSet("stream", true), option.WithJSONSet("stream_options.include_usage", true), option.WithJSONSet("replay_speed", 0))
	defer stream.Close()
	var answer openai.ChatCompletionAccumulator
	for stream.Next() {
		if !answer.AddChunk(stream.Current()) {
			t.Fatalf("the client refused %s", stream.Current().RawJSON())
		}
	}
	return answer.ChatCompletion, stream.Err()
}

var anyRequest = json.RawMessage(`{"model":"m","messages":[{"role":"user","content":"Hello"}]}`)

func TestScriptedAnswer(t *testing.T) {
	want := replay.Answer{
		Text:  `Let me look up "西安" 🦊.`,
		Calls: []upstream.Call{{ID: "a", Name: "weather", Arguments: `{"city":"西安"}`}, {ID: "b", Name: "time", Arguments: `{"zone":"UTC+8"}`}},
		Usage: upstream.Usage{InputTokens: 3, OutputTokens: 4},
	}
	answer, err := ask(t, replay.Script(want), anyRequest)
	if err != nil {
		t.Fatal(err)
	}
	choice := answer.Choices[0]
	if choice.Message.Content != want.Text || choice.FinishReason != "tool_calls" || len(choice.Message.ToolCalls) != len(want.Calls) ||
		answer.Usage.PromptTokens != 3 || answer.Usage.CompletionTokens != 4 {
		t.Fatalf("%+v", answer)
	}
	for i, call := range choice.Message.ToolCalls {
		if w := want.Calls[i]; call.ID != w.ID || call.Function.Name != w.Name || call.Function.Arguments != w.Arguments {
			t.Errorf("call %d is %+v", i, call)
		}
	}
}

func TestScriptedFailures(t *testing.T) {
	if answer, err := ask(t, replay.Script(replay.Answer{Refusal: "No."}), anyRequest); err != nil || answer.Choices[0].Message.Refusal != "No." {
		t.Errorf("a refusal gave %+v, %v", answer, err)
	}
	_, err := ask(t, replay.Script(replay.Answer{Status: http.StatusTooManyRequests, Error: "slow down"}), anyRequest)
	if failure, ok := errors.AsType[*openai.Error](err); !ok || failure.StatusCode != http.StatusTooManyRequests || failure.Message != "slow down" {
		t.Errorf("an HTTP error gave %v", err)
	}
	if _, err := ask(t, replay.Script(replay.Answer{Text: "[1", Error: "overloaded"}), anyRequest); err == nil || !strings.Contains(err.Error(), "overloaded") {
		t.Errorf("an error in mid-stream gave %v", err)
	}
}

func TestDemoScenarios(t *testing.T) {
	for _, scenario := range replay.Scenarios() {
		answer, err := ask(t, replay.Demo(), scenario.Request)
		if err != nil || len(answer.Choices) != 1 {
			t.Fatalf("%s gave %+v, %v", scenario.Name, answer, err)
		}
		if choice := answer.Choices[0]; choice.FinishReason == "" || choice.Message.Content == "" && len(choice.Message.ToolCalls) == 0 {
			t.Errorf("%s gave %+v", scenario.Name, choice)
		}
	}
}
