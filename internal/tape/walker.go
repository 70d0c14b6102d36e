// Package tape reads the one form in which a growing value travels through the
// product.
//
// A tape is a prefix of a compact JSON text with canonical strings (see
// ordered.AppendEscaped), cut only where adding closers makes it valid: a key
// comes with the start of its value, and numbers, literals, escapes and
// characters come whole. partialjson makes tapes; everything else trusts them.
//
// A tape grows at its end. Each update says how many of its bytes were kept:
// all of them, as a rule; fewer when the open string was read again, or when
// another value took the place of the last.
package tape

import (
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Token is one step of a [Walker].
type Token uint8

// The tokens. Each of the first four starts a value.
const (
	Object Token = iota // an opening brace
	Array               // an opening bracket
	String              // an opening quote
	Scalar              // a whole number, boolean or null
	Text                // more of the open string, still escaped
	End                 // the closer of the innermost open object, array or string
	None                // nothing more has arrived, or the root has ended
)

// A Walker steps through a tape as it grows. It holds offsets, not bytes, so its
// methods take the tape. The zero value is at the start.
type Walker struct {
	From, Pos int // the last token is tape[From:Pos]
	Start     int // where the value began that the last token starts or ends

	open    []frame
	closers []byte // ends with the closer of each open value, innermost first
	key     span
	quoted  bool // the innermost open value is a string
}

type span struct{ from, to int }

type frame struct {
	start int
	count int  // children begun
	key   span // the latest child's name
}

// Next returns the next token.
func (w *Walker) Next(tape []byte) Token {
	i := w.Pos
	if i >= len(tape) || i > 0 && len(w.open) == 0 {
		return None
	}
	c := tape[i]
	if w.quoted && c != '"' {
		w.From, w.Pos = i, ordered.StringEnd(tape, i)
		return Text
	}
	if w.quoted || c == '}' || c == ']' {
		last := len(w.open) - 1
		w.From, w.Pos, w.Start, w.quoted = i, i+1, w.open[last].start, false
		w.open = w.open[:last]
		return End
	}
	if c == ',' {
		i++
	}
	w.key = span{}
	if len(w.open) > 0 {
		parent := &w.open[len(w.open)-1]
		parent.count++
		if tape[parent.start] == '{' {
			w.key = span{i + 1, ordered.StringEnd(tape, i+1)}
			parent.key, i = w.key, w.key.to+len(`":`)
		}
	}
	w.From, w.Pos, w.Start = i, i+1, i
	token, closer := Object, byte('}')
	switch tape[i] {
	case '{':
	case '[':
		token, closer = Array, ']'
	case '"':
		token, closer, w.quoted = String, '"', true
	default:
		w.Pos = ordered.LiteralEnd(tape, i)
		return Scalar
	}
	if len(w.open) == len(w.closers) {
		w.deepen()
	}
	w.open = append(w.open, frame{start: i})
	w.closers[len(w.closers)-len(w.open)] = closer
	return token
}

// deepen makes room for more open values.
func (w *Walker) deepen() {
	more := max(len(w.open), 8)
	w.open, w.closers = slices.Grow(w.open, more), append(make([]byte, more, more+len(w.closers)), w.closers...)
}

// Key returns the name, still escaped, of the member that was started last. It
// is empty for an element or the root.
func (w *Walker) Key(tape []byte) []byte { return tape[w.key.from:w.key.to] }

// Depth returns the number of open objects, arrays and strings.
func (w *Walker) Depth() int { return len(w.open) }

// Skip steps to the end of the tape.
func (w *Walker) Skip(tape []byte) {
	for w.Pos < len(tape) {
		if w.quoted && tape[w.Pos] != '"' { // as for half of a model's tokens, so spare them a call
			w.From, w.Pos = w.Pos, ordered.StringEnd(tape, w.Pos)
		} else if w.Next(tape) == None {
			return
		}
	}
}

// Reset goes back to the start.
func (w *Walker) Reset() { *w = Walker{open: w.open[:0], closers: w.closers} }

// A Rewind says how far [Walker.Keep] had to go back.
type Rewind uint8

// The distances.
const (
	Stayed   Rewind = iota // the tape only grew
	ToString               // to just after the opening quote of the open string
	ToStart                // to the start of the tape
)

// Keep tells the walker that only the first kept bytes of the tape are as they were.
func (w *Walker) Keep(kept int) Rewind {
	if kept >= w.Pos {
		return Stayed
	}
	if w.quoted {
		if inside := w.open[len(w.open)-1].start + 1; kept >= inside {
			w.Pos = inside
			return ToString
		}
	}
	w.Reset()
	return ToStart
}

// Closers returns what makes the walked part of the tape valid JSON. It is valid until the next step.
func (w *Walker) Closers() []byte { return w.closers[len(w.closers)-len(w.open):] }

// AppendPointer appends, escaped as inside a JSON string, the JSON Pointer of
// the latest value that has depth containers around it.
func (w *Walker) AppendPointer(dst, tape []byte, depth int) []byte {
	for _, f := range w.open[:depth] {
		dst = append(dst, '/')
		if tape[f.start] == '[' {
			dst = strconv.AppendInt(dst, int64(f.count-1), 10)
			continue
		}
		for _, c := range tape[f.key.from:f.key.to] {
			switch c {
			case '~':
				dst = append(dst, "~0"...)
			case '/':
				dst = append(dst, "~1"...)
			default:
				dst = append(dst, c)
			}
		}
	}
	return dst
}

// Pointer is [Walker.AppendPointer] as plain text.
func (w *Walker) Pointer(tape []byte, depth int) string {
	return string(ordered.AppendUnescaped(nil, w.AppendPointer(nil, tape, depth)))
}

// Open returns the JSON Pointer of the innermost open value, if there is one.
func (w *Walker) Open(tape []byte) (pointer string, ok bool) {
	if len(w.open) == 0 {
		return "", false
	}
	return w.Pointer(tape, len(w.open)-1), true
}

// Count returns how many children the innermost open value has begun.
func (w *Walker) Count() int { return w.open[len(w.open)-1].count }
