package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
)

// suffix is what a checkpoint's name adds to that of its output.
const suffix = ".checkpoint"

// The reasons to refuse an output.
var (
	ErrNotEmpty     = errors.New("would be overwritten")
	ErrCannotResume = errors.New("cannot be resumed")
)

// ErrNotOverwritten ends a run that was to overwrite results, and got none of its own.
var ErrNotOverwritten = errors.New("was not overwritten, because no row succeeded")

// Options say how to open an [Output]. Package batch, which exports them, describes them.
type Options struct {
	Resume, Overwrite bool
	Task              map[string]string
	Log               func(message string)
}

// An Output is a job's file of results, and its checkpoint.
type Output struct {
	checkpoint *checkpoint
	log        func(message string)

	file     *os.File
	complete bool // Map has yielded every result that there is

	mu sync.Mutex // guards the rest
	// temp takes what is written while file has an earlier run's results. Those stay until
	// a resumed run has ended in good order, or one that overwrites has its first success.
	temp        *os.File
	overwriting bool // that success is still awaited, and the checkpoint is the earlier run's too
	written     hash.Hash
	err         error // the first failure to write
}

// Open opens the output at path, and the checkpoint beside it.
func Open(path string, options Options) (_ *Output, err error) {
	if options.Resume && options.Overwrite {
		return nil, errors.New("an output cannot be both resumed and overwritten")
	}
	o := &Output{log: options.Log, written: sha256.New(), checkpoint: &checkpoint{}}
	defer func() {
		if err != nil {
			_, _ = o.file.Close(), o.checkpoint.file.Close() // either may be nil
		}
	}()
	if o.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	info, err := o.file.Stat()
	if err != nil {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	occupied := info.Size() > 0 && !options.Overwrite
	switch earlier, err := os.Stat(target + suffix); {
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case occupied && !options.Resume:
		return nil, fmt.Errorf("%s is not empty, and %w", path, ErrNotEmpty)
	case occupied && (err != nil || earlier.Size() == 0):
		return nil, fmt.Errorf("%s %w: there is no %s", path, ErrCannotResume, target+suffix)
	}
	if err := o.openCheckpoint(target+suffix, options, info.Size() == 0); err != nil {
		return nil, err
	}
	if !occupied && !o.overwriting {
		return o, o.file.Truncate(0)
	}
	if o.temp, err = os.CreateTemp(filepath.Dir(target), ".draft-*"); err != nil {
		return nil, err
	}
	_ = os.Remove(o.temp.Name()) // so that a kill leaves nothing behind; Windows must wait for Close
	return o, nil
}

func (o *Output) openCheckpoint(path string, options Options, emptyOutput bool) (err error) {
	c := o.checkpoint
	if c.file, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if !jsonline.TryLock(c.file) {
		return fmt.Errorf("%s is being written by another run", o.file.Name())
	}
	task := map[string]string{}
	for name, setting := range options.Task {
		task[name] = digestOf([]byte(setting)).String()
	}
	err = c.load()
	finals, changes := c.finals(), c.changes(task)
	switch {
	case options.Overwrite:
		// Without a checkpoint to say so, an output is not known to hold only failures.
		o.overwriting = err != nil || finals > 0 || c.task == nil && !emptyOutput
	case err != nil:
		return err
	case !options.Resume && c.unwritten > 0:
		return fmt.Errorf("%s has %d results of a run that did not end, which %w", path, finals, ErrNotEmpty)
	case options.Resume && c.task != nil && changes == "":
		return nil
	case options.Resume && finals > 0:
		return fmt.Errorf("%s %w: these have changed since it was written: %s", o.file.Name(), ErrCannotResume, changes)
	}
	if c.task, c.saved = task, nil; o.overwriting {
		return nil
	}
	return c.restart()
}

// save adds a result to the checkpoint. A failure to do so stops [Map], and Close returns it.
func (o *Output) save(key string, result any, final bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.overwriting && (!final || o.checkpoint.fail(o.overwrite()) != nil) {
		return
	}
	_ = o.checkpoint.append(line{Key: key, Final: final, Result: result})
}

// overwrite discards the earlier run, and goes on in the output itself.
func (o *Output) overwrite() error {
	o.overwriting = false
	if err := o.checkpoint.restart(); err != nil {
		return err
	}
	if err := replace(o.file, o.temp); err != nil {
		return err
	}
	o.removeTemp()
	_, err := o.file.Seek(0, io.SeekEnd)
	return err
}

func (o *Output) removeTemp() {
	if o.temp != nil {
		_, _ = o.temp.Close(), os.Remove(o.temp.Name())
		o.temp = nil
	}
}

// Check compares the inputs with those of earlier runs, and logs how they stand. It
// returns an error if earlier runs have results, and none is for these inputs.
func (o *Output) Check(inputs iter.Seq[json.RawMessage]) error {
	finals := o.checkpoint.finals()
	if finals == 0 {
		return nil
	}
	seen, total, kept := keys{}, 0, 0
	for input := range inputs {
		if total++; o.checkpoint.saved[seen.next(input)].final {
			kept++
		}
	}
	if kept == 0 {
		return fmt.Errorf("%s %w: the input has changed, and has none of the rows that were run", o.file.Name(), ErrCannotResume)
	}
	if kept < finals {
		o.logf("the input has changed; saved results that match none of its rows are left out: %d", finals-kept)
	}
	o.logf("resuming: %d of %d results are saved, %d to run", kept, total, total-kept)
	return nil
}

func (o *Output) logf(format string, args ...any) {
	if o.log != nil {
		o.log(fmt.Sprintf(format, args...))
	}
}

// Write adds to the output.
func (o *Output) Write(p []byte) (n int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	to := o.file
	if o.temp != nil {
		to = o.temp
	}
	if o.err == nil {
		n, o.err = to.Write(p)
		o.written.Write(p[:n])
	}
	return n, o.err
}

// Close ends the run. Its error is also that of a checkpoint that could not be kept.
func (o *Output) Close() (err error) {
	if o.overwriting {
		err = fmt.Errorf("%s %w", o.file.Name(), ErrNotOverwritten)
	} else if o.complete && o.err == nil && o.checkpoint.failure() == nil {
		err = o.finish()
	}
	o.removeTemp()
	return errors.Join(err, o.file.Close(), o.checkpoint.close())
}

// finish puts the temporary file in place, and records that the output has all of the results.
func (o *Output) finish() error {
	if o.temp != nil {
		if err := o.keepEdits(); err != nil {
			return err
		}
		if err := replace(o.file, o.temp); err != nil {
			return err
		}
	}
	if err := o.file.Sync(); err != nil {
		return err
	}
	_ = o.checkpoint.append(line{Output: digest(o.written.Sum(nil)).String()}) // closing it tells of a failure
	return nil
}

// unedited reports whether the output is known to be what the last run wrote. A run that was
// killed left no digest of that, so its output must be the start of this one's.
func (o *Output) unedited() (bool, error) {
	old, start := sha256.New(), sha256.New()
	size, err := io.Copy(old, o.file)
	if err != nil || o.checkpoint.output != "" {
		return digest(old.Sum(nil)).String() == o.checkpoint.output, err
	}
	_, err = io.Copy(start, io.NewSectionReader(o.temp, 0, size))
	return bytes.Equal(old.Sum(nil), start.Sum(nil)), err
}

// keepEdits copies the output to a new name if it may have been edited.
func (o *Output) keepEdits() error {
	if unedited, err := o.unedited(); err != nil || unedited {
		return err
	}
	folder, name := filepath.Split(o.file.Name())
	extension := filepath.Ext(name)
	edited, err := os.CreateTemp(filepath.Clean(folder), strings.TrimSuffix(name, extension)+".edited-*"+extension)
	if err != nil {
		return err
	}
	if err := errors.Join(replace(edited, o.file), edited.Close()); err != nil {
		return err
	}
	o.logf("%s may have been edited after the last run; that version is kept as %s", o.file.Name(), edited.Name())
	return nil
}

// replace gives a file the contents of another. Unlike a rename, that keeps its owner,
// its mode and the links to it.
func replace(file, with *os.File) error {
	size, err := with.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(with, 0, size))
	}
	if err == nil {
		err = file.Truncate(size)
	}
	return err
}
