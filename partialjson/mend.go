package partialjson

import (
	"bytes"
	"math"
	"slices"
)

// A mender takes over where its scanner stops. It feeds the scanner the JSON that
// the model meant, so the grammar is written once and the tape stays valid.
type mender struct {
	scanner
	fixes   fixLog
	failure string // why the value cannot be read, once that is known
	tooDeep bool

	str     oddString
	resume  state // where a comment began
	guessed bool  // the nesting was inferred, so that a later fault in it shows a wrong guess

	kept        int  // how much of the tape is as it was before this step
	retracted   bool // this step took back something shown
	retractions int
}

// maxRetractions bounds how often one value may take back what it showed, since
// each time costs its readers the whole value again.
const maxRetractions = 8

const unchanged = math.MaxInt

func (m *mender) begin() {
	m.scanner.begin()
	m.fixes.reset()
	m.failure, m.guessed, m.kept, m.retractions, m.str.start = "", false, unchanged, 0, -1
}

// step deals with the text at which the scanner stopped, and returns how many
// bytes it consumed. Unless a starves, it makes progress or sets m.failure.
func (m *mender) step(a *ahead) int {
	switch m.state {
	case inString, inOddString:
		return m.text(a)
	case inEscape, inOddEscape:
		return m.escape(a)
	case afterQuote:
		return m.afterQuote(a)
	case inLineComment, inBlockComment:
		return m.comment(a)
	}
	switch next := a.lex(0); {
	case a.starved:
		return 0
	case m.state == inNumber:
		return m.number(next)
	case next.kind == blank:
		m.fix(fixSpace)
		m.newline = m.newline || next.char == 'n'
		return next.size
	case next.comments():
		return m.openComment(a, next)
	case next.closes() || next.is(')'):
		return m.oddCloser(a, next)
	case m.state == afterValue && !next.is(','):
		return m.separator(a, next)
	case next.kind == mark:
		return m.mark(next)
	case next.kind == quote && m.state != wantColon:
		return m.openString(next)
	case next.kind == word && m.state == wantKey:
		return m.bareKey(a)
	case m.state == wantValue:
		return m.oddScalar(a)
	}
	return m.unexpected()
}

// feed gives the scanner JSON that is not in the text.
func (m *mender) feed(json string) {
	if m.scan(asBytes(json)) < len(json) {
		m.unexpected()
	}
}

func (m *mender) feedByte(c byte) { m.feed(string([]byte{c})) }

func (m *mender) fail(reason string) int {
	m.failure = reason
	return 0
}

func (m *mender) unexpected() int {
	switch {
	case m.state == wantValue:
		return m.fail("expected a value")
	case m.state == wantKey:
		return m.fail("expected a key")
	case m.state == wantColon:
		return m.fail("expected ':'")
	case m.nest.inObject():
		return m.fail("expected ',' or '}'")
	}
	return m.fail("expected ',' or ']'")
}

func (m *mender) fix(kind string) { m.fixes.add(kind, m.pos.offset, m.safe) }

// pointer returns the JSON Pointer of the value being read.
func (m *mender) pointer() string {
	text := m.out[:m.safe]
	switch m.state { // a zero stands for the value that is not yet shown
	case wantValue:
		text = append(slices.Clip(m.out), '0')
	case inNumber:
		text = append(slices.Clip(m.out[:m.start]), '0')
	}
	return new(locator).pointer(text, m.safe)
}

// retract takes back the last byte of the tape, which calls for a reset.
func (m *mender) retract() {
	if m.retractions++; m.retractions > maxRetractions {
		m.fail("too many values end in the wrong place")
	}
	m.safe, m.retracted = len(m.out)-1, true
	m.out = m.out[:m.safe]
}

func (m *mender) last() byte { return m.out[len(m.out)-1] }

func (m *mender) openComment(a *ahead, next lexeme) int {
	i := next.size
	if a.at(i) == ' ' {
		i++
	}
	switch elides := a.has(i, "...") || a.has(i, "…"); {
	case a.starved:
	case elides:
		return m.fail("a comment stands for data that was left out")
	default:
		m.fix(fixComment)
		if m.resume, m.state = m.state, inLineComment; next.kind == blockComment {
			m.state = inBlockComment
		}
	}
	return next.size
}

func (m *mender) comment(a *ahead) int {
	end := "\n"
	if m.state == inBlockComment {
		end = "*/"
	}
	if n := runWithout(a.text, end); n > 0 {
		return n
	}
	if !a.has(0, end) {
		return 1
	}
	m.newline, m.state = m.newline || m.state == inLineComment, m.resume
	return len(end)
}

// separator supplies a missing comma, or the closers that are missing at an edge.
func (m *mender) separator(a *ahead, next lexeme) int {
	if next.kind == edge && !m.guessed {
		m.fix(fixMissingCloser)
		m.closeTo(0)
		return 0
	}
	var missing bool
	if m.nest.inObject() {
		missing = a.afterKey(0) > 0 && (next.kind == quote || m.newline || !isDigit(a.at(0)))
	} else {
		// On one line, 1 000 may be one number, "x" [2] a citation and "" an escaped quote.
		alike := next.kind == quote && m.last() == '"' && len(m.gap) > 0 || next.opens() && m.last() == next.char+('}'-'{')
		missing = alike || m.newline && a.startsValue(0)
	}
	switch {
	case a.starved:
	case missing:
		m.fix(fixMissingComma)
		m.feed(",")
		m.guessed = m.guessed || next.is('[') // or the answer starts again
	default:
		m.unexpected()
	}
	return 0
}

func (m *mender) mark(next lexeme) int {
	switch {
	case m.state == wantValue && (next.opens() || next.is('(')) && len(m.nest.frames) == m.nest.maxDepth:
		m.tooDeep = true
		return m.fail("too deep")
	case m.state == wantValue && next.is('('):
		m.fix(fixTuple)
		m.feed("[")
		*m.nest.oddity() = tuple
	case m.state == wantKey && next.is('{') && m.last() == '{' && *m.nest.oddity() == 0:
		m.fix(fixDoubledBrace)
		*m.nest.oddity() = doubled
	default:
		if m.feedByte(next.char); m.failure != "" {
			return 0
		}
		m.fix(fixPunctuation)
	}
	return next.size
}

func (m *mender) bareKey(a *ahead) int {
	end := a.wordEnd(0)
	size := end
	if next := a.lex(end); next.kind == quote { // only the opening quote is missing
		size += next.size
	}
	if colon := a.afterColon(size); a.starved {
		return 0
	} else if colon == 0 {
		return m.unexpected()
	}
	m.fix(fixBareKey)
	m.feed(`"`)
	m.scan(a.text[:end])
	m.feed(`"`)
	return size
}

func (m *mender) oddScalar(a *ahead) int {
	if c := a.at(0); c == '+' || c == '.' {
		m.start, m.state = len(m.out), inNumber
		return 0
	}
	literal := a.literal(0)
	if a.starved {
		return 0
	}
	if literal == "" {
		return m.unexpected()
	}
	m.fix(fixLiteral)
	m.feed(literal)
	return len(literal)
}

// number ends a number that is misspelt or has something unusual after it.
func (m *mender) number(next lexeme) int {
	if bytes.HasPrefix(m.out[m.start:], []byte("..")) {
		return m.fail("dots stand for something that was left out")
	}
	if next.kind == junk || next.kind == word {
		return m.fail("invalid number")
	}
	if written := m.out[m.start:]; !isNumber(written) {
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
		m.out = append(m.out[:m.start], mended...)
	}
	m.scan(asBytes(" ")) // ends it; a root leaves the space unread
	return 0
}
