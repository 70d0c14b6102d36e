package partialjson

import (
	"bytes"
	"slices"
	"strings"
)

// escape reads what follows a backslash that the scanner could not.
func (m *mender) escape(a *ahead) int {
	s, c := m.odd(), a.at(0)
	r, size := decodeEscape(a.text)
	if size == incomplete {
		a.starve()
		return m.needMore(a)
	}
	switch {
	case s.family == escaped && c == '"':
		return m.quote(a, '"', 1)
	case s.family == escaped && c != 'u':
		return m.fail("a backslash in an over-escaped string has two readings")
	case size > 0 && !s.literal:
		m.write(r)
		return size
	case c == '\'', c == '_' && !s.literal && isWordRune(m.lastRune()):
		s.dropped = s.dropped || c == '_'
		m.fixString(fixEscape)
		m.write(rune(c))
		return 1
	case !s.literal:
		m.reread(c)
		return 0
	}
	return m.backslash(a)
}

// reread reads the open string's escapes again, now that a stray backslash
// before c has shown that the model was not escaping its backslashes.
func (m *mender) reread(c byte) {
	s := m.odd()
	if s.dropped {
		m.fail(twoReadings)
		return
	}
	m.fixString(fixEscape)
	s.literal = true
	from, safe := m.start+1, m.safe
	shown := bytes.Clone(m.out[from:])
	source := append(slices.Clip(shown), '\\', c)
	m.out = m.out[:from]
	for i := 0; i < len(shown) && m.failure == ""; {
		switch _, raw := slices.BinarySearch(s.raw, from+i); {
		case raw:
			m.out, s.path = append(m.out, shown[i:i+2]...), false
			i += 2
		case shown[i] == '\\':
			i += 1 + m.backslash(&ahead{text: source[i+1:], final: true})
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
		m.path.Keep(from)
	}
	m.write()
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

type reading uint8

const (
	asEscape reading = iota
	asWritten
	doubtful
)

// readBackslash decides what a backslash between text and a means.
func readBackslash(a *ahead, text []byte, valid, path bool) reading {
	c := a.at(0)
	switch {
	case c == 'b' || c == 'f': // \beta, \frac, \bword\b: nobody means a backspace
		return asWritten
	case !valid && !path && (c == 'u' || c == 'x') && (isHex(a.at(1)) || a.at(1) == '{'):
		return doubtful // a botched character code
	case !valid:
		return asWritten
	}
	switch after := a.at(1); {
	case c == '"' && path && isPath(text) && strings.IndexByte(",}]\r\n", after) >= 0: // "C:\Temp\"
		return asWritten
	case c == '\\' && len(text) == 0 && isAlnum(after) && a.at(a.skip(1, isNameByte)) == '\\': // \\host\share
		return asWritten
	case c == '\\' && after == ' ': // one backslash, or LaTeX's new row
		return doubtful
	case c != 'n' && c != 'r' && c != 't':
		return asEscape
	case !isLower(after) && (!path || !isDigit(after) && after != '.' && after != '_'):
		return asEscape
	case c == 't' && (bytes.HasSuffix(text, []byte(`\n`)) || bytes.HasSuffix(text, []byte(`\t`))): // indentation
		return asEscape
	case c != 'n':
		return asWritten
	}

	// A new line that starts in lower case, or a word that starts with n.
	name := len(text)
	for name > 0 && len(text)-name < maxAhead && isNameByte(text[name-1]) {
		name--
	}
	touches := bytes.HasSuffix(text[:name], []byte(`\\`))
	end := a.skip(0, isNameByte)
	switch {
	case path && (touches || startsPath(text) || isPath(text)), isCommand(a.text[:a.skip(0, isLetter)]):
		return asWritten
	case path, touches, name < len(text) && a.at(end) == '\\' && a.at(end+1) != 'n':
		return doubtful
	}
	return asEscape
}

func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' || c >= 0x80 }

// startsPath reports whether a backslash after text is the first of a Windows path.
func startsPath(text []byte) bool {
	n := len(text)
	drive := n >= 2 && text[n-1] == ':' && isLetter(text[n-2]) && (n == 2 || !isAlnum(text[n-3]))
	return drive || string(text) == "." || string(text) == ".." || n > 2 && text[0] == '%' && text[n-1] == '%'
}

// isPath reports whether text has been a path from its start.
func isPath(text []byte) bool {
	i := bytes.IndexByte(text[:min(len(text), 32)], '\\')
	return i == 0 || i > 0 && bytes.IndexByte(text[:i], ' ') < 0 && startsPath(text[:i])
}

// isCommand reports whether name is one of LaTeX's commands that start with n.
func isCommand(name []byte) bool {
	switch string(name) {
	case "nabla", "ne", "nearrow", "neg", "neq", "newcommand", "newline", "newpage", "nexists", "ngeq", "ni",
		"nleq", "nmid", "noindent", "nolimits", "nonumber", "not", "notin", "nparallel", "nsubseteq", "nu":
		return true
	}
	return false
}
