package ordered

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Parse reads one JSON value. Of a repeated key the last value wins, in the
// place of the first. Errors are those of encoding/json.
func Parse(text []byte) (*Value, error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(json.RawMessage))
	}
	return Trusted(text), nil
}

// Trusted is [Parse] for text that is known to be valid JSON.
func Trusted(text []byte) *Value {
	r := reader{text: text}
	return r.value()
}

type reader struct {
	text []byte
	pos  int
}

// next skips to the next value or closer and returns its first byte.
func (r *reader) next() byte {
	for r.text[r.pos] <= ' ' || r.text[r.pos] == ',' || r.text[r.pos] == ':' {
		r.pos++
	}
	return r.text[r.pos]
}

func (r *reader) value() *Value {
	switch r.next() {
	case '"':
		return Str(r.string())
	case '{':
		v := &Value{Kind: Object}
		for r.pos++; r.next() != '}'; {
			v.Set(r.string(), r.value())
		}
		r.pos++
		return v
	case '[':
		v := &Value{Kind: Array}
		for r.pos++; r.next() != ']'; {
			v.Items = append(v.Items, r.value())
		}
		r.pos++
		return v
	case 'n':
		return r.literal(Null)
	case 't', 'f':
		return r.literal(Bool)
	}
	return r.literal(Number)
}

func (r *reader) literal(kind Kind) *Value {
	start := r.pos
	r.pos = LiteralEnd(r.text, start)
	return &Value{Kind: kind, Text: string(r.text[start:r.pos])}
}

func (r *reader) string() string {
	start := r.pos
	r.pos = StringEnd(r.text, start+1) + 1
	quoted := r.text[start:r.pos]
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // the text is valid
	return s
}

// LiteralEnd returns the end of the number, boolean or null at text[i].
func LiteralEnd(text []byte, i int) int {
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != ']' && text[i] != '}' {
		i++
	}
	return i
}
