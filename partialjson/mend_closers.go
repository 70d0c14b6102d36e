package partialjson

import (
	"bytes"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// oddCloser deals with a closer that the scanner did not expect.
func (m *mender) oddCloser(a *ahead, next lexeme) int {
	if len(m.nest.frames) == 0 {
		return m.unexpected()
	}
	switch empty := classes[m.last()] == classOpener; {
	case m.state == afterValue:
	case m.state != wantColon && m.last() == ',':
		m.fix(fixTrailingComma)
		m.out, m.state, m.start = m.out[:m.safe], afterValue, 0
		return 0
	case !empty || next.char != m.nest.closers[m.nest.top] && m.nest.innermost().oddity != tuple:
		return m.unexpected()
	}

	size := next.size
	switch oddity := m.nest.innermost().oddity; {
	case oddity == tuple != next.is(')'):
		return m.unexpected()
	case oddity == tuple:
		if m.state == afterValue && m.start == m.nest.innermost().start+1 {
			return m.fail("one value in parentheses may or may not be a list")
		}
	case next.char != m.nest.closers[m.nest.top]:
		return m.wrongCloser(a)
	case oddity == doubled && len(m.nest.frames) > 1: // the root's second brace is an extra closer
		if size = a.skipSpace(size) + 1; a.at(size-1) != '}' && !a.starved {
			return m.unexpected()
		}
	case next.size > 1:
		m.fix(fixPunctuation)
	}
	if !a.starved {
		m.closeTo(len(m.nest.frames) - 1)
	}
	return size
}

// wrongCloser reads a run of closers of which the first has the wrong shape.
// Either each closes one level whatever its shape, or some were left out, or it
// is one too many. The text after the run decides.
func (m *mender) wrongCloser(a *ahead) int {
	open := m.nest.closers[m.nest.top:]
	swapped, skipped, surplus := len(open), len(open), len(open) // the depth that each reading leaves
	end, i := 0, 0
	for next := a.lex(0); next.closes(); next = a.lex(i) {
		swapped--
		if i > 0 && surplus > 0 && open[len(open)-surplus] == next.char {
			surplus--
		} else if i > 0 {
			surplus = -1
		}
		if skipped >= 0 {
			if match := bytes.IndexByte(open[len(open)-skipped:], next.char); match >= 0 {
				skipped -= match + 1
			} else {
				skipped = -1
			}
		}
		end = i + next.size
		i = a.skipSpace(end)
	}
	comma := a.lex(i)
	member := comma.is(',') && a.afterKey(a.skipSpace(i+comma.size)) > 0
	fits := func(depth int) bool {
		if depth <= 0 {
			return depth == 0 && !comma.is(',')
		}
		return comma.is(',') && member == (open[len(open)-depth] == '}')
	}
	switch {
	case a.starved:
		return 0
	case !fits(swapped) && fits(skipped):
		m.supplyClosers(skipped)
	case !fits(swapped) && fits(surplus):
		m.fix(fixExtraCloser)
		m.closeTo(surplus)
	case swapped < 0:
		return m.unexpected()
	default:
		m.fix(fixWrongCloser)
		m.closeTo(swapped)
	}
	m.guessed = true
	return end
}

// closeTo closes containers until depth of them are open.
func (m *mender) closeTo(depth int) {
	for len(m.nest.frames) > depth && m.failure == "" {
		m.nest.innermost().oddity = 0
		m.feedByte(m.nest.closers[m.nest.top])
	}
}

// couldCloseEarlier reports whether a closer too many may as well be the one of an
// earlier child of the root, in which case other members belong to that child.
func (m *mender) couldCloseEarlier() bool {
	var w tape.Walker
	for token := w.Next(m.out); token != tape.None; token = w.Next(m.out) {
		if token == tape.End && w.Depth() == 1 && m.out[w.Start] == m.out[0] && m.out[w.Pos] == ',' {
			return true
		}
	}
	return false
}

// reopen takes back the root's closer, because more members have followed it.
func (m *mender) reopen() {
	m.fix(fixExtraCloser)
	m.retract()
	m.nest.open(m.out[0], 0)
	m.state, m.guessed = afterValue, true
	m.nest.repeats = true // the keys so far are forgotten
}
