package stream

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
)

// This file works out [Event.Settled] for a list of parts. That covers the leading text, and
// then as much of the first call or JSON answer as its own reader has settled. It leaves out
// text that [partsReader.finish] may still remove as reasoning or turn into a call.

// settle moves a.settled on through p, the current part, whose body is on the tape.
func (a *partsReader) settle(p *partReader, body *progress, followed bool) {
	n := body.settled
	switch {
	case a.paused, !a.Settle:
		return
	case p.prose == nil:
		a.settled = max(a.settled, a.body)
	case p.json != nil:
		if p.noCall = p.noCall || n > len("{") && !a.mayNameTool(body.text[:n]); !p.noCall || !p.json.parser.Alone() {
			return
		}
	case followed:
		n = len(body.text)
		if _, a.paused = reasoning.Cut(p.plain()); a.paused {
			return
		}
	default:
		n = p.settledProse(body)
	}
	if n > 0 {
		a.settled = max(a.settled, a.body+len(p.member)+n)
	}
}

// mayNameTool reports whether a tape may be the start of a call that is written as the answer.
func (c *rules) mayNameTool(text []byte) bool {
	if bytes.HasPrefix(text, []byte(`{"type":"function"`)) || bytes.HasPrefix([]byte(`{"type":"function"`), text) {
		return true
	}
	name, named := bytes.CutPrefix(text, []byte(`{"name":"`))
	end := ordered.StringEnd(name, 0)
	if !named || end < len(name) {
		return named && c.declares(string(name[:end]))
	}
	for _, tool := range c.toolNames {
		if len(name) <= len(tool) && tool[:len(name)] == string(name) {
			return true
		}
	}
	return false
}

// settledProse returns how much of a text, shown as an open string, stays even if a
// call follows in it. None does if it starts as reasoning or a call would.
func (p *partReader) settledProse(shown *progress) int {
	for i := max(shown.kept, len(`"`)); i < len(shown.text); {
		r, size := utf8.DecodeRune(shown.text[i:])
		if r == '\\' {
			if r, size = rune(ordered.Unescape(shown.text[i+1])), len(`\n`); r == 0 {
				r, size = '\v', len(`\u000b`) // or another control character
			}
		}
		switch {
		case unicode.IsSpace(r):
		case !p.begun:
			p.begun, p.noCall = true, r != '{' && reasoning.Skip(shown.text[i:i+size]) > 0
			fallthrough
		default:
			shown.settled = i + size
		}
		i += size
	}
	if !p.noCall {
		return 0
	}
	return shown.settled
}
