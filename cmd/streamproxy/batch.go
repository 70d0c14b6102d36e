package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	resumeFlags
}

func (c *batchCmd) Validate() error {
	if c.Resume && c.Output == "" {
		return errors.New("--resume needs --output")
	}
	return nil
}

func (c *batchCmd) Run(ctx context.Context) (err error) {
	ctx, stop := untilHangup(ctx)
	defer stop()
	t, d, err := c.open()
	if err != nil {
		return err
	}
	rows, job := newRowFile(c.File, t), c.job(t, stream.Options{})
	if err := rows.check(ctx, c.Resume); err != nil {
		return err
	}
	var out io.WriteCloser = os.Stdout
	if c.Output != "" {
		if out, err = c.openOutput(&job, c.Output, c.resumeFlags, d.settings("batch", t), rows); err != nil {
			return err
		}
		defer func() { err = withResumeHint(errors.Join(err, out.Close()), job) }()
	}
	write := batch.JSONLines(out)
	if c.Format == "csv" || c.Format == "auto" && strings.EqualFold(filepath.Ext(c.Output), ".csv") {
		if write, err = batch.CSV(out, t.AnswerSchema()); err != nil {
			return err
		}
	}
	if file, ok := out.(*os.File); !ok || !isTerminal(file) { // where the rows themselves show the progress
		defer showProgress(&job, rows)()
	}
	return runBatch(ctx, job, rows, write)
}

// runBatch writes each row's outcome, and returns an error unless all are done.
func runBatch(ctx context.Context, job batch.Job, rows *rowFile, write batch.Writer) error {
	var written, failed int
	var first batch.Outcome
	for outcome := range job.Run(ctx, rows.all()) {
		if err := write(outcome); err != nil {
			return err
		}
		if written++; outcome.Failure != nil {
			if failed++; failed == 1 {
				first = outcome
			}
		}
	}
	soFar := fmt.Sprintf("%d rows had ended, %d of them failed", written, failed)
	switch {
	case job.Gate.Err() != nil:
		return stoppedBy(job.Gate, soFar)
	case ctx.Err() != nil:
		return interrupted(soFar)
	case failed > 0:
		return fmt.Errorf("%d of %d rows failed; the first is row %d: %s: %q", failed, written, first.Row, first.Failure.Code, first.Failure.Message)
	}
	return nil
}
