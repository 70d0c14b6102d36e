package batch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// linesOfArrays reports whether text starts with a whole array in one line, and then another.
func linesOfArrays(text []byte) bool {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	return json.Valid(first) && bytes.HasPrefix(bytes.TrimLeft(rest, space+"\uFEFF"), []byte("["))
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

// lines yields the rows of JSON Lines.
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

// elements yields the rows of one JSON array.
func (f *file) elements(yield func(Input) bool) {
	m := &elementReader{file: f}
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

// An elementReader counts the lines that a json.Decoder reads, and bounds each element.
type elementReader struct {
	file *file
	read int // bytes since the last element
}

func (m *elementReader) Read(p []byte) (int, error) {
	if m.read > maxRow {
		return 0, errTooLong
	}
	n, err := m.file.Read(p[:min(len(p), 1024)]) // what is read ahead is counted again for each element
	m.read += n
	m.file.line += newlines(p[:n])
	return n, err
}
