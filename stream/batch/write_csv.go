package batch

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// maxNesting is how many levels of objects get columns. It ends a recursive schema.
const maxNesting = 3

// CSV writes a header to w and returns a Writer of one record for each outcome.
//
// The columns depend on the schema alone: _row and _status; one for each
// property, in the schema's order, with nested ones named as in address.city;
// then _other, _code, _message and _input. Arrays are written as JSON. Whatever
// has no column goes into _other as JSON, as does a failed row's fallback. A
// schema without properties, or nil, gives the one column "value".
//
// The text is UTF-8 with a byte order mark, which Excel needs. Text that a
// spreadsheet would run as a formula gets a leading apostrophe.
func CSV(w io.Writer, schema json.RawMessage) (Writer, error) {
	var tree *ordered.Value
	if len(schema) > 0 {
		var err error
		if tree, err = ordered.Parse(schema); err != nil {
			return nil, fmt.Errorf("the schema is not JSON: %w", err)
		}
	}
	columns := columnsOf(outline.Of(tree), nil)
	names := make([]string, len(columns))
	for i, path := range columns {
		if names[i] = escapeFormula(strings.Join(path, ".")); path == nil {
			names[i] = "value"
		}
	}
	header := slices.Concat([]string{"_row", "_status"}, names, []string{"_other", "_code", "_message", "_input"})
	if _, err := w.Write(append([]byte("\uFEFF"), encode(header)...)); err != nil {
		return nil, err
	}
	return func(o Outcome) error {
		_, err := w.Write(encode(record(o, columns)))
		return err
	}, nil
}

// columnsOf lists the paths at or beneath path that get a column.
func columnsOf(node outline.Node, path []string) [][]string {
	names := node.Names()
	if len(names) == 0 || len(path) == maxNesting {
		return [][]string{path}
	}
	var columns [][]string
	for _, name := range names {
		columns = append(columns, columnsOf(node.Member(name), append(slices.Clip(path), name))...)
	}
	return columns
}

func record(o Outcome, columns [][]string) []string {
	var rest *ordered.Value
	var code, message string
	cells := make([]string, len(columns))
	if o.Result != nil {
		rest = ordered.Trusted(o.Result.Value)
		for i, path := range columns {
			var value *ordered.Value
			value, rest = take(rest, path)
			cells[i] = cell(value)
		}
	} else {
		code, message = string(o.Failure.Code), escapeFormula(o.Failure.Message)
		if o.Failure.Fallback != nil {
			text, _ := json.Marshal(map[string]any{"fallback": o.Failure.Fallback})
			rest, _ = ordered.Parse(text)
		}
	}
	input, _ := ordered.Parse(o.Value) // a row that could not be read has none
	return slices.Concat([]string{strconv.Itoa(o.Row), o.status()}, cells, []string{cell(rest), code, message, cell(input)})
}

// take removes the value at path from v. It returns that value and what is left
// of v; either is nil if there is nothing.
func take(v *ordered.Value, path []string) (taken, rest *ordered.Value) {
	if len(path) == 0 || !v.Given() {
		return v, nil
	}
	if v.Kind != ordered.Object {
		return nil, v
	}
	if taken, rest = take(v.Get(path[0]), path[1:]); rest == nil {
		v.Delete(path[0])
	}
	if len(v.Keys) == 0 {
		return taken, nil
	}
	return taken, v
}

func cell(v *ordered.Value) string {
	switch {
	case !v.Given():
		return ""
	case v.Kind == ordered.String:
		return escapeFormula(v.Text)
	}
	return string(v.JSON())
}

// escapeFormula keeps a spreadsheet from reading text as a formula. Some ignore leading
// space, and some accept the full-width signs.
func escapeFormula(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + text
	}
	return text
}

// encode returns one record, ending in CRLF. The csv package's own UseCRLF would
// also rewrite the line ends inside cells.
func encode(record []string) []byte {
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{record}) // a Buffer does not fail
	return append(line.Bytes()[:line.Len()-1], "\r\n"...)
}
