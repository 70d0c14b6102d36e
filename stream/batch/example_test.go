package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func Example() {
	// A scripted model stands in for a real one.
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `{"mood":"glad"}`, Usage: upstream.Usage{InputTokens: 9, OutputTokens: 5}}))
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	ctx, file := context.Background(), strings.NewReader("{\"text\":\"Good <3\"}\noops\n")

	job := batch.Job{Prepare: func(input json.RawMessage) (stream.Run, error) {
		return client.Prepare(stream.Request{Model: "small", Prompt: "Give the mood of " + string(input)})
	}}
	write := batch.JSONLines(os.Stdout)
	for outcome := range job.Run(ctx, batch.Read(file)) {
		if err := write(outcome); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// {"row":1,"line":1,"status":"done","input":{"text":"Good <3"},"value":{"mood":"glad"},"attempts":1,"fixes":[],"fix_count":0,"usage":{"input_tokens":9,"output_tokens":5},"calls":1,"model":"small"}
	// {"row":2,"line":2,"status":"failed","input":null,"code":"bad_input","message":"line 2: not JSON: invalid character 'o' looking for beginning of value","errors":[],"partial":null,"attempts":0,"usage":{"input_tokens":0,"output_tokens":0},"calls":0}
}

func ExampleOpenOutput() {
	// A scripted model stands in for a real one.
	script := replay.Script(replay.Answer{Text: `{"mood":"glad"}`})
	model := httptest.NewServer(script)
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ctx, path := context.Background(), filepath.Join(folder, "moods.jsonl")

	run := func(file *strings.Reader) error {
		const prompt = "Give the mood of "
		output, err := batch.OpenOutput(path, batch.OutputOptions{Resume: true, Task: map[string]string{"prompt": prompt}})
		if err != nil {
			return err
		}
		gate := &batch.Gate{}
		job := batch.Job{Output: output, Gate: gate, Prepare: func(input json.RawMessage) (stream.Run, error) {
			return client.Prepare(stream.Request{Model: "small", Prompt: prompt + string(input), Options: stream.Options{Host: gate}})
		}}
		write := batch.JSONLines(output)
		for outcome := range job.Run(ctx, batch.Columns{Required: []string{"text"}}.Read(file)) {
			if err = write(outcome); err != nil {
				break
			}
		}
		return errors.Join(err, gate.Err(), output.Close())
	}
	fmt.Println(run(strings.NewReader("Text\nGood\nFine\n")), len(script.Requests()))
	fmt.Println(run(strings.NewReader("Text\nGood\nFine\nGreat\n")), len(script.Requests()))
	// Output:
	// <nil> 2
	// <nil> 3
}
