package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxRow is the most bytes in one row.
const maxRow = 32 << 20

const space = " \t\r\n"

var errTooLong = fmt.Errorf("the row is longer than %d MiB", maxRow>>20)

// ErrUnread is wrapped by the Err of a last row that stands for all that follows it.
var ErrUnread = errors.New("the rest of the file was not read")

// linesOfArrays reports whether text starts with a whole array in one line, and then another.
func linesOfArrays(text []byte) bool {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	return json.Valid(first) && bytes.HasPrefix(bytes.TrimLeft(rest, space+"\uFEFF"), []byte("["))
}

type file struct {
	*bufio.Reader
	line int   // of the next byte
	last byte  // the one before it
	err  error // what ended the reading, which bufio reports only once
}

// peek returns the bytes that have arrived, waiting for one. It is empty at the end.
func (f *file) peek() []byte {
	if f.err == nil {
		_, f.err = f.Peek(1)
	}
	next, _ := f.Peek(f.Buffered())
	return next
}

// start returns what has arrived from the first byte that is not whitespace, waiting for
// one. It passes only whole lines, since a tab may be an empty cell.
func (f *file) start() []byte {
	for next := f.peek(); len(next) > 0; next = f.peek() {
		rest := bytes.TrimLeft(next, space)
		blank := bytes.LastIndexAny(next[:len(next)-len(rest)], "\r\n") + 1
		if f.skip(next[:blank]); len(rest) > 0 {
			return rest
		}
		if indent := f.Buffered(); f.err != nil || indent == f.Size() {
			f.skip(next[blank:])
		} else {
			_, f.err = f.Peek(indent + 1)
		}
	}
	return nil
}

// head returns as much of what lies ahead as the buffer holds, waiting for all of it.
func (f *file) head() []byte {
	if f.err == nil {
		_, f.err = f.Peek(f.Size())
	}
	return f.peek()
}

// failed reports whether something other than the end of the file has ended the reading.
func (f *file) failed() bool { return f.err != nil && !errors.Is(f.err, io.EOF) }

// skipEmptyLines passes line ends.
func (f *file) skipEmptyLines() {
	for next := f.peek(); len(next) > 0 && (next[0] == '\r' || next[0] == '\n'); next = f.peek() {
		f.skip(next[:1])
	}
}

// finishLineEnd passes the LF of a CRLF, if the CR was the last byte.
func (f *file) finishLineEnd() {
	if next := f.peek(); f.last == '\r' && len(next) > 0 && next[0] == '\n' {
		f.skip(next[:1])
	}
}

// skip passes bytes that peek gave. A line ends with LF, CRLF or CR.
func (f *file) skip(text []byte) {
	for _, c := range text {
		if c == '\r' || c == '\n' && f.last != '\r' {
			f.line++
		}
		f.last = c
	}
	_, _ = f.Discard(len(text)) // they are buffered
}

// skipSpace passes whitespace, and reports whether anything follows.
func (f *file) skipSpace() bool {
	for next := f.peek(); len(next) > 0; next = f.peek() {
		rest := bytes.TrimLeft(next, space)
		if f.skip(next[:len(next)-len(rest)]); len(rest) > 0 {
			return true
		}
	}
	return false
}

// appendLine appends the rest of the line to row, or enough of it to pass maxRow.
func (f *file) appendLine(row []byte) []byte {
	for next := f.peek(); len(next) > 0; next = f.peek() {
		end := bytes.IndexAny(next, "\r\n")
		if end >= 0 {
			next = next[:end+1]
		}
		if len(row) <= maxRow {
			row = append(row, next...)
		}
		if f.skip(next); end >= 0 {
			break
		}
	}
	return row
}

// appendIndented appends what follows the line "{": the indented lines, and the
// one that closes them.
func (f *file) appendIndented(row []byte) []byte {
	for next := f.peek(); len(next) > 0 && bytes.ContainsAny(next[:1], space+`"}`); next = f.peek() {
		closes := next[0] == '}'
		if row = f.appendLine(row); closes {
			break
		}
	}
	return row
}

func (f *file) lines(yield func(Input) bool) {
	for f.skipSpace() {
		in := Input{Line: f.line}
		row := f.appendLine(nil)
		if string(bytes.TrimSpace(row)) == "{" {
			row = f.appendIndented(row)
		}
		if len(row) > maxRow {
			in.Err = errTooLong
		} else if err := json.Unmarshal(bytes.Trim(row, space+"\uFEFF"), &in.Value); err != nil {
			in.Err = fmt.Errorf("not JSON: %w", err)
		}
		if in.Err != nil && f.failed() {
			break
		}
		if !yield(in) {
			return
		}
	}
	if f.failed() {
		yield(Input{Line: f.line, Err: unread(f.err)})
	}
}

func (f *file) elements(yield func(Input) bool) {
	m := &meter{file: f}
	decoder := json.NewDecoder(m)
	line := func() int { // at which the decoder stands
		ahead, _ := io.ReadAll(decoder.Buffered())
		return f.line - newlines(ahead)
	}
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var value json.RawMessage
		if err = decoder.Decode(&value); err == nil && !yield(Input{Line: line() - newlines(value), Value: value}) {
			return
		}
		m.read = 0
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the array is not closed")
	} else if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return
		}
		err = errors.New("more text follows the array")
	}
	rest, _ := io.ReadAll(decoder.Buffered())
	yield(Input{Line: f.line - newlines(bytes.TrimLeft(rest, space)), Err: unread(err)})
}

func unread(err error) error { return fmt.Errorf("%w; %w", err, ErrUnread) }

// newlines counts the line ends within an array, where CR alone is mere space.
func newlines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// A meter counts the lines that a json.Decoder reads, and bounds each element.
type meter struct {
	file *file
	read int // bytes since the last element
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read > maxRow {
		return 0, errTooLong
	}
	n, err := m.file.Read(p[:min(len(p), 1024)]) // what is read ahead is counted again for each element
	m.read += n
	m.file.line += newlines(p[:n])
	return n, err
}
