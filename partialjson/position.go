package partialjson

import "unicode/utf8"

// A position is a place in the text.
type position struct {
	offset, line, lineStart int // line counts from 0
	trailing                int // bytes of the line so far that are not the first of a character
}

// advance moves past text.
func (p *position) advance(text []byte) {
	for i, c := range text {
		if c == '\n' {
			p.newLine(i)
		} else if !utf8.RuneStart(c) {
			p.trailing++
		}
	}
	p.offset += len(text)
}

// newLine notes a line feed that is i bytes ahead.
func (p *position) newLine(i int) { p.line, p.lineStart, p.trailing = p.line+1, p.offset+i+1, 0 }

func (p position) syntaxError(pointer, reason string) error {
	column := p.offset - p.lineStart + 1
	return &SyntaxError{p.offset, p.line + 1, column, column - p.trailing, pointer, reason}
}
