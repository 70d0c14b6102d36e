package ordered

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// A Reader steps through text that is known to be valid JSON, for building a tree.
type Reader struct {
	text   []byte
	shared string // if set, a copy of text, which is valid UTF-8
	pos    int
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
	start, end := r.pos, r.pos+1
	var bits byte // of all its bytes: the highest tells whether it is ASCII
	for text := r.text; text[end] != '"' && text[end] != '\\'; end++ {
		bits |= text[end]
	}
	if r.text[end] == '"' && (bits < utf8.RuneSelf || r.shared != "" || utf8.Valid(r.text[start:end])) {
		r.pos = end + 1
		return r.slice(start+1, end)
	}
	r.pos = StringEnd(r.text, end) + 1
	if inside := r.text[start+1 : r.pos-1]; !bytes.Contains(inside, []byte(`\u`)) && (r.shared != "" || utf8.Valid(inside)) {
		return string(AppendUnescaped(make([]byte, 0, len(inside)), inside))
	}
	var s string
	_ = json.Unmarshal(r.text[start:r.pos], &s) // the text is valid
	return s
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
