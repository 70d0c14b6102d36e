package format

import (
	"bytes"
	"sync"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// A SharedTape is the value of one stream, kept once for all its views. The zero value
// is at the start of a journal. It is safe for concurrent use.
//
// Bytes that it has handed out never change, so a view may send them at leisure. While
// the tape only grows, a view that lags has a prefix of it. When an edit takes bytes
// back, the tape moves to a new array.
type SharedTape struct {
	mu     sync.Mutex
	now    tapeSpan
	copied int // bytes, in such moves

	journal.Arrays // of now.text
}

// A tapeSpan is a tape that only grew between two offsets of the journal. An edit that
// ends between them, or at either, leaves a prefix of text.
type tapeSpan struct {
	text     []byte
	from, to int
}

// advance applies what is new in the journal.
func (s *SharedTape) advance(data []byte) tapeSpan {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, lent := &s.now, true
	for t.to < len(data) {
		r, size := journal.Next(data[t.to:])
		if r.Kind == journal.Edit {
			room := cap(t.text)
			if r.Kept < len(t.text) && lent {
				// A model could make it move for every string. To keep the cost linear it
				// then falls behind, and views make copies of their own meanwhile.
				const timesCopied = 64
				if s.copied > timesCopied*len(data) {
					break
				}
				t.text, lent, s.copied, room = bytes.Clone(t.text[:r.Kept]), false, s.copied+r.Kept, -1
				t.from = t.to + size
			} else if r.Kept < len(t.text) {
				t.from = t.to + size
			}
			if t.text = append(journal.Grow(t.text[:r.Kept], len(r.Data)), r.Data...); cap(t.text) != room {
				s.MovedTo(t.text)
			}
		}
		t.to += size
	}
	return *t
}
