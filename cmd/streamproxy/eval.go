package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/eval"
	"github.com/streamproxy/streamproxy/stream/task"
)

type evalCmd struct {
	jobFlags
	MinSuccess float64 `default:"0.995" placeholder:"SHARE" help:"Exit with 1 if a smaller share is valid; by default ${default}."`
	Repeat     count   `env:"-" default:"1" help:"Generations for each input."`
	Details    string  `env:"-" placeholder:"FILE" help:"Write each generation's answers, errors, fixes and outcome there, as JSON Lines."`
	Format     string  `env:"-" default:"table" enum:"table,json" help:"The report's format: table or json."`
	resumeFlags
}

func (c *evalCmd) Validate() error {
	switch {
	case c.Resume && c.Details == "":
		return errors.New("--resume needs --details")
	case c.MinSuccess >= 0 && c.MinSuccess <= 1:
		return nil
	}
	return errors.New("--min-success is a share from 0 to 1, such as 0.995")
}

func (c *evalCmd) Run(ctx context.Context) error {
	ctx, stop := untilHangup(ctx)
	defer stop()
	report, err := c.measure(ctx)
	if report != nil {
		if err := c.print(report); err != nil {
			return err
		}
	}
	if err == nil && report.Valid.Share < c.MinSuccess {
		return fmt.Errorf("%d of %d are valid, which is below --min-success %v", report.Valid.Count, report.Trials, c.MinSuccess)
	}
	return err
}

// measure runs the trials. Beside an error, the report covers those that had finished.
func (c *evalCmd) measure(ctx context.Context) (report *eval.Report, err error) {
	t, d, err := c.open()
	if err != nil {
		return nil, err
	}
	settings := d.settings("eval", t)
	showAll(t)
	rows, job := newRowFile(c.File, t), c.job(t, stream.Options{Raw: c.Details != ""})
	if rows.repeat, rows.columns.Expected = int(c.Repeat), t.AnswerSchema(); rows.columns.Expected == nil {
		rows.columns.Expected = json.RawMessage("{}")
	}
	if err := rows.check(ctx, c.Resume); err != nil {
		return nil, err
	}
	options := eval.Options{Repeat: rows.repeat}
	if c.Details != "" {
		var details io.WriteCloser
		if details, err = c.openOutput(&job, c.Details, c.resumeFlags, settings, rows); err != nil {
			return nil, err
		}
		defer func() { err = withResumeHint(errors.Join(err, details.Close()), job) }()
		options.Details = func(trial eval.Trial) error { return jsonEncoder(details).Encode(trial) }
	}
	defer showProgress(&job, rows)()

	const counted = "only the trials that had finished were counted"
	switch report, err = eval.Run(ctx, job, rows.all(), options); {
	case job.Gate.Err() != nil:
		err = stoppedBy(job.Gate, counted)
	case ctx.Err() != nil:
		err = interrupted(counted)
	}
	return report, err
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

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// showAll has t show what a server would keep from its callers: the model's text,
// and the repairs in every step.
func showAll(t *task.Task) {
	if t == nil {
		return
	}
	t.Options.Raw = true
	for i, step := range t.Steps {
		t.Steps[i].Show = true
		for _, next := range append(slices.Collect(maps.Values(step.Cases)), step.Task) {
			showAll(next)
		}
	}
}
