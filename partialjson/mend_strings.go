package partialjson

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// oddString is what a mender knows of the string that it is in.
type oddString struct {
	start int // which string: its place in the output
	stringStyle
	raw      []int    // where unescaped control characters stand in the output
	source   []byte   // scratch for its text
	reported []string // each kind of fix is reported once for a string
}

// A stringStyle is how a string has been written so far.
type stringStyle struct {
	family byte // of the quote that began it
	quote  rune // the quote that led to afterQuote
	paired bool // an inner quote is open

	delimiter  string // which ends it, in the family block
	escapes    bool   // it has a backslash, in that family
	apostrophe bool   // it has a \' that its quotes do not call for

	literal bool // it has a stray backslash, so its other backslashes are in doubt
	path    bool // a Windows path is under way
	dropped bool // a backslash was taken for Markdown's and left out
}

// odd returns the record of the open string.
func (m *mender) odd() *oddString {
	if s := &m.str; s.start != m.start {
		s.start, s.raw, s.reported = m.start, s.raw[:0], s.reported[:0]
		s.stringStyle = stringStyle{family: straight, quote: '"'}
	}
	return &m.str
}

func (m *mender) fixString(kind string) {
	if s := m.odd(); !slices.Contains(s.reported, kind) {
		s.reported = append(s.reported, kind)
		m.fix(kind)
	}
}

// write adds a character to the open string.
func (m *mender) write(r rune) {
	m.out = ordered.AppendRune(m.out, r)
	m.wrote()
}

// wrote shows what was added to the open string, and says who reads on in it.
func (m *mender) wrote() {
	if !m.isKey {
		m.safe = len(m.out)
	}
	m.state = inString
	if s := m.odd(); s.family != straight || s.paired || s.literal || s.apostrophe {
		m.state = inOddString
	}
}

// endString ends the open string, without a look at what follows.
func (m *mender) endString() {
	m.out = append(m.out, '"')
	m.nest.top++
	m.safe, m.state = len(m.out), afterValue
}

// openString begins a string with a quote of another family than JSON's.
func (m *mender) openString(family byte) {
	m.feed(`"`)
	m.odd().family, m.state = family, inOddString
	m.fixString(fixQuotes)
}

// closeString gives the scanner the quote that may end an odd string.
func (m *mender) closeString(quote rune) {
	m.odd().quote, m.state = quote, inString
	m.feed(`"`)
}

// text reads on in a string.
func (m *mender) text(a *ahead) int {
	n := ordinary(a.text)
	if n > 0 {
		m.out = append(m.out, a.text[:n]...)
		m.wrote()
		return n
	}
	r, size := a.runeAt(0)
	switch {
	case a.starved || a.ended:
		return m.needMore(a)
	case r == '\\':
		m.state, m.odd().escapes = inOddEscape, true
	case r < ' ':
		return m.control(a, r)
	case r == '\'' && m.odd().apostrophe:
		return m.fail(twoReadings)
	case m.odd().family == block:
		return m.blockText(a, r, size)
	case m.odd().endsAt(r):
		return m.quote(a, r, size)
	default:
		m.write(r)
	}
	return size
}

// inAnyQuotes holds the bytes that stand for themselves in every family of string.
var inAnyQuotes = func() [256]bool {
	set := plain
	set['\''], set['`'], set['$'] = false, false, false
	return set
}()

// ordinary returns the length of the start of text that no family of quotes can end.
func ordinary(text []byte) (n int) {
	for n < len(text) {
		switch c := text[n]; {
		case inAnyQuotes[c]:
			n++
		case c > 0xE2 && c < 0xEF && n+2 < len(text) && isCommonRune(c, text[n+1], text[n+2]):
			n += 3
		default:
			return n
		}
	}
	return n
}

// needMore waits for the rest of a character or escape.
func (m *mender) needMore(a *ahead) int {
	if a.ended {
		m.fail("the text ends in a string")
	}
	return 0
}

func (s *oddString) endsAt(r rune) bool {
	switch r {
	case '"':
		return s.family == straight || s.family == curly
	case '“', '”', '„', '＂':
		return s.family == curly
	case '\'':
		return s.family == single || s.family == curlySingle
	case '‘', '’':
		return s.family == curlySingle
	}
	return false
}

func (s *oddString) hasApostrophes() bool { return s.family == single || s.family == curlySingle }

// lastRune returns the last character of the open string, or a space if it has none.
func (m *mender) lastRune() rune {
	text := m.out[m.start+1:]
	if n := len(text); n == 0 || n > 1 && text[n-2] == '\\' && (text[n-1] == 'n' || text[n-1] == 't') {
		return ' '
	}
	r, _ := utf8.DecodeLastRune(text)
	return r
}

// control reads an unescaped control character. A line that ends in a comma,
// with a member or string element on the next, has lost its closing quote.
func (m *mender) control(a *ahead, r rune) int {
	if m.isKey {
		return m.fail("a key is not closed")
	}
	s := m.odd()
	unclosed := false
	if (r == '\n' || r == '\r') && m.last() == ',' && len(m.nest.frames) > 0 && !s.paired {
		i := a.skipSpace(0)
		next := a.lex(i)
		unclosed = next.kind == quote && next.char == s.family &&
			(m.nest.inObject() && a.startsMember(i) || !m.nest.inObject() && a.lex(i+next.size).kind == word)
	}
	switch {
	case a.starved:
		return 0
	case unclosed:
		m.endAtComma()
		return 0
	}
	m.fixString(fixControl)
	if !s.literal {
		s.raw = append(s.raw, len(m.out))
	}
	s.path = false
	m.write(r)
	return 1
}

// quote reads a quote that could end an odd string. Inner quotes come in pairs,
// so the one after an opening inner quote is never the end.
func (m *mender) quote(a *ahead, r rune, size int) int {
	s := m.odd()
	apostrophe := s.hasApostrophes() && isWordRune(m.lastRune()) && isLetter(a.at(size))
	var key, element bool
	if s.paired && !apostrophe {
		colon := a.afterColon(size)
		key = colon > 0 && a.startsValue(colon)
		element = !m.nest.inObject() && m.mayBorderElement(a, size)
	}
	switch {
	case a.starved:
	case key:
		return m.fail("a string runs into the next key: a quote is missing or not escaped")
	case element:
		return m.fail("a string runs into the next element: a quote is missing or not escaped")
	case apostrophe:
		m.fixString(fixInnerQuote)
		m.write(r)
	case s.paired:
		s.paired = false
		m.write(r)
	default:
		m.closeString(r)
	}
	return size
}

// afterQuote decides whether a quote that has neither comma nor closer after it
// ended its string. When in doubt it did, and what follows has to make sense.
func (m *mender) afterQuote(a *ahead) int {
	s, before, next := m.odd(), m.lastRune(), a.lex(0)
	touches := len(m.gap) == 0
	var opens, stands bool // the quote opens a pair, or stands alone as in 5" or girls'
	switch {
	case a.starved:
	case touches && a.at(0) == '"' && len(m.out) == m.start+1 && s.family == straight:
		if a.at(1) == '"' { // or a string that begins with triple quotes
			return m.fail("four quotes in a row have two readings")
		} else if !a.starved {
			m.openBlock(`"""`)
		}
		return 1
	case touches && a.at(0) == '\'' && len(m.out) == m.start+1 && s.family == single:
		m.openBlock("'''")
		return 1
	case a.at(0) == '+' && (!touches || !isDigit(a.at(1))):
		return m.plus(a)
	case m.newline, next.closes(), next.is(','), next.is(')') && m.nest.innermost().oddity == tuple:
	case m.nest.inObject() && (next.kind == quote || !touches) && a.startsMember(0):
	case m.runsIntoKey(a) && !a.starved:
		m.endAtComma()
		m.feed(`"`)
		return 0
	case s.family == straight && (next.kind == word || next.kind == junk || touches && next.kind == quote) && m.inQuotation():
		stands = true
	case isASCIIDigit(before) && m.endsInMeasure() || s.hasApostrophes() && isWordRune(before):
		stands = next.kind == word && (touches || !a.startsValue(0)) || touches && next.kind == quote || s.hasApostrophes() && !touches && next.is('(')
	case touches:
		opens = next.kind == word || strings.ContainsRune(" ([{=:,：，", before) ||
			before >= utf8.RuneSelf && a.at(0) >= utf8.RuneSelf && next.kind == junk
	}
	switch {
	case a.starved:
	case opens || stands:
		m.fixString(fixInnerQuote)
		s.paired = opens
		m.write(s.quote)
		s.quote = '"'
		for _, c := range m.gap {
			m.write(rune(c))
		}
	case m.doubledQuote(a) && !a.starved:
		m.fix(fixExtraQuote)
		m.endString()
		return 1
	case !a.starved:
		m.endString()
	}
	return 0
}
