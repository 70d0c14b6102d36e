package schema

import "github.com/streamproxy/streamproxy/internal/tape"

// maxPeek is how many bytes a peek looks ahead. It starts afresh at each update, and this
// keeps the work linear.
const maxPeek = 512

// A peek looks a little way ahead of a cursor, inside one object or array.
type peek struct {
	tape.Walker
	cursor *cursor
	text   []byte // from the start of the object or array
	base   int    // where that is in the cursor's text
	limit  int
	waits  bool // it has come to the end of what has arrived
}

// peek returns a peek into the object or array at start, from a child or the closer on.
func (c *cursor) peek(start, from int) *peek {
	p := &peek{cursor: c, text: c.text[start:], base: start, limit: from - start + maxPeek}
	p.Next(p.text)
	p.Pos = from - start
	return p
}

// next returns the next token other than text, or None if that is too far or has not arrived.
func (p *peek) next() tape.Token {
	for {
		switch token := p.Next(p.text); {
		case p.Pos > p.limit:
			return tape.None
		case token == tape.None:
			p.waits = true
			return token
		case token != tape.Text:
			p.cursor.lookahead.furthest = max(p.cursor.lookahead.furthest, p.base+p.Pos)
			return token
		}
	}
}

// key returns the escaped name of the member that has just begun.
func (p *peek) key() []byte { return p.Key(p.text) }

// value returns all of the child that has just begun, or nil if next cannot reach its end.
func (p *peek) value() []byte {
	from := p.From
	for p.Depth() > 1 {
		if p.next() == tape.None {
			return nil
		}
	}
	return p.text[from:p.Pos]
}

// firstKey returns the first key of the object at start. It is nil if there is none, or
// if it has yet to arrive.
func (c *cursor) firstKey(start int) (key []byte, waits bool) {
	p := c.peek(start, start+1)
	if token := p.next(); token == tape.None || token == tape.End {
		return nil, p.waits
	}
	return p.key(), false
}

// skipTo moves the cursor on until it has passed an offset that a peek has reached.
func (c *cursor) skipTo(pos int) {
	for c.Pos < pos {
		c.token = c.Next(c.text)
	}
}
