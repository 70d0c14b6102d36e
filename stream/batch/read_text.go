package batch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// space is what JSON takes for whitespace.
const space = " \t\r\n"

// A file is text that is being read, with the number of the line that has been reached.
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

// newlines counts the LFs in text.
func newlines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
