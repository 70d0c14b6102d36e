package batch

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// expected is the member of a row that holds the right answer, in an evaluation.
const expected = "expected"

// A column turns its cells into one member of each row's object.
type column struct {
	name string   // as the header writes it; empty for a column that is left out
	path []string // of the member

	schema *schema.Schema // that of the inputs or of the answer; nil if the cells stay text
	within []string       // the member's path in a value of that schema
	node   outline.Node   // what the schema says of the member

	empty        *ordered.Value // what an empty cell is; nil for no member
	anyJSON      bool           // a cell that is JSON is read as that: an answer of no known type need not be text
	decimalComma bool           // the file has semicolons, as in countries where 1.234 is a whole number
}

type columnList []column

func (c Columns) columns(h header, names inputNames) (columnList, error) {
	list := make(columnList, len(h.cells))
	for i, cell := range h.cells {
		col := column{name: strings.TrimSpace(cell), decimalComma: h.separator == ';'}
		if col.name == "" {
			continue
		}
		col.path, _ = names.path(cell)
		for j, other := range list[:i] {
			if n := min(len(col.path), len(other.path)); n > 0 && slices.Equal(col.path[:n], other.path[:n]) {
				return nil, fmt.Errorf("columns %d (%q) and %d (%q) both give the input %q; rename one", j+1, other.name, i+1, col.name, strings.Join(col.path[:n], "."))
			}
		}
		var err error
		if c.Expected != nil && col.path[0] == expected {
			err = col.useSchema(c.Expected, col.path[1:])
			col.empty = nil // what is not given is not compared
			col.anyJSON = col.node.IsFreeText() && col.node.Keyword("type") == nil
		} else {
			err = col.useSchema(c.Schema, col.path)
		}
		if err != nil {
			return nil, err
		}
		list[i] = col
	}
	return list, nil
}

// useSchema sets how the cells are read, by what a schema says of path. The schema may be nil.
func (c *column) useSchema(document json.RawMessage, path []string) (err error) {
	c.node, c.within = outline.Parse(document), path
	for _, name := range path {
		c.node = c.node.Member(name)
	}
	switch {
	case c.node.IsFreeText() && c.node.Keyword("minLength") == nil:
		c.empty = ordered.Str("")
	case c.node.Allows(ordered.Null):
		c.empty = ordered.Trusted([]byte("null"))
	}
	if !c.node.IsFreeText() {
		c.schema, err = schema.Compile(document)
	}
	return err
}

// object returns the inputs that a row's cells give. A short row lacks those of the last columns.
func (list columnList) object(cells []string) (json.RawMessage, error) {
	if len(cells) > len(list) {
		return nil, fmt.Errorf("the row has %d cells and the header %d; put quotes around a cell that holds the separator", len(cells), len(list))
	}
	row := ordered.NewObject()
	for i, c := range list[:len(cells)] {
		value := c.empty
		if c.name != "" && cells[i] != "" {
			var err error
			if value, err = c.value(cells[i]); err != nil {
				return nil, err
			}
		}
		if value != nil {
			put(row, c.path, value)
		}
	}
	return row.JSON(), nil
}

// put sets the member at path, and makes the objects on the way.
func put(object *ordered.Value, path []string, value *ordered.Value) {
	for _, name := range path[:len(path)-1] {
		if object.Get(name) == nil {
			object.Set(name, ordered.NewObject())
		}
		object = object.Get(name)
	}
	object.Set(path[len(path)-1], value)
}

var thousandsWithPoint = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

// value reads a cell as its schema asks, by the rules that coerce a model's answer.
func (c column) value(cell string) (*ordered.Value, error) {
	if c.anyJSON && json.Valid([]byte(cell)) {
		return ordered.Trusted([]byte(cell)), nil
	}
	if c.schema == nil {
		return ordered.Str(cell), nil
	}
	if cell = strings.TrimSpace(cell); cell == "" {
		return c.empty, nil
	}
	if value, _ := ordered.Parse([]byte(cell)); c.node.Container() != ordered.Null && value.Is(c.node.Container()) {
		return value, nil
	}
	alone := ordered.NewObject()
	put(alone, append([]string{""}, c.within...), ordered.Str(cell))
	coerced, _ := c.schema.Coerce(alone.Get("").JSON())
	switch value := ordered.Trusted(coerced).At(c.within...); {
	case value == nil || !c.node.Allows(value.Kind):
		return nil, fmt.Errorf("column %q has %.40q, which has no one reading as %s", c.name, cell, c.wanted())
	case value.Kind == ordered.Number && c.decimalComma && thousandsWithPoint.MatchString(cell):
		return nil, fmt.Errorf("column %q has %q, whose point could group thousands in a file with semicolons; drop it, or add a fourth decimal", c.name, cell)
	default:
		return value, nil
	}
}

// wanted names the column's type for a message.
func (c column) wanted() string {
	switch {
	case c.node.Container() != ordered.Null:
		return "a list or object; write it as JSON"
	case c.node.Allows(ordered.Number):
		return "a number; write it as in 1234 or 1234.5"
	case c.node.Allows(ordered.Bool):
		return "true or false"
	}
	return "the type that its schema asks for"
}
