package batch

import (
	"encoding/json"
	"iter"

	"github.com/streamproxy/streamproxy/stream/internal/checkpoint"
)

// The errors of [OpenOutput] and [Output.Check] wrap one of these if they refuse to
// lose or to mix up results.
var (
	ErrNotEmpty     = checkpoint.ErrNotEmpty     // there are results, and neither Resume nor Overwrite is set
	ErrCannotResume = checkpoint.ErrCannotResume // the results are those of another task or input, or have no checkpoint
)

// ErrNotOverwritten is wrapped by the error of [Output.Close] if Overwrite was set and no
// input succeeded. The earlier results are then as they were.
var ErrNotOverwritten = checkpoint.ErrNotOverwritten

// An Output is a file of results that a later run can resume. A [Job] that has one saves
// each outcome at once in a checkpoint, a second file whose name ends in ".checkpoint".
// An Output serves one run.
type Output checkpoint.Output

// OutputOptions say how to open an [Output]. The zero value refuses one that has results.
type OutputOptions struct {
	Resume    bool // keep the outcomes that are done, and run only the other inputs
	Overwrite bool // discard them, once an input of this run has succeeded

	// Task has whatever decides the answers, under any names, such as "prompt" and
	// "model". A run is resumed only with the same. The checkpoint holds digests of them.
	Task map[string]string

	Log func(message string) // if set, told what a person should know
}

// OpenOutput opens or creates the file at path, and its checkpoint.
func OpenOutput(path string, options OutputOptions) (*Output, error) {
	o, err := checkpoint.Open(path, checkpoint.Options(options))
	if err != nil {
		return nil, err
	}
	return (*Output)(o), nil
}

// Check logs how many of the inputs have a result already. It fails if there are results,
// but none for these inputs, which suggests the wrong file. To call it is optional: a
// result is never taken for that of another input.
func (o *Output) Check(inputs iter.Seq[Input]) error {
	return (*checkpoint.Output)(o).Check(func(yield func(json.RawMessage) bool) {
		for in := range inputs {
			if !yield(in.Value) {
				return
			}
		}
	})
}

// Write adds to the results. A resumed run writes them all again, and they take the place
// of the old ones at Close.
func (o *Output) Write(p []byte) (int, error) { return (*checkpoint.Output)(o).Write(p) }

// Close ends the run. It also returns the error of a checkpoint that could not be
// written, which stops a job.
func (o *Output) Close() error { return (*checkpoint.Output)(o).Close() }
