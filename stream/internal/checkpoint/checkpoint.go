// Package checkpoint keeps the results of a job on disk as they finish, so that a
// later run need not pay for them again.
//
// A job's output is in the order of its inputs, so it lags behind a slow row, and as CSV
// it cannot be read back. Each result therefore goes first to a second file, the
// checkpoint, which is JSON Lines and is only appended to:
//
//	{"version":1,"task":{"model":"62c6…","prompt":"9f86…"}}
//	{"key":"3a7b….0","final":true,"result":{…}}
//	{"key":"c01d….0","result":{…}}
//	{"output":"e3b0…"}
//
// The first line has a digest of each setting of the task. A result's key is the digest
// of its input, and how many equal inputs came before it. So a result is never taken for
// that of another input, and is still found when rows are added or moved. One that is not
// final is run again, and the later line counts. A run that ends in good order adds the
// digest of the output that it wrote.
package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
)

// version changes when a reader of the old lines could misread the new.
const version = 1

// syncDelay is how long a line may stay in the operating system's cache, where it
// outlives the process but not a power cut.
const syncDelay = time.Second

// A line is any line of a checkpoint.
type line struct {
	Version int               `json:"version,omitempty"`
	Task    map[string]string `json:"task,omitempty"`

	Key    string `json:"key,omitempty"`
	Final  bool   `json:"final,omitempty"`
	Result any    `json:"result,omitempty"`

	Output string `json:"output,omitempty"`
}

// An Ending is how a stream ended, and what every saved result holds. One field is set.
type Ending struct {
	Result  *stream.Result  `json:"done,omitempty"`
	Failure *stream.Failure `json:"failed,omitempty"`
}

// Size is roughly the memory that e holds.
func (e Ending) Size() int {
	if e.Result != nil {
		return len(e.Result.Value) + len(e.Result.Message.Text)
	}
	size := len(e.Failure.Partial)
	for _, answer := range e.Failure.Answers {
		size += len(answer)
	}
	return size
}

// valid reports whether an ending that was read from a file has a value or a failure.
func (e Ending) valid() bool {
	if e.Result != nil {
		return e.Result.Value != nil
	}
	return e.Failure != nil
}

// A location is where a result's line is in the file.
type location struct {
	offset int64
	size   int
	final  bool
}

// A checkpoint is an open checkpoint file.
type checkpoint struct {
	file *os.File

	// What earlier runs left, which does not change during this one.
	task      map[string]string   // nil if there was no run
	saved     map[string]location // by key
	output    string              // the digest of the output that was last written whole
	unwritten int                 // final results that came after that

	mu      sync.Mutex
	err     error       // the first failure to read or write
	syncing *time.Timer // set while a line waits for syncDelay
}

// load reads what earlier runs left. It skips a line that a crash has damaged.
func (c *checkpoint) load() error {
	c.saved = map[string]location{}
	lines := bufio.NewReaderSize(c.file, 64<<10)
	for offset := int64(0); ; {
		text, err := lines.ReadBytes('\n')
		if len(text) == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var end Ending
		l := line{Result: &end}
		damaged := unmarshal(text, &l) != nil
		switch {
		case offset == 0 && l.Version > version:
			return fmt.Errorf("%s has format version %d, which needs a later release", c.file.Name(), l.Version)
		case offset == 0 && (damaged || l.Version != version):
			return fmt.Errorf("%s is not a checkpoint", c.file.Name())
		case offset == 0:
			c.task = map[string]string{}
			maps.Copy(c.task, l.Task)
		case damaged:
		case l.Output != "":
			c.output, c.unwritten = l.Output, 0
		case l.Key != "" && end.valid():
			if c.saved[l.Key] = (location{offset, len(text), l.Final}); l.Final {
				c.unwritten++
			}
		}
		offset += int64(len(text))
	}
}

// changes names the settings in which a task differs from that of earlier runs.
func (c *checkpoint) changes(task map[string]string) string {
	names := slices.Concat(slices.Collect(maps.Keys(task)), slices.Collect(maps.Keys(c.task)))
	names = slices.DeleteFunc(names, func(name string) bool { return task[name] == c.task[name] })
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// finals counts the results that need not be run again.
func (c *checkpoint) finals() (n int) {
	for _, at := range c.saved {
		if at.final {
			n++
		}
	}
	return n
}

// restart empties the file, for a new job with the settings in c.task.
func (c *checkpoint) restart() error {
	if err := os.Truncate(c.file.Name(), 0); err != nil {
		return err
	}
	if err := c.append(line{Version: version, Task: c.task}); err != nil {
		return err
	}
	return c.file.Sync()
}

// read decodes a saved result into a pointer.
func (c *checkpoint) read(at location, into any) error {
	text := make([]byte, at.size)
	_, err := c.file.ReadAt(text, at.offset)
	if err == nil {
		err = unmarshal(text, &line{Result: into})
	}
	return c.fail(err)
}

// unmarshal decodes a line. An editor may have put a byte order mark before the first.
func unmarshal(text []byte, l *line) error {
	return json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), l)
}

func (c *checkpoint) append(l line) error {
	text, err := jsonline.Marshal(l)
	if err == nil {
		c.mu.Lock()
		if err = jsonline.Append(c.file, text); c.syncing == nil {
			c.syncing = time.AfterFunc(syncDelay, c.sync)
		}
		c.mu.Unlock()
	}
	return c.fail(err)
}

func (c *checkpoint) sync() {
	c.mu.Lock()
	c.syncing = nil
	c.mu.Unlock()
	if err := c.file.Sync(); !errors.Is(err, os.ErrClosed) {
		_ = c.fail(err)
	}
}

// fail records err, unless it is nil, and returns the first failure so far.
func (c *checkpoint) fail(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
	return c.err
}

// failure returns the first failure so far.
func (c *checkpoint) failure() error { return c.fail(nil) }

func (c *checkpoint) close() error {
	c.mu.Lock()
	if c.syncing != nil {
		c.syncing.Stop()
	}
	c.mu.Unlock()
	return errors.Join(c.fail(c.file.Sync()), c.file.Close())
}
