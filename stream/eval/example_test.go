package eval_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/eval"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func Example() {
	// A scripted model stands in for a real one.
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `{"mood":"glad"}`}, replay.Answer{Text: `{'mood':'sad'}`}))
	defer model.Close()
	client := stream.Client{Upstream: &upstream.Upstream{URL: model.URL}}
	job := batch.Job{Prepare: func(input json.RawMessage) (stream.Run, error) {
		return client.Prepare(stream.Request{Model: "small", Prompt: "Give the mood of " + string(input)})
	}}
	ctx, file := context.Background(), strings.NewReader(`{"text":"Good","expected":{"mood":"glad"}}`)

	report, err := eval.Run(ctx, job, batch.Read(file), eval.Options{Repeat: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Valid.Share, report.AsWritten.Share, report.Accuracy.Correct.Share)
	// Output: 1 0.25 0.25
}
