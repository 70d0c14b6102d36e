package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/streamproxy/streamproxy/internal/textfile"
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

// Read yields the rows of a text file, holding one at a time. It tells the form from the
// start of the text:
//
//   - JSON Lines. An object may be indented over several lines, as jq writes it.
//   - One JSON array.
//   - CSV or TSV with a header. Each row becomes an object, in which a column such as
//     address.city is a member of a member.
//
// Empty rows are skipped. One that cannot be read, or is longer than 32 MiB, has Err set.
// Where nothing tells where the next begins, it is also the last and wraps [ErrUnread].
func (c Columns) Read(r io.Reader) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		count := 0
		for in := range c.rows(r) {
			count++
			if in.Row = count; !yield(in) {
				return
			}
		}
	}
}

// Read is [Columns.Read] for a task of which nothing is known.
func Read(r io.Reader) iter.Seq[Input] { return Columns{}.Read(r) }

// headSize is how much of a table is searched for its header.
const headSize = 64 << 10

var (
	errWorkbook = errors.New("this is a spreadsheet's own file, such as .xlsx, or an archive; save the sheet as CSV UTF-8")
	errNUL      = errors.New("the file has NUL characters, so it is binary, or UTF-16 without a byte order mark; save it as UTF-8")

	objectLine = regexp.MustCompile(`(?m)(^|\r)[ \t]*\{`)
)

// rows picks the reader for a file's form. It waits for more than a line only in a table.
func (c Columns) rows(r io.Reader) iter.Seq[Input] {
	raw := bufio.NewReader(r)
	if start, _ := raw.Peek(2); string(start) == "PK" || string(start) == "\xd0\xcf" {
		if start, _ = raw.Peek(4); string(start) == "PK\x03\x04" || string(start) == "\xd0\xcf\x11\xe0" { // ZIP; Excel 97
			return refusal(1, errWorkbook)
		}
	}
	f := &file{Reader: bufio.NewReaderSize(textfile.NewReader(raw), headSize), line: 1}
	start := f.start()
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	names := c.names()
	switch {
	case bytes.IndexByte(firstLine, 0) >= 0:
		return refusal(f.line, errNUL)
	case bytes.HasPrefix(start, []byte("[")) && !linesOfArrays(start):
		return f.elements
	case len(start) == 0 || start[0] == '{' || start[0] == '[' || names.none() && json.Valid(firstLine):
		return f.lines
	}

	// What is left is a table, or JSON Lines whose first line is damaged.
	head := f.head()
	object := objectLine.FindIndex(head)
	if object != nil {
		head = head[:object[0]]
	}
	h, err := findHeader(head, f.line, names)
	switch {
	case object != nil && (err != nil || names.none()):
		return f.lines
	case object == nil && f.failed():
		return refusal(f.line+newlines(head), f.err)
	case err != nil:
		return refusal(f.line, err)
	}
	columns, err := c.columns(h, names)
	if err != nil {
		return refusal(h.line, err)
	}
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

// refusal is the one row of a file that cannot be read at all.
func refusal(line int, err error) iter.Seq[Input] {
	return slices.Values([]Input{{Line: line, Err: unread(err)}})
}
