package partialjson

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Strings without quotes and numbers with separators, where the guide expects them.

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

// followsGroup reports whether the digits that stand where a key should may go on the number before the comma.
func (m *mender) followsGroup(a *ahead) bool {
	return isDigit(a.at(0)) && !m.spaced && m.last() == ',' && isDigit(m.out[len(m.out)-2]) && m.expected().Number
}

// groupedNumber reads the rest of a number whose thousands are set apart, as in
// 8,300.25 or 75_000. Its next group of digits stands at i.
func (m *mender) groupedNumber(a *ahead, separator byte, i int) int {
	number, groups := slices.Clone(bytes.TrimSuffix(m.out[m.start:], []byte(","))), 0
	head := bytes.TrimPrefix(number, []byte("-"))
	sound := len(head) > 0 && len(head) <= 3 && head[0] != '0' && !bytes.ContainsAny(head, "+-.eE")
	for ; ; i++ {
		end := a.skip(i, isDigit)
		number, groups, sound, i = append(number, a.text[i:end]...), groups+1, sound && end-i == 3, end
		if a.at(i) != separator || !isDigit(a.at(i+1)) {
			break
		}
	}
	end := i
	if a.at(i) == '.' {
		end = a.skip(i+1, isDigit)
	}
	number = append(number, a.text[i:end]...)
	switch next := a.lex(end); {
	case a.starved:
		return 0
	case !sound || !isNumber(number) || !next.is(',') && !next.closes() && next.kind != blank:
		return m.fail("invalid number")
	case separator == ',' && groups == 1 && end == i && m.expected().Fraction:
		return m.fail("the comma in a number may be a decimal one")
	case separator == ',': // the first group was shown as the whole number
		m.takeBack()
	}
	m.out = append(m.out[:m.start], number...)
	m.safe, m.state, m.newline = len(m.out), afterValue, false
	m.fixes.add(fixNumber, m.pos.offset, m.start)
	return end
}
