package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/eval"
	"github.com/streamproxy/streamproxy/stream/task"
)

type evalCmd struct {
	jobFlags
	MinSuccess float64 `default:"0.995" placeholder:"SHARE" help:"Exit with 1 if a smaller share is valid; by default ${default}."`
	Repeat     count   `env:"-" default:"1" help:"Generations for each input."`
	Details    string  `env:"-" placeholder:"FILE" help:"Write each generation's answers, errors, fixes and outcome there, as JSON Lines."`
	Format     string  `env:"-" default:"table" enum:"table,json" help:"The report's format: table or json."`
}

func (c *evalCmd) Validate() error {
	if c.MinSuccess >= 0 && c.MinSuccess <= 1 {
		return nil
	}
	return errors.New("--min-success is a share from 0 to 1, such as 0.995")
}

func (c *evalCmd) Run(ctx context.Context) (err error) {
	t, err := c.open()
	if err != nil {
		return err
	}
	options := eval.Options{Repeat: int(c.Repeat)}
	if c.Details != "" {
		var file *os.File
		if file, err = c.create(c.Details); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		options.Details = func(trial eval.Trial) error { return jsonEncoder(file).Encode(trial) }
	}
	reveal(t)
	job := c.job(t, stream.Options{Raw: c.Details != ""})
	removeBar := c.track(&job, options.Repeat)
	report, err := eval.Run(ctx, job, batch.Read(c.File), options)
	removeBar()

	if report != nil {
		if err := c.print(report); err != nil {
			return err
		}
	}
	switch {
	case ctx.Err() != nil:
		return interrupted("only the trials that had finished were counted")
	case err == nil && report.Valid.Share < c.MinSuccess:
		return fmt.Errorf("%d of %d are valid, which is below --min-success %v", report.Valid.Count, report.Trials, c.MinSuccess)
	}
	return err
}

func (c *evalCmd) print(report *eval.Report) error {
	if c.Format == "json" {
		encoder := jsonEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	_, err := fmt.Print(report)
	return err
}

func jsonEncoder(file *os.File) *json.Encoder {
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	return encoder
}

// reveal has t show what a server would keep from its callers: the model's text,
// and the repairs in every step.
func reveal(t *task.Task) {
	if t == nil {
		return
	}
	t.Options.Raw = true
	for i, step := range t.Steps {
		t.Steps[i].Show = true
		for _, next := range append(slices.Collect(maps.Values(step.Cases)), step.Task) {
			reveal(next)
		}
	}
}
