package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/task"
)

// jobFlags are shared by the commands that run a task over a file.
type jobFlags struct {
	Task string   `arg:"" help:"A task in the configuration file."`
	File *os.File `arg:"" optional:"" default:"-" help:"The input; by default standard input."`
	modelFlags
	Concurrency count    `help:"Generations in progress at once."`
	MaxWait     duration `group:"Limits" help:"How long a rate limit may hold up the job."`
}

// interrupted is the error of a job that a signal stopped, and says what is left of it.
type interrupted string

func (e interrupted) Error() string { return "interrupted: " + string(e) }
func (interrupted) Unwrap() error   { return context.Canceled }

// stoppedBy is the error of a job that the upstream stopped. Its words are quoted, so that
// they cannot steer a terminal.
func stoppedBy(gate *batch.Gate, left string) error {
	return fmt.Errorf("stopped by %q: %s", gate.Err().Error(), left)
}

// untilHangup returns a context that also ends when the terminal goes away, unless the
// job was started with nohup.
func untilHangup(ctx context.Context) (context.Context, func()) {
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// unlessInterrupted runs read, and stops waiting for it if ctx ends, as it may while
// standard input is still open.
func unlessInterrupted(ctx context.Context, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case <-ctx.Done():
		return interrupted("the input was still being read")
	case err := <-done:
		return err
	}
}

// open returns the task and what describes it, once it is known that the input can be read.
func (f *jobFlags) open() (*task.Task, describer, error) {
	if info, err := f.File.Stat(); err == nil && info.IsDir() {
		return nil, describer{}, fmt.Errorf("%s is a directory", f.File.Name())
	}
	config, err := f.load()
	switch {
	case err != nil:
	case len(config.Tasks) == 0:
		err = fmt.Errorf("unknown task %q: define it in the file given by --config", f.Task)
	case config.Tasks[f.Task] == nil:
		err = fmt.Errorf("unknown task %q; the tasks are %s", f.Task, strings.Join(slices.Sorted(maps.Keys(config.Tasks)), ", "))
	default:
		if offline(config) {
			notify(scripted)
		}
		return config.Tasks[f.Task], describer{replay: config.Upstreams[demoName]}, nil
	}
	return nil, describer{}, err
}

func (f *jobFlags) gate() *batch.Gate {
	return &batch.Gate{MaxWait: time.Duration(f.MaxWait), Log: notify}
}

// job returns t as a job over rows.
func (f *jobFlags) job(t *task.Task, ask stream.Options) batch.Job {
	gate := f.gate()
	ask.Host = gate
	return batch.Job{
		Concurrency: int(f.Concurrency), Gate: gate,
		Prepare: func(input json.RawMessage) (stream.Run, error) { return t.Prepare(input, ask) },
	}
}
