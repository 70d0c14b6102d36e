package batch

import (
	"encoding/json"
	"iter"
	"slices"
)

// Columns say what a task takes from the columns of a CSV or TSV file. Their names find
// the header, also beneath a title, and match it in any letter case and spacing, so that
// "First Name" gives first_name. Without any names, the header must be the first row.
type Columns struct {
	Required []string // inputs that the header must name
	Optional []string // others that it may

	// Schema is that of the inputs. Its properties count as names too. A cell stays text,
	// unless this asks for another type or form.
	Schema json.RawMessage

	// Expected is the schema of an evaluation's answers. It does the same for the columns
	// "expected" and "expected.NAME".
	Expected json.RawMessage
}

// table yields the rows beneath a header.
func (f *file) table(h header, columns columnList) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		for f.line < h.line && len(f.peek()) > 0 {
			f.appendLine(nil)
		}
		for row := range h.records(f) {
			if row.line == h.line || len(h.cells) > 1 && slices.Equal(row.cells, h.cells) { // files that were joined repeat it
				continue
			}
			in := Input{Line: row.line, Err: row.err}
			if last := len(row.cells) - 1; h.trailing && last == len(h.cells) && row.cells[last] == "" {
				row.cells = row.cells[:last]
			}
			if in.Err == nil {
				in.Value, in.Err = columns.object(row.cells)
			}
			if !yield(in) {
				return
			}
		}
	}
}
