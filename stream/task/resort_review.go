package task

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/jsonline"
)

// Review appends the failure to a JSON Lines file that only its owner can read, for a
// person to look at. It comes last. The file is opened for each record, so it can be
// moved away at any time. A failure to write it goes to [slog.Default].
type Review struct{ Path string }

// reviewVersion changes when a reader of the old records could misread the new.
const reviewVersion = 1

type reviewRecord struct {
	Version int             `json:"version"`
	Time    time.Time       `json:"time"`
	Task    string          `json:"task"`
	Input   *ordered.Value  `json:"input"`
	Request *reviewRequest  `json:"request,omitempty"`
	Answers []string        `json:"answers"`
	Failure *stream.Failure `json:"failure"`
}

type reviewRequest struct {
	Model  string          `json:"model"`
	System string          `json:"system,omitempty"`
	Prompt string          `json:"prompt,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

func (q Review) check(t *Task) error {
	if slices.IndexFunc(t.LastResorts, func(r Resort) bool { _, ok := r.(Review); return ok }) != len(t.LastResorts)-1 {
		return errors.New("review must come last, and once")
	}
	if info, err := os.Stat(q.Path); q.Path == "" || err == nil && !info.Mode().IsRegular() {
		return errors.New("review needs the path of a regular file")
	}
	_, err := os.Stat(filepath.Dir(q.Path))
	return err
}

func (q Review) try(ctx context.Context, r *failedRun) {
	record := reviewRecord{
		Version: reviewVersion, Time: time.Now().UTC(), Task: r.task.Name, Input: r.input,
		Answers: append([]string{}, r.failure.Answers...), Failure: r.failure,
	}
	if len(r.task.Steps) == 0 {
		record.Request = &reviewRequest{r.request.Model, r.request.System, r.request.Prompt, r.request.Schema, r.request.Body}
	} else if whole, ok := errors.AsType[*stream.Failure](r.failure.Err); ok {
		shown := *r.failure // with a hidden step's errors, which are for the reviewer to see
		shown.Message, shown.Errors, shown.Partial = whole.Message, whole.Errors, whole.Partial
		record.Failure = &shown
	}
	if err := q.append(record); err != nil {
		r.failure.Message += "; the review queue could not be written"
		slog.ErrorContext(ctx, "the review queue could not be written", "task", r.task.Name, "error", err)
	} else if r.failure.Fallback == nil {
		r.fallBack("review", nil)
	}
}

// reviewing keeps this process's records apart, also where files cannot be locked.
var reviewing sync.Mutex

func (q Review) append(record reviewRecord) (err error) {
	line, err := jsonline.Marshal(record)
	if err != nil {
		return err
	}
	reviewing.Lock()
	defer reviewing.Unlock()
	file, err := os.OpenFile(q.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := file.Chmod(0o600); err != nil { // it may have been there already
		return err
	}
	jsonline.Lock(file)
	if err := jsonline.Append(file, line); err != nil {
		return err
	}
	return file.Sync() // some file systems tell of a full disk only now
}
