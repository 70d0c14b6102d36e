package upstream

import "bytes"

// thinkTags are the tags in which models that have no field for reasoning put
// it, ahead of their answer.
var thinkTags = []string{"<think>", "<thinking>", "<thought>"}

const (
	space = " \t\r\n"

	// maxLeadingSpace bounds the whitespace that waits for a tag, so that a
	// model which writes nothing else is seen to.
	maxLeadingSpace = 256
)

// A thinkFilter finds where the answer starts in a growing text.
type thinkFilter struct {
	found   bool   // the answer starts at start
	start   int    // all before it is reasoning
	closing []byte // the tag that ends the block being read
}

// scan reads on in text. If that is final, what could have become a tag is not one.
func (f *thinkFilter) scan(text []byte, final bool) {
	for !f.found {
		if f.closing != nil {
			i := bytes.Index(text[f.start:], f.closing)
			if i < 0 {
				f.start = max(f.start, len(text)-len(f.closing))
				return
			}
			f.start, f.closing = f.start+i+len(f.closing), nil
		}
		rest := bytes.TrimLeft(text[f.start:], space)
		if f.start > 0 { // the space after a block belongs to it
			f.start = len(text) - len(rest)
		}
		undecided := false
		for _, tag := range thinkTags {
			if bytes.HasPrefix(rest, []byte(tag)) {
				f.start, f.closing = len(text)-len(rest)+len(tag), []byte("</"+tag[1:])
			}
			undecided = undecided || bytes.HasPrefix([]byte(tag), rest)
		}
		if len(text)-len(rest)-f.start > maxLeadingSpace {
			undecided = false
		}
		if f.closing == nil && undecided && !final {
			return
		}
		f.found = f.closing == nil
	}
}
