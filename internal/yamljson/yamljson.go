// Package yamljson reads YAML as JSON values that remember their lines. The order
// of keys and the digits of numbers are kept; no, on and dates stay strings.
package yamljson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// maxValues bounds what aliases may expand to.
const maxValues = 1 << 20

// Text that was copied from a web page may have no-break spaces, which YAML takes for letters.
const (
	noBreakSpace = "\u00a0"
	useSpaces    = "replace the no-break spaces (U+00A0) with plain ones"
)

// A Doc is one YAML document, with its aliases and merge keys expanded.
type Doc struct {
	Root *ordered.Value // null for an empty document

	// Lines has the line of each value; for a member, that of its key.
	Lines map[*ordered.Value]int

	// Blocks has the line on which the text of each literal block (|) begins.
	Blocks map[*ordered.Value]int

	text []string     // the lines of the source
	open []*yaml.Node // the aliases being expanded
}

// An Error is a mistake in the text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func mistake(n *yaml.Node, format string, args ...any) *Error {
	return &Error{n.Line, fmt.Sprintf(format, args...)}
}

var syntaxMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?((?:unknown anchor '(.*)')?.*)`)

// locate takes the line out of the library's message, which has none for the first line or an unknown anchor.
func locate(err error, text []byte) *Error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if before, _, ok := bytes.Cut(text, []byte("*"+parts[3])); ok && parts[3] != "" {
		line = 1 + bytes.Count(before, []byte("\n"))
	}
	e := &Error{max(line, 1), parts[2]}
	// A fault that cannot be seen is on that line, or on the one before or after.
	lines := strings.Split(string(text), "\n")
	for _, near := range lines[min(max(e.Line-2, 0), len(lines)):min(e.Line+1, len(lines))] {
		if strings.HasPrefix(strings.TrimLeft(near, " "), "\t") {
			return &Error{e.Line, e.Message + "; indent with spaces, not tabs"}
		} else if strings.Contains(near, noBreakSpace) {
			return &Error{e.Line, e.Message + "; " + useSpaces}
		}
	}
	return e
}

// Parse reads one document. Its error is an [*Error].
func Parse(text []byte) (*Doc, error) {
	d := &Doc{Root: ordered.Trusted([]byte("null")), Lines: map[*ordered.Value]int{}, Blocks: map[*ordered.Value]int{}}
	d.text = lineEnd.Split(string(text), -1)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var n yaml.Node
		err := decoder.Decode(&n)
		switch {
		case errors.Is(err, io.EOF):
			return d, nil
		case err != nil:
			return nil, locate(err, text)
		case n.Content[0].ShortTag() == "!!null":
			continue
		case d.Root.Kind != ordered.Null:
			return nil, mistake(&n, "a second document begins here; the file may hold only one")
		}
		if d.Root, err = d.value(n.Content[0]); err != nil {
			return nil, err
		}
	}
}

func (d *Doc) value(n *yaml.Node) (v *ordered.Value, err error) {
	switch {
	case len(d.Lines) > maxValues:
		return nil, mistake(n, "the document expands to more than %d values", maxValues)
	case n.Kind == yaml.AliasNode:
		v, err = d.alias(n)
	case n.Kind == yaml.MappingNode:
		v, err = d.object(n)
	case n.Kind == yaml.SequenceNode:
		v, err = d.array(n)
	default:
		v, err = scalar(n)
	}
	if err != nil {
		return nil, err
	}
	d.Lines[v] = n.Line
	if n.Style&yaml.LiteralStyle != 0 {
		d.Blocks[v] = n.Line + 1
	}
	return v, nil
}

func (d *Doc) alias(n *yaml.Node) (*ordered.Value, error) {
	if slices.Contains(d.open, n) {
		return nil, mistake(n, "*%s contains itself; for a recursive schema, use $ref", n.Value)
	}
	d.open = append(d.open, n)
	v, err := d.value(n.Alias)
	d.open = d.open[:len(d.open)-1]
	return v, err
}

func (d *Doc) array(n *yaml.Node) (*ordered.Value, error) {
	array := &ordered.Value{Kind: ordered.Array}
	for _, element := range n.Content {
		v, err := d.value(element)
		if err != nil {
			return nil, err
		}
		array.Items = append(array.Items, v)
	}
	return array, nil
}

func (d *Doc) object(n *yaml.Node) (*ordered.Value, error) {
	object := &ordered.Value{Kind: ordered.Object}
	written := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, mistake(key, "a key must be plain text; put quotes around a value that starts with {{")
		}
		if key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace) {
			return nil, mistake(key, useSpaces)
		}
		if n.Style&yaml.FlowStyle == 0 {
			if err := d.checkComment(key, pair[1]); err != nil {
				return nil, err
			}
		}
		v, err := d.value(pair[1])
		switch {
		case err != nil:
			return nil, err
		case key.ShortTag() == "!!merge":
			if !merge(object, v) {
				return nil, mistake(key, "<< takes a mapping or a list of mappings")
			}
		case written[key.Value] != 0:
			return nil, mistake(key, "%q is already set on line %d", key.Value, written[key.Value])
		default:
			written[key.Value], d.Lines[v] = key.Line, key.Line
			object.Set(key.Value, v)
		}
	}
	return object, nil
}

// merge gives object the members of from that it lacks.
func merge(object, from *ordered.Value) (ok bool) {
	if from.Kind == ordered.Array {
		return !slices.ContainsFunc(from.Items, func(v *ordered.Value) bool { return !merge(object, v) })
	}
	for i, key := range from.Keys {
		if object.Get(key) == nil {
			object.Set(key, from.Items[i])
		}
	}
	return from.Kind == ordered.Object
}

var (
	jsonNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	leadingZero = regexp.MustCompile(`^[-+]?0[\d_]`)
)

func scalar(n *yaml.Node) (*ordered.Value, error) {
	tag := n.ShortTag()
	numeric := tag == "!!int" || tag == "!!float"
	switch {
	case (numeric || n.Style == 0) && jsonNumber.MatchString(n.Value):
		return ordered.Trusted([]byte(n.Value)), nil
	case tag == "!!str" || tag == "!!timestamp":
		return ordered.Str(n.Value), nil
	case numeric && leadingZero.MatchString(n.Value):
		return nil, mistake(n, "%s could be text, decimal or octal: put it in quotes, or drop the leading zero", n.Value)
	case !numeric && tag != "!!bool" && tag != "!!null":
		return nil, mistake(n, "the tag %s is not supported", tag)
	}
	var v any
	err := n.Decode(&v)
	text, noForm := json.Marshal(v)
	if err != nil || noForm != nil {
		return nil, mistake(n, "%s is not a JSON value", n.Value)
	}
	return ordered.Trusted(text), nil
}
