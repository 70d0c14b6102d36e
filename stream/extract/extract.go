// Package extract gets one value from a document too long for one request. It
// splits the document at natural boundaries, reads the parts concurrently, and
// merges what they give in the document's order.
//
// Objects are merged by member, and arrays are joined. A member that is absent,
// null or "" yields to one with a value; different values go to the model to
// choose from. The whole is then validated and repaired like any answer.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/textfile"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/fanout"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// What is added to the caller's prompt.
const (
	partNote = "The text is part %d of %d of a longer document, and the other parts are read separately. " +
		"Report everything that this part states and nothing else. Use null or an empty list for what it does not mention."
	settleNote = "The document was read in %d parts, and the text above has only excerpts. The parts disagree on the fields below. " +
		"Give the right value of each field for the document as a whole: choose one of those listed.\n\n%s"
	repairNote = "The text is only the first of %d parts of a document, and the answer covers them all. Invent nothing."
)

// DefaultPartSize is the most bytes in a part when a [Job] names none. That is about
// 2,000 to 3,000 tokens in any script.
const DefaultPartSize = 8000

// A Job says what to extract, and how.
type Job struct {
	Client stream.Client

	// Request returns the request for a text, with the text in its Prompt or
	// System, and the Schema of the whole document's value. Its Check sees only the
	// whole. It is called concurrently.
	Request func(text string) (stream.Request, error)

	PartSize    int // the most bytes in a part; default [DefaultPartSize]
	Concurrency int // parts in progress at once; by default as many as in a batch

	Progress func(done, parts int) // if set, called as each part ends, never concurrently
}

// Run returns the value of a document. Its attempts and usage cover every call.
// Its fixes are the whole's, then each part's, with paths in that part's own value.
//
// If a part fails, so does the job, with a [*stream.Failure] whose message names
// the part and its lines.
func (config Job) Run(ctx context.Context, document string) (*stream.Result, error) {
	j, err := newJob(config, document)
	if err != nil {
		return nil, err
	}
	if len(j.parts) == 1 {
		return stream.Wait(j.Client.Stream(ctx, j.first))
	}
	result, err := j.run(ctx)
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		failure.Attempts, failure.Calls, failure.Usage = j.total.Attempts, j.total.Calls, j.total.Usage
	}
	if err != nil {
		return nil, err
	}
	j.addFixes(result.FixCount, result.Fixes...)
	for _, p := range j.parts {
		j.addFixes(p.result.FixCount, p.result.Fixes...)
	}
	j.total.Value, j.total.Message = result.Value, result.Message
	return &j.total, nil
}

// A job is a Job at work on one document.
type job struct {
	Job
	size     int
	parts    []part
	first    stream.Request // for the first part
	schema   *ordered.Value
	compiled *schema.Schema

	mu    sync.Mutex
	total stream.Result
}

type part struct {
	text        string
	first, last int // lines, from 1
	result      *stream.Result
}

func newJob(config Job, document string) (*job, error) {
	if config.PartSize < 0 {
		return nil, errors.New("the size of a part must be positive")
	}
	if before, _, found := strings.Cut(document, "\x00"); found {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), textfile.ErrNUL)
	}
	j := &job{Job: config, size: cmp.Or(config.PartSize, DefaultPartSize), total: stream.Result{Fixes: []partialjson.Fix{}}}
	line := 1
	for _, text := range split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(document), j.size) {
		if body := strings.TrimRight(text, "\n"); strings.TrimSpace(body) != "" {
			j.parts = append(j.parts, part{text: text, first: line, last: line + strings.Count(body, "\n")})
		}
		line += strings.Count(text, "\n")
	}
	if len(j.parts) == 0 {
		return nil, errors.New("the document is empty")
	}

	var err error
	if j.first, err = j.Request(j.parts[0].text); err != nil {
		return nil, err
	}
	other, err := j.Request("")
	switch {
	case err == nil && other.Prompt == j.first.Prompt && other.System == j.first.System && reflect.DeepEqual(other.Messages, j.first.Messages):
		return nil, errors.New("the prompt does not use the document's text")
	case len(j.first.Schema) == 0 || len(j.first.Tools) > 0:
		return nil, errors.New("extraction needs a schema, and no tools")
	}
	if j.compiled, err = (schema.Compiler{NoFormats: j.first.NoFormats}).Compile(j.first.Schema); err != nil {
		return nil, err
	}
	j.schema, err = ordered.Parse(j.first.Schema)
	return j, err
}

func (j *job) run(ctx context.Context) (*stream.Result, error) {
	if err := j.readParts(ctx); err != nil {
		return nil, err
	}
	var findings []finding
	for i, p := range j.parts {
		findings = append(findings, finding{i, ordered.Trusted(p.result.Value)})
	}
	var m merger
	merged := m.merge("", outline.Of(j.schema), findings)
	if len(m.conflicts) > 0 {
		if err := j.settle(ctx, m.conflicts); err != nil {
			return nil, err
		}
	}
	j.total.Attempts-- // the merged value counts as an attempt, but is no answer of the model's
	return j.finish(ctx, merged)
}

// readParts sets each part's result. The first failure cancels the rest.
func (j *job) readParts(ctx context.Context) error {
	loose, done := partSchema(j.schema), 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(max(j.Concurrency, 0), fanout.DefaultWorkers))
	for i, p := range j.parts {
		if i > 0 && ctx.Err() != nil {
			group.Go(ctx.Err)
			break
		}
		group.Go(func() error {
			r, err := j.requestFor(p.text, fmt.Sprintf(partNote, i+1, len(j.parts)))
			if err != nil {
				return err
			}
			r.Schema, r.Check = loose, nil
			result, err := j.call(ctx, r, fmt.Sprintf("part %d of %d (lines %d-%d)", i+1, len(j.parts), p.first, p.last))
			if err != nil {
				return err
			}
			j.parts[i].result = result
			j.mu.Lock()
			defer j.mu.Unlock()
			if done++; j.Progress != nil {
				j.Progress(done, len(j.parts))
			}
			return nil
		})
	}
	return group.Wait()
}

// requestFor returns the caller's request for text, with a note after its prompt.
func (j *job) requestFor(text, note string) (stream.Request, error) {
	r, err := j.Request(text)
	r.Prompt = strings.TrimRight(r.Prompt, "\n") + "\n\n" + note
	return r, err
}

// call runs one generation and counts its cost. A failure's message begins with what.
func (j *job) call(ctx context.Context, r stream.Request, what string) (*stream.Result, error) {
	result, err := stream.Wait(j.Client.Stream(ctx, r))
	j.mu.Lock()
	defer j.mu.Unlock()
	if failure, ok := errors.AsType[*stream.Failure](err); ok {
		failure.Message = what + ": " + failure.Message
		j.total.Attempts, j.total.Calls = j.total.Attempts+failure.Attempts, j.total.Calls+failure.Calls
		j.total.Usage.Add(failure.Usage)
	} else if err == nil {
		j.total.Attempts, j.total.Calls, j.total.Model = j.total.Attempts+result.Attempts, j.total.Calls+result.Calls, cmp.Or(result.Model, j.total.Model)
		j.total.Usage.Add(result.Usage)
	}
	return result, err
}

// addFixes counts fixes, and lists those that there is room for. They lose their offsets,
// since the result is no one text.
func (j *job) addFixes(count int, fixes ...partialjson.Fix) {
	j.total.FixCount += count
	for _, fix := range fixes[:min(len(fixes), partialjson.MaxFixes-len(j.total.Fixes))] {
		fix.Offset = -1
		j.total.Fixes = append(j.total.Fixes, fix)
	}
}
