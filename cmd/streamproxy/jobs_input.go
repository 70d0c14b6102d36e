package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"

	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/task"
)

// A rowFile is the input of batch or eval.
type rowFile struct {
	file    *os.File
	name    string
	columns batch.Columns
	repeat  int // how often each row is run

	regular bool  // it can be read more than once
	start   int64 // from there
}

func newRowFile(file *os.File, t *task.Task) *rowFile {
	r := &rowFile{file: file, name: file.Name(), columns: batch.Columns{Schema: t.InputSchema}, repeat: 1}
	r.columns.Required, r.columns.Optional = t.Inputs()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		r.start, err = file.Seek(0, io.SeekCurrent)
		r.regular = err == nil
	}
	return r
}

// all yields the rows. It does so only once unless the file is regular.
func (r *rowFile) all() iter.Seq[batch.Input] {
	if r.regular {
		return r.columns.Read(io.NewSectionReader(r.file, r.start, math.MaxInt64-r.start))
	}
	return r.columns.Read(r.file)
}

// runs yields each row as often as it is run.
func (r *rowFile) runs(yield func(batch.Input) bool) {
	for in := range r.all() {
		for range r.repeat {
			if !yield(in) {
				return
			}
		}
	}
}

// count returns the number of runs, or -1 if it cannot be known, as for a pipe.
func (r *rowFile) count() (n int) {
	if !r.regular {
		return -1
	}
	for range r.runs {
		n++
	}
	return n
}

// check refuses a regular file of which no row can be read, before any output is touched.
// A resumed run needs more: all of its rows, or it would drop their results. So a pipe is
// then copied to a temporary file first.
func (r *rowFile) check(ctx context.Context, resume bool) error {
	if resume && !r.regular {
		if err := r.spool(ctx); err != nil {
			return err
		}
	}
	if !r.regular {
		return nil
	}
	for in := range r.all() {
		if errors.Is(in.Err, batch.ErrUnread) {
			return fmt.Errorf("%s:%d: %w", r.name, in.Line, in.Err)
		} else if !resume {
			break
		}
	}
	return nil
}

func (r *rowFile) spool(ctx context.Context) error {
	spool, err := os.CreateTemp("", "streamproxy-input-*")
	if err != nil {
		return err
	}
	_ = os.Remove(spool.Name()) // it lasts for as long as it is open
	pipe := r.file
	r.file, r.regular = spool, true
	return unlessInterrupted(ctx, func() error {
		_, err := io.Copy(spool, pipe)
		return err
	})
}
