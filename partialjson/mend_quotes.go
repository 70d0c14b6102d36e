package partialjson

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Strings as programming languages write them, and quotes too many or too few.

// openBlock makes the string that has just begun one that only delimiter ends.
func (m *mender) openBlock(delimiter string) {
	s := m.odd()
	s.family, s.delimiter = block, delimiter
	m.fixString(fixQuotes)
	m.wrote()
}

// blockText reads a character of a string in triple quotes or backticks.
func (m *mender) blockText(a *ahead, r rune, size int) int {
	s := m.odd()
	ends := a.has(0, s.delimiter) && (s.delimiter == "`" || a.at(len(s.delimiter)) != s.delimiter[0])
	variable := s.delimiter == "`" && a.has(0, "${")
	switch {
	case a.starved:
		return 0
	case variable:
		return m.fail(holdsVariable)
	case !ends:
		m.write(r)
		return size
	case s.escapes && slices.Contains(s.reported, fixControl): // code with real line breaks may mean its \n as written
		return m.fail(twoReadings)
	}
	m.endString()
	m.newline, m.gap = false, m.gap[:0]
	return len(s.delimiter)
}

const holdsVariable = "a string is built from a variable"

// plus reads a + after a string. It joins two strings, unless it may be a quoted sign in one.
func (m *mender) plus(a *ahead) int {
	i := a.skipSpace(1)
	switch next := a.lex(i); {
	case a.starved:
		return 0
	case next.kind != quote || next.char != m.odd().family || i == 1 && len(m.gap) == 0:
		return m.fail(holdsVariable)
	default:
		m.fixString(fixConcatenation)
		m.wrote()
		return i + next.size
	}
}

// recentText returns the end of the open string, as much as a decision may look at.
func (m *mender) recentText() []byte { return m.out[max(m.start+1, len(m.out)-maxAhead):] }

// inQuotation reports whether a curly quote in the open string still lacks its partner.
func (m *mender) inQuotation() bool {
	text := m.recentText()
	i := bytes.LastIndexAny(text, `„“”"`)
	return i >= 0 && (bytes.HasPrefix(text[i:], []byte("„")) || bytes.HasPrefix(text[i:], []byte("“")) && !bytes.Contains(text, []byte("„")))
}

// endsInMeasure reports whether the open string ends in a number, as in 2x4, and not in a name, as in v1.
func (m *mender) endsInMeasure() bool {
	text := m.recentText()
	head := bytes.TrimRight(text, "0123456789.")
	n := len(head)
	return n == 0 || !isLetter(head[n-1]) || n > 1 && (head[n-2] == '\\' || head[n-1] == 'x')
}

// doubledQuote reports whether the quote that is next only repeats the one that ended the string.
func (m *mender) doubledQuote(a *ahead) bool {
	if a.at(0) != '"' || len(m.gap) > 0 {
		return false
	}
	after := a.lex(a.skipSpace(1))
	return (after.is(',') || after.closes()) && bytes.IndexByte(m.out[m.start+1:], '"') < 0
}

// runsIntoKey reports whether the last quote began a key that the object lacks, after a
// comma. The string then has lost its closing quote.
func (m *mender) runsIntoKey(a *ahead) bool {
	if m.guide == nil || len(m.gap) > 0 || !endsInComma(m.recentText()) {
		return false
	}
	end := a.wordEnd(0)
	return a.at(end) == '"' && a.afterColon(end+1) > 0 && m.lacks(len(m.nest.frames)-1, len(m.nest.keys), a.text[:end])
}

// mayBorderElement reports whether the second of a pair of inner quotes may as well open
// the next element of a list, or close one that the first opened.
func (m *mender) mayBorderElement(a *ahead, size int) bool {
	text, next := m.recentText(), a.lex(size)
	before := text[:max(bytes.LastIndex(text, []byte(`\"`)), 0)]
	return next.kind == word && endsInComma(text) || next.is(',') && endsInComma(before) && bytes.IndexByte(before, '"') < 0
}

func endsInComma(text []byte) bool { return bytes.HasSuffix(bytes.TrimRight(text, " "), []byte(",")) }

// endAtComma ends the open string before the comma with which it seemed to go on.
func (m *mender) endAtComma() {
	m.out = bytes.TrimRight(m.out, " ")
	m.retract()
	m.fix(fixMissingQuote)
	m.endString()
	m.feed(",")
}

// colonInKey reads on after a key such as "name: ", whose second quote begins its value.
func (m *mender) colonInKey() int {
	keys := len(m.nest.keys) - 1
	name, found := strings.CutSuffix(strings.TrimRight(string(m.key(keys)), " "), ":")
	if !found || !m.lacks(len(m.nest.frames)-1, keys, []byte(name)) {
		return m.unexpected()
	}
	m.out, m.state, m.nest.keys = m.out[:m.nest.keys[keys].from], wantKey, m.nest.keys[:keys]
	m.fix(fixMissingQuote)
	m.feed(`"` + name + `":"`)
	return 0
}

func isASCIIDigit(r rune) bool { return r < utf8.RuneSelf && isDigit(byte(r)) }
