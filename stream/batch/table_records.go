package batch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/textfile"
)

// A dialect is how a table's cells are set apart.
type dialect struct {
	separator rune
	padded    bool // a space follows each separator
}

// noSeparator is that of a table with one column, whose commas are text.
const noSeparator = '\uFFFF'

// A tableRow is the cells of one row, or why it could not be read.
type tableRow struct {
	line  int
	cells []string
	err   error
}

var errQuote = errors.New(`a cell begins with a quote but does not end with it; put the whole cell in quotes, and write each " inside as ""`)

// records yields the rows that hold data, from where f stands.
func (d dialect) records(f *file) iter.Seq[tableRow] {
	return func(yield func(tableRow) bool) {
		source := &lineSource{file: f}
		reader := d.reader(source)
		for {
			f.skipEmptyLines()
			row := tableRow{line: f.line}
			source.text = source.text[:0]
			row.cells, row.err = reader.Read()
			if syntax, ok := errors.AsType[*csv.ParseError](row.err); ok && source.err == nil {
				row.cells, row.err = d.reread(source.text, syntax)
			} else if source.err != nil {
				row.err = unread(source.err)
			} else if row.err != nil {
				return // at the end
			}
			if (row.err != nil || filled(row.cells) > 0 && !isFence(row.cells)) && !yield(row) || errors.Is(row.err, ErrUnread) {
				return
			}
		}
	}
}

func (d dialect) reader(r io.Reader) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = d.separator, d.padded, -1
	return reader
}

// reread reads a row whose quotes are not those of RFC 4180, if it has only one reading.
// The csv package's lazy reading alone would let one open quote swallow the rows after it.
func (d dialect) reread(text []byte, syntax *csv.ParseError) ([]string, error) {
	oneLine := newlines(text) == 1
	switch {
	case errors.Is(syntax, csv.ErrBareQuote): // as in: a 5" nail
		lazy := d.reader(bytes.NewReader(text))
		lazy.LazyQuotes = true
		if cells, err := lazy.Read(); err == nil && !strings.HasSuffix(cells[len(cells)-1], "\n") {
			return cells, nil
		}
	case oneLine && (d.separator == '\t' || d.separator == noSeparator): // such files are often written without quoting
		return strings.Split(string(text[:len(text)-1]), string(d.separator)), nil
	case oneLine:
		return nil, errQuote
	}
	return nil, unread(errQuote)
}

// isFence reports whether a row is only the Markdown around a table that was copied from a chat.
func isFence(cells []string) bool {
	return len(cells) == 1 && slices.Contains([]string{"```", "```csv", "```tsv"}, strings.TrimSpace(cells[0]))
}

// filled counts the cells that have more than space.
func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// A lineSource gives a csv.Reader no more than a line at a time, so that it reads nothing
// beyond its row. Each ends in LF, since that reader takes no CR alone.
type lineSource struct {
	file *file
	text []byte // the lines of this row
	rest []byte // what has not been read of the last
	err  error  // what stopped the reading before the end of the file
}

func (s *lineSource) Read(p []byte) (int, error) {
	if len(s.rest) == 0 {
		s.file.finishLineEnd()
		start := len(s.text)
		switch s.text = s.file.appendLine(s.text); {
		case len(s.text) > maxRow:
			s.err = errTooLong
		case slices.Contains(s.text[start:], 0):
			s.err = textfile.ErrNUL
		case s.file.failed() && !bytes.ContainsAny(s.text[start:], "\r\n"):
			s.err = s.file.err
		case len(s.text) == start:
			return 0, io.EOF
		}
		if s.err != nil {
			return 0, s.err
		}
		s.text = append(s.text[:start+len(bytes.TrimRight(s.text[start:], "\r\n"))], '\n')
		s.rest = s.text[start:]
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
