package partialjson

import (
	"bytes"
	"strings"
)

// What a backslash means once the model has been seen not to escape them. A stray
// backslash is one that the model meant as itself, and did not double. Each
// function gets the output before it as text, and what follows it as a.

type reading uint8

const (
	asEscape reading = iota
	asWritten
	doubtful
)

// readBackslash decides what a backslash means, given whether it begins a valid
// escape and whether a Windows path is under way.
func readBackslash(a *ahead, text []byte, valid, path bool) reading {
	switch c := a.at(0); {
	case c == 'b' || c == 'f': // \beta, \frac, \bword\b: nobody means a backspace
		return asWritten
	case !valid && !path && isCharacterCode(a):
		return doubtful
	case !valid:
		return asWritten
	case c == 'n' || c == 'r' || c == 't':
		return readWhitespaceEscape(a, text, path)
	case c == '"' && path && isPath(text) && strings.IndexByte(",}]\r\n", a.at(1)) >= 0: // "C:\Temp\"
		return asWritten
	case c == '\\' && len(text) == 0 && isAlnum(a.at(1)) && a.at(a.skip(1, isNameByte)) == '\\': // \\host\share
		return asWritten
	case c == '\\' && !path && !isAlnum(a.at(1)): // one backslash, or the two of a pattern or of LaTeX's new row
		return doubtful
	}
	return asEscape
}

// isCharacterCode reports whether a holds another language's escape, or a botched \u.
func isCharacterCode(a *ahead) bool {
	switch a.at(0) {
	case 'u', 'x':
		return isHex(a.at(1)) || a.at(1) == '{'
	case 'U', '0':
		return isDigit(a.at(1))
	}
	return false
}

// readWhitespaceEscape tells a new line, return or tab from a name that starts with n, r or t.
func readWhitespaceEscape(a *ahead, text []byte, path bool) reading {
	c, after := a.at(0), a.at(1)
	name := len(text)
	for name > 0 && len(text)-name < maxAhead && isNameByte(text[name-1]) {
		name--
	}
	touches := bytes.HasSuffix(text[:name], []byte(`\\`)) // a stray backslash began the name before it
	switch {
	case isLower(after), (path || touches) && isDigit(after), path && (after == '.' || after == '_'):
	case touches && !path && len(text) < maxAhead && bytes.IndexByte(text, ' ') < 0: // [\s\t]
		return doubtful
	default:
		return asEscape
	}

	word, end := a.text[:a.skip(0, isLetter)], a.skip(0, isNameByte)
	chained := a.at(end) == '\\' && a.at(end+1) != 'n' // and another ends the name after it
	switch {
	case c == 't' && (bytes.HasSuffix(text, []byte(`\n`)) || bytes.HasSuffix(text, []byte(`\t`))): // indentation
		return asEscape
	case c == 'n' && touches && bytes.LastIndexByte(text[name:], '.') > 1: // a file's name may have ended the path
		return doubtful
	case path && (touches || chained || c != 'n' || len(text) <= len("C:") || isPath(text)):
		return asWritten
	case isCommand(word):
		return readCommand(a, text, len(word))
	case touches && c != 'n' && isLower(after):
		return asWritten
	case c != 'n', path, touches, chained && name < len(text):
		return doubtful
	}
	return asEscape
}

// readCommand doubts the shortest commands where they may be a list's "e)" or a variable.
func readCommand(a *ahead, text []byte, size int) reading {
	apart := len(text) == 0 || strings.IndexByte(" ${(", text[len(text)-1]) >= 0
	if size == 2 && a.at(0) == 'n' && (!apart || a.at(size) == ')' || a.at(size) == '.') {
		return doubtful
	}
	return asWritten
}

// looksStray reports whether a valid escape, in a string that has no stray backslash
// of its own, is clearly part of a path or of LaTeX.
func looksStray(a *ahead, text []byte) bool {
	return isLower(a.at(0)) && readBackslash(a, text, true, startsPath(text)) == asWritten
}

// holdsStray reports whether any escape in out looks stray.
func holdsStray(out []byte) bool {
	a := ahead{final: true}
	for i, start := 0, 0; i < len(out); i++ {
		switch out[i] {
		case '"':
			start = i + 1
		case '\\':
			if a.moveTo(out[i+1:]); looksStray(&a, out[start:i]) {
				return true
			}
			i++
		}
	}
	return false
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

// isCommand reports whether name is one of LaTeX's commands that start with the letter of an escape.
func isCommand(name []byte) bool {
	switch string(name) {
	case "backslash", "bar", "because", "begin", "beta", "bf", "big", "bigcap", "bigcup", "bigg", "bigl", "bigoplus", "bigotimes",
		"bigr", "bigvee", "bigwedge", "binom", "blacksquare", "bm", "bmod", "boldsymbol", "bot", "bowtie", "boxed", "breve", "bullet",
		"fbox", "flat", "footnote", "forall", "frac", "frown",
		"nabla", "ne", "nearrow", "neg", "neq", "newcommand", "newline", "newpage", "nexists", "ngeq", "ni",
		"nleq", "nmid", "noindent", "nolimits", "nonumber", "not", "notin", "nparallel", "nsubseteq", "nu",
		"rangle", "rbrace", "rbrack", "rceil", "ref", "rfloor", "rho", "rm", "rvert",
		"tag", "tan", "tanh", "tau", "tbinom", "tfrac", "therefore", "theta", "tilde", "times", "to", "top":
		return true
	}
	return bytes.HasPrefix(name, []byte("right")) || bytes.HasPrefix(name, []byte("text")) || bytes.HasPrefix(name, []byte("triangle"))
}
