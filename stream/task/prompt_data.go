package task

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// templateData makes the values that a template sees. It remembers the object behind each
// map, by the map's address, so as to print it in its own order.
type templateData map[any]*ordered.Value

// A number is one that would not print as it was written if it were an int. It is no
// string, which a template would compare by its characters, and so find 10.5 less than 9.5.
type number struct{ text string }

// Format implements [fmt.Formatter], so that printf's verbs for numbers work too.
func (n number) Format(f fmt.State, verb rune) {
	var value any = n.text
	if strings.ContainsRune("eEfFgG", verb) {
		value, _ = strconv.ParseFloat(n.text, 64)
	} else if whole, err := strconv.Atoi(n.text); err == nil && verb != 'v' && verb != 's' && verb != 'q' {
		value = whole
	} else if verb == 'd' {
		verb = 's'
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), value)
}

// printf lets a whole number take a decimal's verb, since JSON does not tell 7 from 7.0.
func printf(format string, args ...any) string {
	for i, arg := range args {
		if n, ok := arg.(int); ok && !strings.Contains(format, "*") { // a width must be an int
			args[i] = number{strconv.Itoa(n)}
		}
	}
	return fmt.Sprintf(format, args...)
}

func (d templateData) from(v *ordered.Value) any {
	switch v.Kind {
	case ordered.Null:
		return nil
	case ordered.String:
		return v.Text
	case ordered.Bool:
		return v.Text == "true"
	case ordered.Number:
		if n, err := strconv.Atoi(v.Text); err == nil && strconv.Itoa(n) == v.Text {
			return n
		}
		return number{v.Text}
	case ordered.Array:
		list := make([]any, len(v.Items))
		for i, item := range v.Items {
			list[i] = d.from(item)
		}
		return list
	}
	object := make(map[string]any, len(v.Items))
	for i, item := range v.Items {
		if item.Given() {
			object[v.Keys[i]] = d.from(item)
		}
	}
	d[reflect.ValueOf(object).UnsafePointer()] = v
	return object
}

func (d templateData) json(v any) *ordered.Value {
	switch v := v.(type) {
	case nil:
		return ordered.Trusted([]byte("null"))
	case string:
		return ordered.Str(v)
	case map[string]any:
		return d[reflect.ValueOf(v).UnsafePointer()]
	case []any:
		list := &ordered.Value{Kind: ordered.Array}
		for _, item := range v {
			list.Items = append(list.Items, d.json(item))
		}
		return list
	}
	return ordered.Trusted(fmt.Append(nil, v))
}

// show guards a value that is to be printed.
func (d templateData) show(name string, v any) (any, error) {
	switch v.(type) {
	case nil:
		return nil, missingInput(name)
	case map[string]any, []any:
		return string(d.json(v).JSON()), nil
	}
	return v, nil
}

// list guards a value that is to be ranged over. A number would be a loop of the caller's length.
func (templateData) list(name string, v any) (any, error) {
	switch v.(type) {
	case nil:
		return nil, missingInput(name)
	case map[string]any, []any:
		return v, nil
	}
	return nil, wrongInput(name)
}
