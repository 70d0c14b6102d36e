package sdks_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/openai/openai-go/v3"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/replay"
)

func Example() {
	// A scripted model stands in for the API. With a key, use openai.NewClient().Chat.Completions.
	model := httptest.NewServer(replay.Script(replay.Answer{
		Pieces: []string{"```json\n", `{"title": "Te`, `a", "steps": ["Bo`, `il", "Pour",]}`, "\n```"},
	}))
	defer model.Close()
	chat := chatWith(model.URL)

	stream := chat.NewStreaming(context.Background(), openai.ChatCompletionNewParams{
		Model:    "gpt-4o-mini",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("A recipe for tea, as JSON.")},
	})
	defer stream.Close()

	var recipe partialjson.Decoder[struct {
		Title string   `json:"title"`
		Steps []string `json:"steps"`
	}]
	for stream.Next() {
		if choices := stream.Current().Choices; len(choices) > 0 && choices[0].Delta.Content != "" {
			_, _ = recipe.WriteString(choices[0].Delta.Content) // Close returns any error
			fmt.Printf("%+v\n", recipe.Value())
		}
	}
	if err := stream.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(recipe.Close()) // the client takes a dropped connection for an ending; Close does not
	// Output:
	// {Title: Steps:[]}
	// {Title:Te Steps:[]}
	// {Title:Tea Steps:[Bo]}
	// {Title:Tea Steps:[Boil Pour]}
	// {Title:Tea Steps:[Boil Pour]}
	// <nil>
}
