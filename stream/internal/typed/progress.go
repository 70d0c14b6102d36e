package typed

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// A Piece is text that a string has gained.
type Piece struct {
	Path  string // the string's JSON Pointer
	Text  string
	Start bool // Text begins the string, and replaces any that it had
}

// Progress follows a tape (see package tape). It walks only when it is asked, so
// it costs a caller who never asks no more than a copy. The zero value is empty.
type Progress struct {
	text []byte

	pieces []Piece
	asked  bool        // pieces are those of the last update
	from   int         // where in text the last update began
	before []byte      // the value before that update, if it was replaced and not just extended
	reader tape.Walker // for pieces

	root    *node
	open    []*node
	indexer tape.Walker // for nodes
}

// A node is a value on the tape.
type node struct {
	closed   bool
	list     bool
	children map[string]*node // by token
}

// Tape returns the tape so far.
func (p *Progress) Tape() []byte { return p.text }

// Update takes the Value, Kept and Stable of a stream's next event. An event without a value
// changes nothing, and so has no pieces. One without Stable has the whole value, however that
// differs from the last tape. After a reset, start again with the zero Progress.
func (p *Progress) Update(value []byte, kept, stable int) {
	if len(value) == 0 {
		p.pieces, p.asked = nil, true
		return
	}
	text := value[:cmp.Or(stable, len(value))]
	kept = min(kept, len(p.text))
	p.pieces, p.asked, p.from, p.before = nil, false, kept, nil
	if kept < len(p.text) {
		p.reader.Skip(p.text)
		closers := bytes.Clone(p.reader.Closers())
		if p.reader.Keep(kept) == tape.ToStart {
			p.before, p.text = append(p.text, closers...), nil
			kept = 0
		}
		p.from = p.reader.Pos
		if p.indexer.Keep(kept) == tape.ToStart {
			p.root, p.open = nil, nil
		}
	}
	p.text = append(p.text[:kept], text[kept:]...)
}

// Pieces returns what the strings gained in the last update, in order.
func (p *Progress) Pieces() []Piece {
	if p.asked {
		return p.pieces
	}
	p.asked = true
	w := &p.reader
	w.Skip(p.text[:p.from])
	var before *ordered.Value
	if p.before != nil {
		before = ordered.Trusted(p.before)
	}
	for token := w.Next(p.text); token != tape.None; token = w.Next(p.text) {
		if token != tape.Text {
			continue
		}
		path, _ := w.Open(p.text)
		piece := Piece{path, string(ordered.AppendUnescaped(nil, p.text[w.From:w.Pos])), w.From == w.Start+len(`"`)}
		if shown := before.Str(ordered.Split(path)...); shown != "" && strings.HasPrefix(piece.Text, shown) {
			piece.Text, piece.Start = piece.Text[len(shown):], false
		}
		if piece.Text != "" {
			p.pieces = append(p.pieces, piece)
		}
	}
	return p.pieces
}

// Closed reports whether there is a value at pointer, and it has ended.
func (p *Progress) Closed(pointer string) bool {
	if pointer != "" && pointer[0] != '/' {
		return false
	}
	p.index()
	n := p.root
	for _, token := range ordered.Split(pointer) {
		if n != nil {
			n = n.children[token]
		}
	}
	return n != nil && n.closed
}

func (p *Progress) index() {
	w := &p.indexer
	for token := w.Next(p.text); token != tape.None; token = w.Next(p.text) {
		switch last := len(p.open) - 1; token {
		case tape.Text:
		case tape.End:
			p.open[last].closed, p.open = true, p.open[:last]
		default:
			n := &node{closed: token == tape.Scalar}
			if token == tape.Object || token == tape.Array {
				n.children = map[string]*node{}
			}
			if n.list = token == tape.Array; last < 0 {
				p.root = n
			} else if parent := p.open[last]; parent.list {
				parent.children[strconv.Itoa(len(parent.children))] = n
			} else {
				parent.children[string(ordered.AppendUnescaped(nil, w.Key(p.text)))] = n
			}
			if !n.closed {
				p.open = append(p.open, n)
			}
		}
	}
}
