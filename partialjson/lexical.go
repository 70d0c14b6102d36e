package partialjson

import (
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// The pieces of JSON's own grammar (RFC 8259).

type class uint8

const (
	classOther class = iota
	classSpace
	classQuote
	classDigit // or a minus sign
	classOpener
	classCloser
	classLiteral
)

var classes = func() (table [256]class) {
	for i, members := range [...]string{
		classSpace: " \t\r\n", classQuote: `"`, classDigit: "-0123456789",
		classOpener: "{[", classCloser: "}]", classLiteral: "tfn",
	} {
		for _, c := range []byte(members) {
			table[c] = class(i)
		}
	}
	return table
}()

var (
	numeric   = setOf("0123456789+-.eE")
	hexDigits = setOf("0123456789abcdefABCDEF")
	plain     = func() (table [256]bool) { // bytes that stand for themselves in a string
		for c := ' '; c < utf8.RuneSelf; c++ {
			table[c] = c != '"' && c != '\\'
		}
		return table
	}()
)

func setOf(members string) (table [256]bool) {
	for _, c := range []byte(members) {
		table[c] = true
	}
	return table
}

// specials tests eight bytes at once. The lowest set bit of its result, if any,
// lies in the first byte that is not plain.
func specials(word uint64) uint64 {
	const ones = 0x0101010101010101
	return (word | (word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) & (0x80 * ones)
}

// isCommonRune reports whether three bytes are one character of the range that
// holds most of the world's scripts and needs no further check.
func isCommonRune(a, b, c byte) bool {
	return a-0xE1 <= 0xEF-0xE1 && a != 0xED && b&0xC0 == 0x80 && c&0xC0 == 0x80
}

func literalSize(src []byte) int {
	switch {
	case len(src) >= 4 && (string(src[:4]) == "true" || string(src[:4]) == "null"):
		return 4
	case len(src) >= 5 && string(src[:5]) == "false":
		return 5
	}
	return 0
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return hexDigits[c] }

func isNumber(b []byte) bool {
	i := 0
	digits := func() bool {
		from := i
		for i < len(b) && isDigit(b[i]) {
			i++
		}
		return i > from
	}
	if len(b) > 0 && b[0] == '-' {
		i++
	}
	if i < len(b) && b[i] == '0' {
		i++
	} else if !digits() {
		return false
	}
	if i < len(b) && b[i] == '.' {
		if i++; !digits() {
			return false
		}
	}
	if i < len(b) && b[i]|0x20 == 'e' {
		if i++; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		if !digits() {
			return false
		}
	}
	return i == len(b)
}

// The sizes that decodeEscape returns in place of a length.
const (
	invalid    = 0
	incomplete = -1
)

// decodeEscape reads what follows a backslash. Like encoding/json, it takes half
// a surrogate pair for U+FFFD.
func decodeEscape(src []byte) (r rune, size int) {
	if len(src) > 0 && src[0] != 'u' {
		if c := ordered.Unescape(src[0]); c != 0 {
			return rune(c), 1
		}
		return 0, invalid
	}
	if r, size = decodeUnit(src, "u"); size <= 0 || !utf16.IsSurrogate(r) {
		return r, size
	}
	if r < 0xDC00 {
		low, more := decodeUnit(src[size:], `\u`)
		if more == incomplete {
			return 0, incomplete
		}
		if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
			return pair, size + more
		}
	}
	return unicode.ReplacementChar, size
}

// decodeUnit reads a prefix and four hexadecimal digits.
func decodeUnit(src []byte, prefix string) (r rune, size int) {
	size = len(prefix) + 4
	for i, c := range src[:min(len(src), size)] {
		if i < len(prefix) && c != prefix[i] || i >= len(prefix) && !hexDigits[c] {
			return 0, invalid
		}
		r = r<<4 | rune(c&15+c>>6*9)&15
	}
	if len(src) < size {
		return 0, incomplete
	}
	return r & 0xFFFF, size
}
