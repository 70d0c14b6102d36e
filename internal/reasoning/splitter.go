package reasoning

import (
	"bytes"
	"strings"
)

// maxLeadingSpace bounds the whitespace that waits for a tag, so that a model
// which writes nothing else is seen to.
const maxLeadingSpace = 256

// A Splitter separates the native blocks at the start of a streamed text from
// the answer after them. The zero value is ready to use.
type Splitter struct {
	held      []byte // may be the start of a tag
	closing   string // the tag that ends the open block
	hadBlock  bool
	answering bool
}

// Split takes the next piece of text, and returns what is now known to be reasoning
// and to be answer. After the last piece, which is final, nothing is held back.
func (s *Splitter) Split(piece []byte, final bool) (thought, answer []byte) {
	if s.answering {
		return nil, piece
	}
	text := append(s.held, piece...)
	plain := lower(text)
	skip := func(n int) { text, plain = text[n:], plain[n:] }
	for {
		if s.closing != "" {
			end := bytes.Index(plain, []byte(s.closing))
			if end < 0 {
				end = max(len(text)-len(s.closing), 0)
				for end < len(text) && (final || !strings.HasPrefix(s.closing, string(plain[end:]))) {
					end++
				}
				s.held = text[end:]
				return append(thought, text[:end]...), nil
			}
			thought = append(thought, text[:end]...)
			skip(end + len(s.closing))
			s.closing, s.hadBlock = "", true
		}
		space := len(text) - len(bytes.TrimLeft(text, " \t\r\n"))
		if s.hadBlock { // the space after a block belongs to it
			skip(space)
			space = 0
		}
		switch tag, undecided := opening(plain[space:]); {
		case space > maxLeadingSpace:
		case tag != nil:
			skip(space + len(tag.Open))
			s.closing = tag.Close
			continue
		case undecided && !final:
			s.held = text
			return thought, nil
		}
		s.held, s.answering = nil, true
		return thought, text
	}
}

// opening returns the native tag with which text starts, or whether it yet may.
func opening(text []byte) (tag *Tag, undecided bool) {
	for i, t := range Tags {
		if t.Native && bytes.HasPrefix(text, []byte(t.Open)) {
			return &Tags[i], false
		}
		undecided = undecided || t.Native && bytes.HasPrefix([]byte(t.Open), text)
	}
	return nil, undecided
}
