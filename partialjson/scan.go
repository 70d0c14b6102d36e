package partialjson

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

type state uint8

const (
	wantValue state = iota
	wantKey
	wantColon
	inString
	inEscape   // after a backslash, which is not yet written
	inUnit     // in a \u escape, which is in scanner.held
	afterQuote // the quote ends a value if a comma or closer follows
	inNumber
	afterValue
	inOddString // in a string that is being mended, of which scan takes only plain ASCII

	// In the states below, scan consumes nothing.
	inBareKey // in an unquoted key, which is in scanner.held
	inOddEscape
	inLineComment
	inBlockComment
	afterAside // after a comment that may stand for data
	idle       // no value is open
)

// A scanner turns one valid JSON value into a tape (see package tape). It stops
// at the first byte that it cannot take at once, and leaves that to a mender.
type scanner struct {
	state   state
	isKey   bool // the open string is a key
	newline bool // a line has ended since the last value
	spaced  bool // in wantKey, whitespace came last
	doubted byte // escapes by a letter before 'a'+doubted are left to the mender
	out     []byte
	safe    int // out[:safe] is the tape; the rest is a comma, key or number not yet shown
	start   int // where in out the latest key or value began, if no container has opened since

	phase phase // of the open number
	code  rune  // the digits so far, in inUnit

	// Text that was consumed in the hope of a plain end; see [scanner.giveBack].
	held     [15]byte // with a colon, what a [window] shows at once, so that holding changes no result
	heldSize int

	nest nesting
	gap  []byte   // the whitespace since the quote, in afterQuote
	pos  position // of the next byte of text
}

// The values of scanner.doubted, other than zero.
const (
	doubtLaTeX = 'f' - 'a' + 1 // \b and \f, which may begin a command
	doubtAll   = 'z' - 'a' + 1 // a stray backslash has put escapes such as \t in doubt too
)

// slack is the room beyond its output that scan may write to.
const slack = 16

// scan consumes as much of src as it can and returns the count. Each label is a
// state; reaching the end of src saves it for the next call.
func (s *scanner) scan(src []byte) int {
	if cap(s.out)-len(s.out) < len(src)+slack {
		s.out = slices.Grow(s.out, len(src)+slack)
	}
	out, n, i := s.out[:cap(s.out)], len(s.out), 0
	var c byte

	switch s.state {
	case inString:
		goto text
	case wantValue:
		goto value
	case wantKey:
		goto key
	case wantColon:
		goto colon
	case inEscape:
		goto escape
	case inUnit:
		goto unit
	case afterQuote:
		goto quote
	case inNumber:
		goto number
	case afterValue:
		goto next
	case inOddString:
		goto oddText
	default:
		return 0
	}

value:
	s.state = wantValue
	if i == len(src) {
		goto stop
	}
	switch c = src[i]; classes[c] {
	case classSpace:
		i = s.skipSpace(src, i)
		goto value
	case classQuote:
		out[n], s.start, s.isKey = c, n, false
		i, n = i+1, n+1
		s.nest.pushCloser(c)
		goto text
	case classDigit:
		s.start, s.phase = n, beforeNumber
		goto number
	case classOpener:
		if len(s.nest.frames) == s.nest.maxDepth {
			goto stop
		}
		out[n] = c
		i, n = i+1, n+1
		s.safe = n
		if s.nest.open(c, n-1); c == '{' {
			goto key
		}
		goto value
	case classLiteral:
		if size := literalSize(src[i:]); size > 0 {
			s.start = n
			i, n = i+size, n+copy(out[n:], src[i:i+size])
			goto whole
		}
	case classCloser:
		if c == ']' && n > 0 && out[n-1] == '[' {
			goto closer
		}
	}
	goto stop

key:
	s.state = wantKey
	if i == len(src) {
		goto stopAtKey
	}
	switch c = src[i]; {
	case c == '"':
		out[n], s.start, s.isKey = c, n, true
		i, n = i+1, n+1
		goto text
	case classes[c] == classSpace:
		i = s.skipSpace(src, i)
		goto key
	case c == '}' && out[n-1] == '{':
		goto closer
	}
	goto stopAtKey

text:
	for len(src)-i >= 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		binary.LittleEndian.PutUint64(out[n:], word)
		if found := ordered.Specials(word); found != 0 {
			plain := bits.TrailingZeros64(found) / 8
			i, n = i+plain, n+plain
			break
		}
		i, n = i+8, n+8
	}
	for ; i < len(src); i, n = i+1, n+1 {
		if c = src[i]; !plain[c] {
			goto special
		}
		out[n] = c
	}
	s.state = inString
	goto stopInString

special:
	switch {
	case c == '"' && s.isKey:
		out[n] = c
		i, n = i+1, n+1
		s.nest.keys = append(s.nest.keys, span{s.start, n})
		goto colon
	case c == '"':
		i++
		s.safe, s.newline, s.gap = n, false, s.gap[:0]
		if len(s.nest.frames) == 0 {
			goto endString
		}
		goto quote
	case c == '\\':
		i++
		goto escape
	case c >= utf8.RuneSelf:
		from := i
		for len(src)-i >= 3 && isCommonRune(src[i], src[i+1], src[i+2]) {
			out[n], out[n+1], out[n+2] = src[i], src[i+1], src[i+2]
			i, n, s.pos.trailing = i+3, n+3, s.pos.trailing+2
		}
		if i > from {
			goto text
		}
		if _, size := utf8.DecodeRune(src[i:]); size > 1 {
			i, n, s.pos.trailing = i+size, n+copy(out[n:], src[i:i+size]), s.pos.trailing+size-1
			goto text
		}
	}
	s.state = inString
	goto stopInString

escape:
	s.state = inEscape
	if i == len(src) {
		goto stopInString
	}
	if c = src[i]; c-'a' < s.doubted {
		goto stopInString
	}
	if c != '/' && ordered.Unescape(c) != 0 {
		out[n], out[n+1] = '\\', c
		i, n = i+1, n+2
		goto text
	}
	if c != 'u' || i+1 < len(src) { // a token often ends after \u
		if r, size := decodeEscape(src[i:]); size > 0 {
			i, n = i+size, len(ordered.AppendRune(out[:n], r))
			goto text
		} else if size == invalid || len(src)-i >= unitSize {
			goto stopInString
		}
	}
	s.state, s.held[0], s.heldSize, s.code = inUnit, 'u', 1, 0
	i++

unit: // it takes all the digits that it needs or that there are, or else none
	{
		size, code, end := s.heldSize, s.code, i
		for ; size < unitSize; size, end = size+1, end+1 {
			if end == len(src) {
				s.heldSize, s.code, i = size, code, end
				goto stopInString
			}
			s.held[size], code = src[end], code<<4|rune(hexValues[src[end]])
			if code < 0 {
				goto stopInString
			}
		}
		if utf16.IsSurrogate(code) {
			goto stopInString
		}
		i, n = end, len(ordered.AppendRune(out[:n], code))
		goto text
	}

oddText:
	for ; i < len(src) && inAnyQuotes[src[i]]; i, n = i+1, n+1 {
		out[n] = src[i]
	}
	goto stopInString

colon:
	s.state = wantColon
	if i == len(src) {
		goto stop
	}
	if c = src[i]; c == ':' {
		out[n] = c
		i, n = i+1, n+1
		goto value
	}
	if classes[c] == classSpace {
		i = s.skipSpace(src, i)
		goto colon
	}
	goto stop

quote:
	s.state = afterQuote
	if i == len(src) {
		goto stop
	}
	if c = src[i]; classes[c] == classSpace {
		from := i
		i = s.skipSpace(src, i)
		s.gap = append(s.gap, src[from:i]...)
		goto quote
	}
	if c != ',' && classes[c] != classCloser {
		goto stop
	}
endString:
	out[n] = '"'
	n++
	s.nest.top++
	goto whole

number:
	s.state = inNumber
	for p := s.phase; ; i, n = i+1, n+1 {
		if i == len(src) {
			s.phase = p
			goto stop
		}
		c = src[i]
		next := nextPhase[p][c]
		if next != pastNumber {
			out[n], p = c, next
		} else if s.phase = p; p.whole() && endsNumber[c] {
			goto whole
		} else {
			goto stop
		}
	}

closer:
	if c != s.nest.closers[s.nest.top] || s.nest.innermost().oddity != 0 {
		goto stop
	}
	out[n] = c
	i, n = i+1, n+1
	s.start = s.nest.innermost().start
	s.nest.close(out)
whole:
	s.safe, s.newline = n, false
	if len(s.nest.frames) == 0 {
		s.state, s.gap = idle, s.gap[:0]
		goto stop
	}
next:
	s.state = afterValue
	if i == len(src) {
		goto stop
	}
	switch c = src[i]; {
	case c == ',':
		out[n] = c
		i, n = i+1, n+1
		if s.nest.closers[s.nest.top] == '}' {
			goto key
		}
		goto value
	case classes[c] == classCloser:
		goto closer
	case classes[c] == classSpace:
		i = s.skipSpace(src, i)
		goto next
	}
	goto stop

stopAtKey:
	if i > 0 {
		s.spaced = src[i-1] <= ' '
	}
	goto stop

stopInString:
	if !s.isKey {
		s.safe = n
	}
stop:
	s.out = s.out[:n]
	s.pos.offset += i
	return i
}

// giveBack undoes the start of a \u escape or a bare key, and appends it to text, so that
// the mender can read it from its beginning.
func (s *scanner) giveBack(text []byte) []byte {
	switch s.state {
	case inUnit:
		s.state = inEscape
	case inBareKey:
		s.state = wantKey
	default:
		return text
	}
	s.pos.offset -= s.heldSize
	return append(text, s.held[:s.heldSize]...)
}

// skipSpace returns the end of the whitespace at src[i].
func (s *scanner) skipSpace(src []byte, i int) int {
	for ; i < len(src) && classes[src[i]] == classSpace; i++ {
		if src[i] == '\n' {
			s.pos.newLine(i)
			s.newline = true
		}
	}
	return i
}

// begin makes the scanner ready for a new value.
func (s *scanner) begin() {
	s.state, s.out, s.safe, s.newline, s.doubted = wantValue, s.out[:0], 0, false, 0
	s.nest.reset()
}
