package partialjson

import (
	"strings"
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
	endsNumber = setOf(",}] \t\r\n")
	hexValues  = func() (table [256]int8) { // -1 for other bytes
		for c := range table {
			table[c] = int8(strings.IndexByte("0123456789abcdef", byte(unicode.ToLower(rune(c)))))
		}
		return table
	}()
	plain = func() (table [256]bool) { // bytes that stand for themselves in a string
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
func isHex(c byte) bool    { return hexValues[c] >= 0 }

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
	if r, size = decodeUnit(src); size <= 0 || !utf16.IsSurrogate(r) {
		return r, size
	}
	if rest := src[size:]; r < 0xDC00 && (len(rest) == 0 || rest[0] == '\\') {
		low, more := decodeUnit(rest[min(1, len(rest)):])
		if more == incomplete {
			return 0, incomplete
		}
		if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
			return pair, 2*size + len(`\`)
		}
	}
	return unicode.ReplacementChar, size
}

const unitSize = len("u0000")

// decodeUnit reads a u and four hexadecimal digits.
func decodeUnit(src []byte) (r rune, size int) {
	if len(src) < unitSize {
		if startsUnit(src) {
			return 0, incomplete
		}
		return 0, invalid
	}
	r = rune(hexValues[src[1]])<<12 | rune(hexValues[src[2]])<<8 | rune(hexValues[src[3]])<<4 | rune(hexValues[src[4]])
	if r < 0 || src[0] != 'u' {
		return 0, invalid
	}
	return r, unitSize
}

func startsUnit(src []byte) bool {
	for i := 1; i < len(src); i++ {
		if !isHex(src[i]) {
			return false
		}
	}
	return len(src) == 0 || src[0] == 'u'
}

// isCut reports whether what follows a backslash is an escape that is not yet whole.
func isCut(src []byte) bool {
	if len(src) < unitSize {
		return startsUnit(src)
	}
	if src[1]|0x20 != 'd' { // so it is no surrogate
		return false
	}
	_, size := decodeEscape(src)
	return size == incomplete
}
