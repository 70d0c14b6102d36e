package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/streamproxy/streamproxy/internal/textfile"
)

// maxRow is the most bytes in one row.
const maxRow = 32 << 20

// headSize is how much of a table is searched for its header.
const headSize = 64 << 10

// ErrUnread is wrapped by the Err of a last row that stands for all that follows it.
var ErrUnread = errors.New("the rest of the file was not read")

var (
	errTooLong  = fmt.Errorf("the row is longer than %d MiB", maxRow>>20)
	errWorkbook = errors.New("this is a spreadsheet's own file, such as .xlsx, or an archive; save the sheet as CSV UTF-8")

	objectLine = regexp.MustCompile(`(?m)(^|\r)[ \t]*\{`)
)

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

// rows picks the reader for a file's form. JSON is told by its first line, so that rows
// from a pipe can run as they arrive.
func (c Columns) rows(r io.Reader) iter.Seq[Input] {
	raw := bufio.NewReader(r)
	if start, _ := raw.Peek(2); string(start) == "PK" || string(start) == "\xd0\xcf" {
		if start, _ = raw.Peek(4); string(start) == "PK\x03\x04" || string(start) == "\xd0\xcf\x11\xe0" { // ZIP; Excel 97
			return unreadable(1, errWorkbook)
		}
	}
	f := &file{Reader: bufio.NewReaderSize(textfile.NewReader(raw), headSize), line: 1}
	start := f.start()
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	names := c.names()
	switch {
	case bytes.IndexByte(firstLine, 0) >= 0:
		return unreadable(f.line, textfile.ErrNUL)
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
		return unreadable(f.line+newlines(head), f.err)
	case err != nil:
		return unreadable(f.line, err)
	}
	columns, err := c.columns(h, names)
	if err != nil {
		return unreadable(h.line, err)
	}
	return f.table(h, columns)
}

// unreadable is the one row of a file that cannot be read at all.
func unreadable(line int, err error) iter.Seq[Input] {
	return slices.Values([]Input{{Line: line, Err: unread(err)}})
}

func unread(err error) error { return fmt.Errorf("%w; %w", err, ErrUnread) }
