package sdks_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

const ada = `{"name":"Ada Lovelace","age":36}`

// faults are what the scripted model writes, by its name.
var faults = map[string]replay.Answer{
	"messy":    {Text: "```json\n{name: 'Ada Lovelace', age: 36,}\n```"},
	"repaired": {Text: `{"name":"Ada Lovelace","age":"young"}`},
	"cut":      {Text: `{"name":"Ada Lovelace","age":3`, Finish: "length"},
}

// faulty answers with a fault, in a call if there are tools, and mends it when asked again.
// It refuses a next turn that has lost anything.
func faulty(body []byte) replay.Answer {
	request := ordered.Trusted(body)
	turns := cmp.Or(request.Get("messages"), request.Get("input"))
	answer, turn := faults[request.Str("model")], strings.ReplaceAll(string(turns.JSON()), `\"`, `"`)
	switch {
	case request.Str("model") == "next-turn":
		if signed := strings.Contains(turn, "replay-signature"); strings.Count(turn, `"call_7"`) != 2 || !strings.Contains(turn, ada) || !signed && !strings.Contains(turn, `"tool_calls"`) {
			return replay.Answer{Status: 400, Error: "the turn is not as it should be: " + turn}
		}
		return replay.Answer{Text: "Saved."}
	case strings.Contains(turn, `"assistant"`):
		return replay.Answer{Text: `{"age":36}`}
	case request.Get("tools").Given():
		name := cmp.Or(request.Str("tools", "0", "name"), request.Str("tools", "0", "function", "name"))
		answer.Text, answer.Calls = "", []upstream.Call{{ID: "call_7", Name: name, Arguments: answer.Text}}
	}
	answer.Reasoning, answer.Delay = "Let me think.", time.Millisecond
	return answer
}

func TestClients(t *testing.T) {
	for name, c := range map[string]struct {
		language
		clients string
	}{
		"Python": {python, "chat responses messages instructor_chat instructor_responses instructor_messages"},
		"Node":   {node, "chat responses messages ai_chat ai_responses ai_messages"},
		"Go":     {goClients, "chat responses messages"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, url := startProxy(t, replay.Func(faulty))
			var jobs []job
			for client := range strings.FieldsSeq(c.clients) {
				for model := range faults {
					for way := range 4 {
						j := job{Client: client, URL: url, Key: proxyKey, Model: model, Stream: way&1 > 0, Tools: way&2 > 0}
						onlyTools := client == "instructor_responses" || client == "instructor_messages"
						impossible := strings.HasSuffix(client, "messages") && j.Tools && !j.Stream && model == "messy" // its input is an object
						if (j.Tools || !onlyTools) && !impossible {
							jobs = append(jobs, j)
						}
					}
				}
			}
			for i, got := range c.language(t, jobs) {
				value, _ := ordered.Parse(got.Value)
				if j := jobs[i]; j.Model == "cut" && !strings.Contains(got.Error, "token limit") || j.Model != "cut" && (value == nil || !value.Equal(ordered.Trusted([]byte(ada)))) {
					t.Errorf("%s, %s, stream %v, tools %v: %s %.600s", j.Client, j.Model, j.Stream, j.Tools, got.Value, got.Error)
				}
			}
		})
	}
}

var contact = map[string]any{
	"type": "object", "required": []string{"name", "age"},
	"properties": map[string]any{"name": map[string]any{"type": "string"}, "age": map[string]any{"type": "integer"}},
}

func goClients(t *testing.T, jobs []job) (results []result) {
	for _, j := range jobs {
		text, err := map[string]func(context.Context, job) (string, error){"chat": goChat, "responses": goResponses, "messages": goMessages}[j.Client](t.Context(), j)
		got := result{Value: json.RawMessage(text)}
		if failure, ok := errors.AsType[*openai.Error](err); ok {
			got = result{Error: failure.Message}
		} else if err != nil {
			got = result{Error: err.Error()}
		}
		results = append(results, got)
	}
	return results
}

func goChat(ctx context.Context, j job) (string, error) {
	api := openai.NewChatCompletionService(option.WithBaseURL(j.URL+"/v1"), option.WithAPIKey(j.Key))
	ask := openai.ChatCompletionNewParams{Model: j.Model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Who?")}}
	if j.Tools {
		ask.Tools = append(ask.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "save", Parameters: contact}))
	} else {
		ask.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "contact", Schema: contact}}
	}
	var gathered openai.ChatCompletionAccumulator
	answer, err := &gathered.ChatCompletion, error(nil)
	if j.Stream {
		stream := api.NewStreaming(ctx, ask)
		for stream.Next() {
			if !gathered.AddChunk(stream.Current()) {
				return "", fmt.Errorf("the client refused %s", stream.Current().RawJSON())
			}
		}
		err = stream.Err()
	} else {
		answer, err = api.New(ctx, ask)
	}
	if err != nil {
		return "", err
	}
	if j.Tools {
		return answer.Choices[0].Message.ToolCalls[0].Function.Arguments, nil
	}
	return answer.Choices[0].Message.Content, nil
}

func goResponses(ctx context.Context, j job) (string, error) {
	api := responses.NewResponseService(option.WithBaseURL(j.URL+"/v1"), option.WithAPIKey(j.Key))
	ask := responses.ResponseNewParams{Model: j.Model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Who?")}}
	if j.Tools {
		ask.Tools = append(ask.Tools, responses.ToolParamOfFunction("save", contact, false))
	} else {
		ask.Text.Format = responses.ResponseFormatTextConfigParamOfJSONSchema("contact", contact)
	}
	if !j.Stream {
		answer, err := api.New(ctx, ask)
		if err != nil {
			return "", err
		}
		return answer.OutputText() + answer.Output[len(answer.Output)-1].AsFunctionCall().Arguments, nil
	}
	var text strings.Builder
	stream := api.NewStreaming(ctx, ask)
	for stream.Next() {
		if e := stream.Current(); e.Type == "response.output_text.delta" || e.Type == "response.function_call_arguments.delta" {
			text.WriteString(e.Delta)
		}
	}
	return text.String(), stream.Err()
}

func goMessages(ctx context.Context, j job) (string, error) {
	api := anthropic.NewMessageService(anthropicoption.WithBaseURL(j.URL), anthropicoption.WithAPIKey(j.Key))
	ask := anthropic.MessageNewParams{Model: j.Model, MaxTokens: 99, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Who?"))}}
	if j.Tools {
		ask.Tools = append(ask.Tools, anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: contact["properties"], Required: []string{"name", "age"}}, "save"))
	} else {
		ask.OutputConfig.Format.Schema = contact
	}
	answer, err := &anthropic.Message{}, error(nil)
	if j.Stream {
		stream := api.NewStreaming(ctx, ask)
		for stream.Next() && err == nil {
			err = answer.Accumulate(stream.Current())
		}
		err = cmp.Or(err, stream.Err())
	} else {
		answer, err = api.New(ctx, ask)
	}
	if err != nil {
		return "", err
	}
	last := answer.Content[len(answer.Content)-1]
	return last.Text + string(last.Input), nil
}
