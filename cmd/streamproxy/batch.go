package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
)

type batchCmd struct {
	jobFlags
	Output string `short:"o" env:"-" placeholder:"FILE" help:"Where to write the results; by default standard output."`
	Format string `env:"-" default:"auto" enum:"auto,jsonl,csv" help:"jsonl or csv; auto is csv if --output ends in .csv."`
}

func (c *batchCmd) Run(ctx context.Context) (err error) {
	t, err := c.open()
	if err != nil {
		return err
	}
	out := os.Stdout
	if c.Output != "" {
		if out, err = c.create(c.Output); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, out.Close()) }()
	}
	write := batch.JSONLines(out)
	if c.Format == "csv" || c.Format == "auto" && strings.EqualFold(filepath.Ext(c.Output), ".csv") {
		if write, err = batch.CSV(out, t.AnswerSchema()); err != nil {
			return err
		}
	}
	job := c.job(t, stream.Options{})
	if !isTerminal(out) { // where the rows themselves show the progress
		defer c.track(&job, 1)()
	}

	var rows, failed int
	var first batch.Outcome
	for outcome := range job.Run(ctx, batch.Read(c.File)) {
		if err := write(outcome); err != nil {
			return err
		}
		if rows++; outcome.Failure != nil {
			if failed++; failed == 1 {
				first = outcome
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return interrupted(fmt.Sprintf("%d rows were written, %d of them failed", rows, failed))
	case failed > 0:
		return fmt.Errorf("%d of %d rows failed; the first is row %d: %s: %q", failed, rows, first.Row, first.Failure.Code, first.Failure.Message)
	}
	return nil
}
