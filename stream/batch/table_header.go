package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// headerRows is how many rows are searched for the header.
const headerRows = 20

// A header is the row that names a table's columns, or one that might.
type header struct {
	dialect
	tableRow
	trailing bool // the rows beneath it end with a separator, and it does not
}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;\t|])"?[\r\n]`)

// findHeader finds the header and the dialect of a table, in its first lines.
func findHeader(head []byte, line int, names inputNames) (header, error) {
	dialects := []dialect{{',', false}, {';', false}, {'\t', false}, {',', true}, {';', true}}
	declared := separatorLine.FindSubmatch(head)
	if declared != nil {
		dialects = []dialect{{separator: rune(declared[1][0])}}
	}
	// Each of the first rows, as each dialect reads it.
	var candidates []header
	for _, d := range dialects {
		f, count := &file{Reader: bufio.NewReader(bytes.NewReader(head)), line: line}, 0
		if declared != nil {
			f.appendLine(nil)
		}
		for row := range d.records(f) {
			if row.err == nil {
				candidates = append(candidates, header{dialect: d, tableRow: row})
			}
			if count++; count == headerRows {
				break
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b header) int { return cmp.Or(a.line-b.line, len(b.cells)-len(a.cells)) })
	if len(candidates) == 0 {
		return header{}, errors.New("this is not JSON, and as CSV it has no header")
	}
	pick := names.pick
	if names.none() {
		pick = pickFirst
	}
	h, err := pick(candidates)
	if err != nil {
		return h, err
	}
	if len(h.cells) == 1 && declared == nil {
		h.dialect = dialect{separator: noSeparator}
	}
	h = h.withPadding(candidates)
	// A cell too many in one row is a mistake. In all rows, it is a separator that ends each.
	beneath := slices.DeleteFunc(candidates, func(row header) bool { return row.dialect != h.dialect || row.line <= h.line })
	h.trailing = len(beneath) > 1 && !slices.ContainsFunc(beneath, func(row header) bool { return len(row.cells) != len(h.cells)+1 })
	return h, nil
}

// withPadding returns the padded candidate for a header that was typed as "a, b, c".
func (h header) withPadding(candidates []header) header {
	if len(h.cells) > 1 && !slices.ContainsFunc(h.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") }) {
		for _, other := range candidates {
			if other.line == h.line && other.separator == h.separator && other.padded {
				return other
			}
		}
	}
	return h
}

// pick returns the first candidate that names the most inputs, among them all that are required.
func (n inputNames) pick(candidates []header) (header, error) {
	var fits []header
	most, nearest, lacking := 0, candidates[0], n.required
	for _, h := range candidates {
		count, missing := n.match(h.cells)
		switch {
		case len(missing) > 0 || count == 0:
			if len(missing) < len(lacking) {
				nearest, lacking = h, missing
			}
		case count > most:
			most, fits = count, []header{h}
		case count == most:
			fits = append(fits, h)
		}
	}
	switch {
	case fits == nil && n.required == nil:
		return header{}, fmt.Errorf("this is not JSON, and as CSV it has no header that names one of the inputs %q", slices.Compact(slices.Sorted(slices.Values(n.all))))
	case fits == nil:
		return header{}, fmt.Errorf("this is not JSON, and as CSV or TSV it has no header that names the inputs %q; line %d has %.40q",
			lacking, nearest.line, nearest.cells[:min(len(nearest.cells), 20)])
	}
	first := fits[0]
	for _, other := range fits[1:] {
		switch {
		case other.line == first.line && other.separator != first.separator && len(other.cells) > 1:
			return header{}, errSeparators(first, other)
		case other.line > first.line && (other.separator == first.separator || len(first.cells) == 1) && filled(other.cells) > filled(first.cells):
			return header{}, errHeaders(first, other)
		}
	}
	if above := first.otherHeaderAbove(candidates); above.line != first.line {
		return header{}, fmt.Errorf("%w, or name the inputs in line %d", errHeaders(above, first), above.line)
	}
	return first, nil
}

// otherHeaderAbove returns the highest row that is as full as h, among those of its width that run
// down to it without a gap; or else h. Such a row is no title, so h may be mere data in which
// a cell happens to be an input's name.
func (h header) otherHeaderAbove(candidates []header) header {
	above, line := h, h.line
	for _, row := range slices.Backward(candidates) {
		next := row.line + 1 + strings.Count(strings.Join(row.cells, ""), "\n")
		if row.dialect == h.dialect && next == line && len(row.cells) == len(h.cells) {
			if line = row.line; filled(row.cells) >= max(filled(h.cells), 2) {
				above = row
			}
		}
	}
	return above
}

func errHeaders(a, b header) error {
	return fmt.Errorf("line %d or line %d could be the header; remove what stands above it", a.line, b.line)
}

// pickFirst returns the first row, if it has one reading and is not plainly a title.
func pickFirst(candidates []header) (header, error) {
	first := candidates[0]
	next := slices.IndexFunc(candidates, func(h header) bool { return h.line > first.line })
	if next < 0 {
		return header{}, errors.New("this is not JSON, and as CSV it has only a header")
	}
	for _, other := range candidates[1:next] {
		if other.separator != first.separator && len(other.cells) > 1 {
			return header{}, errSeparators(first, other)
		}
	}
	second := candidates[next]
	if len(second.cells) > len(first.cells) || filled(first.cells) == 1 && filled(second.cells) > 1 {
		return header{}, fmt.Errorf("line %d could be a title or the header; remove it, or name the columns in the task's input schema", first.line)
	}
	return first, nil
}

func errSeparators(a, b header) error {
	return fmt.Errorf("the cells of line %d could be separated by %q or by %q; put the names in quotes", a.line, a.separator, b.separator)
}
