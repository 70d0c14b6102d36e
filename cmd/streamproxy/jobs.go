package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/task"
)

// jobFlags are shared by the commands that run a task over a file.
type jobFlags struct {
	Task string   `arg:"" help:"A task in the configuration file."`
	File *os.File `arg:"" optional:"" default:"-" help:"The input; by default standard input."`
	modelFlags
	Concurrency count `default:"8" help:"Generations in progress at once."`
}

// interrupted is the error of a job that a signal stopped, and says what is left of it.
type interrupted string

func (e interrupted) Error() string { return "interrupted: " + string(e) }
func (interrupted) Unwrap() error   { return context.Canceled }

// open returns the task, once it is known that the input can be read.
func (f *jobFlags) open() (*task.Task, error) {
	if info, err := f.File.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory", f.File.Name())
	}
	return f.task(f.Task)
}

// job returns t as a job over rows.
func (f *jobFlags) job(t *task.Task, ask stream.Options) batch.Job {
	return batch.Job{
		Concurrency: int(f.Concurrency),
		Prepare:     func(input json.RawMessage) (stream.Run, error) { return t.Prepare(input, ask) },
	}
}

// create opens a file for results, unless that would destroy the input.
func (f *jobFlags) create(path string) (*os.File, error) {
	input, _ := f.File.Stat()
	if output, err := os.Stat(path); err == nil && output.Mode().IsRegular() && os.SameFile(input, output) {
		return nil, fmt.Errorf("%s is the input: write to another file", path)
	}
	return os.Create(path)
}

// track shows the progress of a job that runs each row so many times, if there
// is a terminal to show it on. It returns the function that removes the bar.
func (f *jobFlags) track(job *batch.Job, times int) (remove func()) {
	if !isTerminal(os.Stderr) || isTerminal(f.File) {
		return func() {}
	}
	total := -1 // unknown, as for a pipe
	if info, err := f.File.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		total = 0
		for range batch.Read(io.NewSectionReader(f.File, 0, info.Size())) {
			total += times
		}
	}
	bar := newBar(total)
	job.Progress = func() { _ = bar.Add(1) }
	return func() { removeBar(bar) }
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newBar(total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

func removeBar(bar *progressbar.ProgressBar) {
	_ = bar.Exit()
	_ = bar.Clear()
}
