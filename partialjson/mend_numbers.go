package partialjson

import (
	"bytes"
	"slices"
)

// Numbers that are misspelt, or have their thousands set apart.

// oddNumber reads on where the scanner could not end what began as a number.
func (m *mender) oddNumber(a *ahead, next lexeme) int {
	whole := m.phase.whole() && next.kind != junk && next.kind != word && !next.is(':')
	switch {
	case !whole && m.wantsString():
		return m.bareString(a, m.start)
	case a.at(0) == '_' && m.expected().Number:
		return m.groupedNumber(a, '_', 1)
	}
	return m.number(next)
}

// number ends a number that is misspelt or has something unusual after it.
func (m *mender) number(next lexeme) int {
	if bytes.HasPrefix(m.out[m.start:], []byte("..")) {
		return m.fail("dots stand for something that was left out")
	}
	if next.kind == junk || next.kind == word {
		return m.fail("invalid number")
	}
	if written := m.out[m.start:]; !m.phase.whole() {
		if written[0] == '+' && m.guide != nil && len(m.nest.frames) > 0 && !m.expected().Number {
			return m.fail("a + before digits may belong to a string")
		}
		digits := bytes.TrimSuffix(written, []byte("."))
		sign, size := "", len(digits)
		if size > 0 && (digits[0] == '+' || digits[0] == '-') {
			sign, digits = string(bytes.TrimPrefix(digits[:1], []byte("+"))), digits[1:]
		}
		if len(digits) > 0 && digits[0] == '.' {
			sign += "0"
		}
		mended := append([]byte(sign), digits...)
		if !isNumber(mended) || digits[0] == '-' {
			return m.fail("invalid number")
		}
		m.fix(fixNumber)
		m.out, m.phase = m.out[:m.start], beforeNumber
		m.insert(mended)
	}
	m.insert(asBytes(" ")) // ends it; a root leaves the space unread
	return 0
}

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
