package dialect

import (
	"bytes"
	"strconv"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Field is a value inside an event, read in place. The zero Field is a missing
// one. Events are read one level at a time, because a jsonparser path that meets
// a null can end in a sibling.
type Field struct {
	Data []byte // a string is still escaped, but has no quotes
	Kind jsonparser.ValueType
}

func (f Field) as(kind jsonparser.ValueType) []byte {
	if f.Kind != kind {
		return nil
	}
	return f.Data
}

// Text returns a string, still escaped, and nil for anything else.
func (f Field) Text() []byte { return f.as(jsonparser.String) }

// Object returns an object, and nil for anything else.
func (f Field) Object() []byte { return f.as(jsonparser.Object) }

// Empty reports whether f is missing, null or an empty string.
func (f Field) Empty() bool { return len(f.Data) == 0 || f.Kind == jsonparser.Null }

// String returns a short string, such as a name, unescaped.
func (f Field) String() string {
	s, _ := jsonparser.ParseString(f.Text())
	return s
}

// Index returns f as an index, or -1.
func (f Field) Index() int {
	if digits := f.as(jsonparser.Number); digits != nil {
		if n, err := strconv.Atoi(string(digits)); err == nil {
			return n
		}
	}
	return -1
}

// The methods below fail the answer on what is not JSON: to skip an event could
// lose a piece of the text without anyone noticing.

// Members visits the members of an object, if there is one.
func (a *Answer) Members(object []byte, visit func(key []byte, value Field)) {
	if object == nil {
		return
	}
	last := len("{") // where the last member ends
	err := jsonparser.ObjectEach(object, func(key, data []byte, kind jsonparser.ValueType, end int) error {
		last = end
		visit(key, Field{data, kind})
		return nil
	})
	if err != nil || string(bytes.TrimSpace(object[last:])) != "}" {
		a.Broken()
	}
}

// Pick selects the members of an object that have these names, for [Picked.Into].
func (a *Answer) Pick(object []byte, names ...string) Picked { return Picked{a, object, names} }

// Picked is some of an object's members, which are yet to be read.
type Picked struct {
	answer *Answer
	object []byte
	names  []string
}

// Into sets a field for each name, in that order. It leaves those that the object lacks.
func (p Picked) Into(fields ...*Field) {
	p.answer.Members(p.object, func(key []byte, value Field) {
		for i, name := range p.names {
			if name == string(key) {
				*fields[i] = value
			}
		}
	})
}

// Member returns one member of an object.
func (a *Answer) Member(object []byte, name string) (field Field) {
	a.Pick(object, name).Into(&field)
	return field
}

// Elements visits the elements of f, if it is an array.
func (a *Answer) Elements(f Field, visit func(Field)) {
	if f.Kind == jsonparser.Array {
		_, err := jsonparser.ArrayEach(f.Data, func(data []byte, kind jsonparser.ValueType, _ int, _ error) {
			visit(Field{data, kind})
		})
		a.Check(err)
	}
}

// Tree parses f, if it is an object.
func (a *Answer) Tree(f Field) *ordered.Value {
	if f.Kind != jsonparser.Object {
		return nil
	}
	v, err := ordered.Parse(f.Data)
	a.Check(err)
	return v
}

// Check fails the answer as broken if there is an error.
func (a *Answer) Check(err error) {
	if err != nil {
		a.Broken()
	}
}

// Broken fails an answer whose response was damaged on its way.
func (a *Answer) Broken() { a.Fail(&Error{Message: "the response holds broken JSON", Temporary: true}) }
