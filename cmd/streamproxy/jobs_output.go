package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/streamproxy/streamproxy/stream/batch"
)

// resumeFlags say what becomes of an output that already has results.
type resumeFlags struct {
	Resume    bool `env:"-" xor:"existing" help:"Keep the results of an earlier run to the same file, and run only what is missing or failed."`
	Overwrite bool `env:"-" xor:"existing" help:"Discard the results of an earlier run to the same file, once a row succeeds."`
}

// openOutput opens the file for a job's results. A regular one becomes the job's Output.
func (f *jobFlags) openOutput(job *batch.Job, path string, how resumeFlags, settings map[string]string, rows *rowFile) (io.WriteCloser, error) {
	info, err := os.Stat(path)
	is := func(other os.FileInfo, _ error) bool { return os.SameFile(info, other) }
	switch {
	case err != nil: // it is new, or opening it will tell what is wrong
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory", path)
	case info.Mode().IsRegular() && is(f.File.Stat()):
		return nil, fmt.Errorf("%s is the input: write to another file", path)
	case info.Mode().IsRegular() && is(os.Stat(f.Config)):
		return nil, fmt.Errorf("%s is the configuration: write to another file", path)
	case info.Mode().IsRegular() && !is(os.Stdout.Stat()) && !is(os.Stderr.Stat()):
	case how.Resume:
		return nil, fmt.Errorf("--resume needs a file of its own, which %s is not", path)
	default: // a pipe, a device, or a name such as /dev/stdout
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}

	output, err := batch.OpenOutput(path, batch.OutputOptions{Resume: how.Resume, Overwrite: how.Overwrite, Task: settings, Log: notify})
	if err == nil {
		if err = output.Check(rows.runs); err != nil {
			_ = output.Close()
		}
	}
	switch {
	case errors.Is(err, batch.ErrNotEmpty):
		return nil, fmt.Errorf("%w; add --resume to go on with that run, or --overwrite to discard it", err)
	case errors.Is(err, batch.ErrCannotResume):
		return nil, fmt.Errorf("%w; write to another file, or use --overwrite to discard its results", err)
	case err != nil:
		return nil, err
	}
	job.Output = output
	return output, nil
}

// withResumeHint adds to the error of a job that left work to do how to go on.
func withResumeHint(err error, job batch.Job) error {
	if err == nil || job.Output == nil || errors.Is(err, batch.ErrNotOverwritten) {
		return err
	}
	return fmt.Errorf("%w\nto run only what is missing or failed, repeat the command with --resume", err)
}
