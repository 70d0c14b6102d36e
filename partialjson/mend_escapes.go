package partialjson

import (
	"bytes"
	"slices"
)

// escape reads what follows a backslash that the scanner could not.
func (m *mender) escape(a *ahead) int {
	s, c := m.odd(), a.at(0)
	r, size := decodeEscape(a.text)
	if size == incomplete {
		a.starve()
		return m.needMore(a)
	}
	command := m.latex && !s.literal && (c == 'b' || c == 'f') && isCommand(a.text[:a.skip(0, isLetter)])
	switch stray := size > 0 && m.doubted == doubtAll && !s.literal && looksStray(a, m.out[m.start+1:]); {
	case a.starved:
		return 0
	case s.family == escaped && c == '"':
		return m.quote(a, '"', 1)
	case s.family == escaped && c != 'u':
		return m.fail("a backslash in an over-escaped string has two readings")
	case command && !stray:
		m.reread(c, fixLaTeX)
		return 0
	case c == '`' && s.delimiter == "`":
		m.write('`')
		return 1
	case c == '\'' && !s.hasApostrophes() && s.delimiter != "'''" && !s.apostrophe:
		if s.apostrophe = true; bytes.IndexByte(m.out[m.start:], '\'') >= 0 { // in 'it\'s', code needs the backslash
			m.fail(twoReadings)
		}
		return 0
	case size > 0 && !s.literal && !stray:
		s.paired = s.paired && r != '"'
		m.write(r)
		return size
	case c == '\'', c == '_' && !s.literal && isWordRune(m.lastRune()):
		s.dropped = s.dropped || c == '_'
		m.fixString(fixEscape)
		m.write(rune(c))
		return 1
	case size == invalid && m.doubted != doubtAll:
		if m.doubted = doubtAll; holdsStray(m.out[:m.start]) {
			m.fail(twoReadings)
		}
		return 0
	case !s.literal:
		m.reread(c, fixEscape)
		return 0
	}
	return m.backslash(a)
}

// reread reads the open string's escapes again, now that a stray backslash
// before c has shown that the model was not escaping its backslashes.
func (m *mender) reread(c byte, fix string) {
	s := m.odd()
	if s.dropped {
		m.fail(twoReadings)
		return
	}
	m.fixString(fix)
	s.literal = true
	from, safe := m.start+1, m.safe
	s.source = append(append(s.source[:0], m.out[from:]...), '\\', c)
	source, shown := s.source, s.source[:len(m.out)-from]
	m.out = m.out[:from]
	for i := 0; i < len(shown) && m.failure == ""; {
		switch _, raw := slices.BinarySearch(s.raw, from+i); {
		case raw:
			m.out, s.path = append(m.out, shown[i:i+2]...), false
			i += 2
		case shown[i] == '\\':
			a := ahead{final: true}
			a.moveTo(source[i+1:])
			i += 1 + m.backslash(&a)
		case shown[i] == '"': // its backslash has been taken as written
			m.fail(twoReadings)
		default:
			m.out = append(m.out, shown[i])
			i++
		}
	}
	switch {
	case m.failure != "":
		m.out, m.safe = append(m.out[:from], shown...), safe
		return
	case !bytes.Equal(m.out[from:], shown):
		m.kept = min(m.kept, from)
	}
	m.wrote()
	m.state = inOddEscape
}

const twoReadings = "a backslash has two readings: write a literal one as \\\\"

// backslash reads one backslash in a string whose backslashes are in doubt.
func (m *mender) backslash(a *ahead) int {
	s, text := m.odd(), m.out[m.start+1:]
	path := s.path || startsPath(text)
	r, size := decodeEscape(a.text)
	reading := readBackslash(a, text, size > 0, path)
	switch {
	case a.starved:
	case reading == doubtful:
		return m.fail(twoReadings)
	case reading == asEscape:
		s.path = path && r == '\\'
		m.write(r)
		return size
	default:
		s.path = path || len(text) == 0 && r == '\\'
		m.write('\\')
	}
	return 0
}
