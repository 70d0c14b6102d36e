package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"

	"github.com/streamproxy/streamproxy/internal/textfile"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/extract"
)

type extractCmd struct {
	jobFlags
	Input       map[string]string `env:"-" mapsep:"none" placeholder:"NAME=TEXT" help:"Another input of the task, besides text. Repeatable."`
	PartSize    size              `help:"The most text in one request."`
	MaxDocument size              `default:"32MiB" group:"Limits" help:"Size of the document."`
}

func (c *extractCmd) Run(ctx context.Context) error {
	ctx, stop := untilHangup(ctx)
	defer stop()
	t, _, err := c.open()
	if err != nil {
		return err
	}
	document, err := c.read(ctx)
	if err != nil {
		return err
	}
	gate := c.gate()
	client, _, _ := t.Request(nil) // only the request depends on the input
	job := extract.Job{
		Client: client, PartSize: int(c.PartSize), Concurrency: int(c.Concurrency),
		Request: func(text string) (stream.Request, error) {
			inputs := map[string]string{}
			maps.Copy(inputs, c.Input)
			inputs["text"] = text
			input, _ := json.Marshal(inputs) // strings cannot fail
			_, request, err := t.Request(input)
			request.Host = gate
			return request, err
		},
	}
	result, err := c.run(ctx, job, document)
	if ctx.Err() != nil && err != nil {
		return interrupted("there is no value")
	} else if err != nil {
		return err
	}
	printFixes(result)
	_, err = fmt.Printf("%s\n", result.Value)
	return err
}

func (c *extractCmd) read(ctx context.Context) (string, error) {
	var text []byte
	err := unlessInterrupted(ctx, func() (err error) {
		text, err = io.ReadAll(io.LimitReader(textfile.NewReader(c.File), int64(c.MaxDocument)+1))
		return err
	})
	if err != nil {
		return "", err
	}
	if len(text) > int(c.MaxDocument) {
		return "", errors.New("the document is larger than --max-document")
	}
	return string(text), nil
}

func (c *extractCmd) run(ctx context.Context, job extract.Job, document string) (*stream.Result, error) {
	if isTerminal(os.Stderr) {
		bar := newBar(-1)
		defer removeBar(bar)
		job.Progress = func(done, parts int) {
			bar.ChangeMax(parts)
			_ = bar.Set(done)
		}
	}
	return job.Run(ctx, document)
}
