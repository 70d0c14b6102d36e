package upstream

import (
	"bytes"
	"strconv"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A field is a value inside an event, read in place. The zero field is a missing
// one. Events are read one level at a time, because a jsonparser path that meets
// a null can end in a sibling.
type field struct {
	data []byte // a string is still escaped, but has no quotes
	kind jsonparser.ValueType
}

// fieldOf returns a string or an object from a tree as a field.
func fieldOf(v *ordered.Value) field {
	switch {
	case is(v, ordered.String):
		return field{ordered.AppendEscaped(nil, v.Text), jsonparser.String}
	case is(v, ordered.Object):
		return field{v.JSON(), jsonparser.Object}
	}
	return field{}
}

func (f field) as(kind jsonparser.ValueType) []byte {
	if f.kind != kind {
		return nil
	}
	return f.data
}

func (f field) text() []byte   { return f.as(jsonparser.String) }
func (f field) object() []byte { return f.as(jsonparser.Object) }
func (f field) empty() bool    { return len(f.data) == 0 || f.kind == jsonparser.Null }

// integer returns f as an index, or -1.
func (f field) integer() int {
	if digits := f.as(jsonparser.Number); digits != nil {
		if n, err := strconv.Atoi(string(digits)); err == nil {
			return n
		}
	}
	return -1
}

func (f field) get(key string) field {
	data, kind, _, err := jsonparser.Get(f.object(), key)
	if err != nil {
		return field{}
	}
	return field{data, kind}
}

// The methods below fail the answer on what is not JSON: to skip an event could
// lose a piece of the text without anyone noticing.

// members visits the members of an object, if there is one.
func (a *answer) members(object []byte, visit func(key []byte, value field)) {
	if object == nil {
		return
	}
	a.check(jsonparser.ObjectEach(object, func(key, data []byte, kind jsonparser.ValueType, _ int) error {
		visit(key, field{data, kind})
		return nil
	}))
}

// elements visits the elements of f, if it is an array.
func (a *answer) elements(f field, visit func(field)) {
	if f.kind != jsonparser.Array {
		return
	}
	_, err := jsonparser.ArrayEach(f.data, func(data []byte, kind jsonparser.ValueType, _ int, _ error) {
		visit(field{data, kind})
	})
	a.check(err)
}

// tree parses f, if it is an object.
func (a *answer) tree(f field) *ordered.Value {
	if f.kind != jsonparser.Object {
		return nil
	}
	v, err := ordered.Parse(f.data)
	a.check(err)
	return v
}

func (a *answer) check(err error) {
	if err != nil {
		a.fail(errMalformed())
	}
}

// unescaped decodes a name or an ID.
func unescaped(escaped []byte) string {
	s, _ := jsonparser.ParseString(escaped)
	return s
}

// A run is a string that arrives in escaped pieces.
type run struct {
	text []byte
	high []byte // the escape of a high surrogate, which waits for the low one
}

func (r *run) add(escaped []byte) error {
	if r.high == nil && bytes.IndexByte(escaped, '\\') < 0 {
		r.text = append(r.text, escaped...)
		return nil
	}
	if r.high != nil {
		escaped, r.high = append(r.high, escaped...), nil
	}
	if endsInHighSurrogate(escaped) {
		cut := len(escaped) - len(`\ud800`)
		escaped, r.high = escaped[:cut], bytes.Clone(escaped[cut:])
	}
	start := len(r.text)
	r.text = append(r.text, escaped...) // makes room: unescaping never lengthens
	plain, err := jsonparser.Unescape(escaped, r.text[start:])
	r.text = r.text[:start+len(plain)]
	return err
}

func endsInHighSurrogate(s []byte) bool {
	u := len(s) - len("ud800")
	if u < 1 || s[u] != 'u' {
		return false
	}
	code, _ := strconv.ParseUint(string(s[u+1:]), 16, 16)
	backslashes := u - len(bytes.TrimRight(s[:u], `\`))
	return code >= 0xD800 && code < 0xDC00 && backslashes%2 == 1
}

// close gives up on a surrogate that is still waiting.
func (r *run) close() {
	if r.high != nil {
		r.text, r.high = append(r.text, "\uFFFD"...), nil
	}
}

func (r *run) String() string {
	r.close()
	return string(r.text)
}
