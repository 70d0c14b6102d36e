package partialjson

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Strings without quotes, where the guide expects them.

// wantsString reports whether the value at hand can be nothing but a string, or null.
func (m *mender) wantsString() bool {
	k := m.expected()
	return (k.Text || k.Choice) && !k.Number && !k.Array && !k.Object
}

// endsBare holds what ends an unquoted string, or cannot be in one.
var endsBare = setOf(",{}[]\"\r\n\x00")

// bareString reads an unquoted string, of which the output from start on is the beginning.
func (m *mender) bareString(a *ahead, start int) int {
	end := 0
	for !endsBare[a.at(end)] && (a.at(end) < utf8.RuneSelf || a.lex(end).kind != mark) {
		end++
	}
	size, quoted := end, a.at(end) == '"' // only the opening quote is missing
	if quoted {
		size++
	}
	i := a.skipSpace(size)
	next := a.lex(i)
	ends := next.is(',') || next.closes() || i > size
	if next.is(',') {
		i = a.skipSpace(i + next.size)
	}
	if m.nest.inObject() && a.lex(i).kind == word { // or more of the string
		ends = ends && memberOf(m.containerGuide(len(m.nest.frames)-1), a.text[i:a.wordEnd(i)]) != nil
	}
	if a.starved {
		return 0
	}
	m.str.source = append(append(m.str.source[:0], m.out[start:]...), a.text[:end]...)
	text := m.str.source
	if !quoted {
		text = bytes.TrimSpace(text)
	}
	if !ends || len(text) == 0 || !utf8.Valid(text) || m.expected().Text && !m.isBareText(string(text), start, next.is(',')) {
		return m.fail("expected a value")
	}
	m.out = append(ordered.AppendEscaped(append(m.out[:start], '"'), text), '"')
	m.start, m.safe, m.state, m.newline, m.bareEnd = start, len(m.out), afterValue, false, len(m.out)
	m.fixes.add(fixBareString, m.pos.offset, start)
	return size
}

// isBareText reports whether unquoted text can only be meant as a string. In a
// list, it might also be a remark in brackets or stand for the elements left out.
func (m *mender) isBareText(text string, start int, more bool) bool {
	if isPlaceholder(text) {
		return false
	}
	if m.nest.inObject() {
		return !strings.EqualFold(text, string(m.key(len(m.nest.keys)-1)))
	}
	first := m.out[start-1] == '['
	return strings.Count(text, " ") < 2 && !strings.HasSuffix(text, ".") &&
		(first && (more || len(m.nest.frames) > 1) || m.bareEnd == start-len(","))
}

// isPlaceholder reports whether unquoted text may be a type's name, another language's
// word for nothing, an expression, a comment or a second member.
func isPlaceholder(text string) bool {
	switch strings.ToLower(strings.TrimSuffix(text, "?")) {
	case "string", "str", "text", "number", "integer", "int", "float", "boolean", "bool", "object", "array", "any",
		"undefined", "none", "nil", "nan", "infinity", "n/a", "todo", "tbd", "etc":
		return true
	}
	for i := range len(text) {
		if !isAlnum(text[i]) && slices.ContainsFunc(codeMarks[:], func(mark string) bool { return mark[0] == text[i] && strings.HasPrefix(text[i:], mark) }) {
			return true
		}
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) ||
		text[0] == '$' || text[len(text)-1] == '\''
}

// codeMarks are what no unquoted string holds.
var codeMarks = [...]string{"<", ">", "(", ")", "|", `\`, "`", "“", "”", "…", "...", ": ", " + ", " or ", " //", "/*", " #"}
