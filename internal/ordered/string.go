package ordered

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

// AppendQuote appends s as a canonical JSON string.
func AppendQuote[S string | []byte](dst []byte, s S) []byte {
	return append(AppendEscaped(append(dst, '"'), s), '"')
}

// AppendEscaped appends the inside of the canonical JSON string for s. Only
// quotes, backslashes and control characters are escaped, so equal strings have
// equal bytes. Invalid UTF-8 becomes U+FFFD.
func AppendEscaped[S string | []byte](dst []byte, s S) []byte {
	from := 0 // of the run that stands for itself
	for i := plainEnd(s, 0); i < len(s); i = plainEnd(s, i) {
		r, size := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))]))
		if r < utf8.RuneSelf || r == utf8.RuneError {
			dst, from = AppendRune(append(dst, s[from:i]...), r), i+size
		}
		i += size
	}
	return append(dst, s[from:]...)
}

// plainEnd returns the end of the plain bytes at s[i]: ASCII that a JSON string holds as it is.
func plainEnd[S string | []byte](s S, i int) int {
	for ; i+8 <= len(s); i += 8 {
		if found := Specials(binary.LittleEndian.Uint64([]byte(s[i : i+8]))); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && Specials(uint64(s[i]))&0x80 == 0 {
		i++
	}
	return i
}

// Specials tests eight bytes at once. The lowest set bit of its result, if any,
// lies in the first byte that is not plain.
func Specials(word uint64) uint64 {
	const ones = 0x0101010101010101
	return (word | (word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) & (0x80 * ones)
}

// AppendRune appends r as it stands in a canonical JSON string.
func AppendRune(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r >= ' ':
		return utf8.AppendRune(dst, r)
	case r >= '\b' && r <= '\r' && r != '\v':
		return append(dst, '\\', "btn fr"[r-'\b'])
	}
	return append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
}

// AppendUnescaped appends the text for which s, a run of whole characters from
// inside a canonical JSON string, stands.
func AppendUnescaped(dst, s []byte) []byte {
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...)
		}
		c, size := Unescape(s[i+1]), 2
		if s[i+1] == 'u' {
			code, _ := strconv.ParseUint(string(s[i+2:i+6]), 16, 8) // canonical: always a control character
			c, size = byte(code), 6
		}
		dst, s = append(append(dst, s[:i]...), c), s[i+size:]
	}
}

// Unescape returns the character that a backslash and c stand for in JSON, or
// zero if that is not a two-character escape.
func Unescape(c byte) byte { return unescaped[c] }

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// StringEnd returns the index of the first unescaped quote in text at or after
// i, or len(text) if there is none. Index i must not be inside an escape.
func StringEnd(text []byte, i int) int {
	for ; uint(i) < uint(len(text)); i++ { // unsigned, to spare a bounds check
		switch text[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return len(text)
}
