package reasoning

import "bytes"

// maxLeadingSpace bounds the whitespace that waits for a tag, so that a model
// which writes nothing else is seen to.
const maxLeadingSpace = 256

// A Splitter separates the native blocks at the start of a streamed text from
// the answer after them. The zero value is ready to use.
type Splitter struct {
	held      []byte // may be the start of a tag
	block     Tag    // which opened the block that the text is in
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
	for {
		if s.block.Size > 0 {
			end, size := s.block.findEnd(text, final)
			if thought, text = append(thought, text[:end]...), text[end+size:]; size == 0 {
				s.held = text
				return thought, nil
			}
			s.block, s.hadBlock = Tag{}, true
		}
		space := len(text) - len(bytes.TrimLeft(text, " \t\r\n"))
		if s.hadBlock { // the space after a block belongs to it
			text, space = text[space:], 0
		}
		switch tag, undecided := Read(text[space:]); {
		case space > maxLeadingSpace:
		case tag.Native && !tag.Closes:
			s.block, text = tag, text[space+tag.Size:]
			continue
		case undecided && !final:
			s.held = text
			return thought, nil
		}
		s.held, s.answering = nil, true
		return thought, text
	}
}
