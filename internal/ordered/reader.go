package ordered

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// A Reader steps through text that is known to be valid JSON, for building a tree.
type Reader struct {
	text    []byte
	shared  string // if set, a copy of text, which is valid UTF-8
	pos     int
	scratch []byte
}

// NewReader returns a reader whose strings share one copy of text. That saves
// allocations, but any one of them keeps the whole copy in memory.
func NewReader(text []byte) Reader {
	if !utf8.Valid(text) {
		return Reader{text: text}
	}
	return Reader{text: text, shared: string(text)}
}

// Next reads a scalar, with its text as in [Value], or enters an object or array.
func (r *Reader) Next() (kind Kind, text string) {
	switch kind = KindAt(r.peek()); kind {
	case String:
		return kind, r.Quoted()
	case Object, Array:
		r.pos++
		return kind, ""
	}
	start := r.pos
	r.pos = LiteralEnd(r.text, start)
	return kind, r.slice(start, r.pos)
}

// More reports whether the object or array has another member or element, and
// leaves it if not.
func (r *Reader) More() bool {
	if c := r.peek(); c != '}' && c != ']' {
		return true
	}
	r.pos++
	return false
}

// Scalars returns how many numbers and literals of a list are next, before its end or any other value.
func (r *Reader) Scalars() int {
	rest := r.text[r.pos:]
	return 1 + bytes.Count(rest[:bytes.IndexAny(rest, `"{[]`)], []byte(","))
}

// peek skips to the next value or closer and returns its first byte.
func (r *Reader) peek() byte {
	for r.text[r.pos] <= ' ' || r.text[r.pos] == ',' || r.text[r.pos] == ':' {
		r.pos++
	}
	return r.text[r.pos]
}

func (r *Reader) slice(from, to int) string {
	if r.shared != "" {
		return r.shared[from:to]
	}
	return string(r.text[from:to])
}

// Quoted reads the string at which the reader stands, such as the name of the
// member that More has found.
func (r *Reader) Quoted() string {
	text, start := r.text, r.pos+1
	escapes, codes, ascii := false, false, true
	end := plainEnd(text, start)
	for ; text[end] != '"'; end = plainEnd(text, end) {
		if text[end] == '\\' {
			escapes, codes, end = true, codes || text[end+1] == 'u', end+2
		}
		for ; text[end] >= utf8.RuneSelf; end++ {
			ascii = false
		}
	}
	switch r.pos = end + 1; {
	case codes || !ascii && r.shared == "" && !utf8.Valid(text[start:end]):
		var s string
		_ = json.Unmarshal(text[start-1:r.pos], &s) // the text is valid
		return s
	case escapes:
		r.scratch = AppendUnescaped(slices.Grow(r.scratch[:0], end-start), text[start:end])
		return string(r.scratch)
	}
	return r.slice(start, end)
}

// KindAt returns the kind of the value that begins with c.
func KindAt(c byte) Kind {
	switch c {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// LiteralEnd returns the end of the number, boolean or null at text[i].
func LiteralEnd(text []byte, i int) int {
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != ']' && text[i] != '}' {
		i++
	}
	return i
}
