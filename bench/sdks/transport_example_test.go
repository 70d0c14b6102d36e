package sdks_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/streamproxy/streamproxy/stream/dropin"
	"github.com/streamproxy/streamproxy/stream/replay"
)

func Example_openAITransport() {
	model := httptest.NewServer(replay.Func(faulty)) // scripted, in place of the API
	defer model.Close()

	checked := &http.Client{Transport: &dropin.Transport{}}
	client := openai.NewClient(option.WithHTTPClient(checked), option.WithBaseURL(model.URL), option.WithAPIKey("none"))

	answer, err := client.Chat.Completions.New(context.Background(), openai.ChatCompletionNewParams{
		Model:    "repaired", // writes "young" for the age
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Who wrote the first program?")},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "save", Parameters: contact})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Choices[0].Message.ToolCalls[0].Function.Arguments)
	// Output: {"name":"Ada Lovelace","age":36}
}

func Example_anthropicTransport() {
	model := httptest.NewServer(replay.Func(faulty)) // scripted, in place of the API
	defer model.Close()

	checked := &http.Client{Transport: &dropin.Transport{}}
	client := anthropic.NewClient(anthropicoption.WithHTTPClient(checked), anthropicoption.WithBaseURL(model.URL), anthropicoption.WithAPIKey("none"))

	stream := client.Messages.NewStreaming(context.Background(), anthropic.MessageNewParams{
		Model:        "messy", // writes JavaScript in a fence
		MaxTokens:    100,
		Messages:     []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Who wrote the first program?"))},
		OutputConfig: anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: contact}},
	})
	for stream.Next() {
		fmt.Print(stream.Current().Delta.Text)
	}
	if err := stream.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: {"name":"Ada Lovelace","age":36}
}
