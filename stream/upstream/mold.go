package upstream

import (
	"bytes"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A mold is the last chunk, less the one piece of text that it brought. Nearly
// every chunk of a stream differs from the one before only in that piece and in
// random padding at its end. To compare a chunk with the mold costs a fraction of
// walking its fields again.
type mold struct {
	head   []byte // through the piece's opening quote; empty if there is no mold
	tail   []byte // from its closing quote, to the end or through the padding's opening quote
	padded bool
}

// cast makes m the mold of chunk, of which piece is a subslice.
func (m *mold) cast(chunk, piece []byte) {
	start := 0
	for &chunk[start] != &piece[0] {
		start++
	}
	tail := chunk[start+len(piece):]
	m.padded = false
	for _, key := range []string{`,"obfuscation":"`, `,"p":"`} { // OpenAI's and Mistral's
		if i := bytes.LastIndex(tail, []byte(key)); i >= 0 && isPadding(tail[i+len(key):]) {
			tail, m.padded = tail[:i+len(key)], true
		}
	}
	m.head, m.tail = append(m.head[:0], chunk[:start]...), append(m.tail[:0], tail...)
}

func (m *mold) clear() { m.head = m.head[:0] }

// match returns the piece that chunk has in the place of the mold's.
func (m *mold) match(chunk []byte) (piece []byte, ok bool) {
	if len(m.head) == 0 || !bytes.HasPrefix(chunk, m.head) {
		return nil, false
	}
	end := ordered.StringEnd(chunk, len(m.head))
	rest, ok := bytes.CutPrefix(chunk[end:], m.tail)
	return chunk[len(m.head):end], ok && (m.padded && isPadding(rest) || !m.padded && len(rest) == 0)
}

// isPadding reports whether text is the rest of a string that ends the chunk.
func isPadding(text []byte) bool { return string(text[ordered.StringEnd(text, 0):]) == `"}` }
