package partialjson

import (
	"math"
	"slices"
)

// A mender takes over where its scanner stops. It feeds the scanner the JSON that
// the model meant, so the grammar is written once and the tape stays valid. In its
// names, "odd" means not as JSON has it, and an "edge" is a fence or a closing tag.
type mender struct {
	scanner
	fixes   fixLog
	failure string // why the value cannot be read, once that is known
	tooDeep bool

	guide  Guide
	guides []guidedFrame // by depth; see containerGuide
	latest expectation   // see expected
	latex  bool          // see Parser.Careful

	str         oddString
	mayOmitData bool  // the comment stands where more data could, so it may replace some
	bareEnd     int   // where in the output the last unquoted string ends
	firstRow    int   // where the first object ends, if the root was made of objects in a row
	resume      state // where a comment began
	guessed     bool  // the nesting was inferred, so that a later fault in it shows a wrong guess

	kept        int  // how much of the tape is as it was before this step
	retracted   bool // this step took back something shown
	retractions int
	spent       int // bytes of output that were gone over again
}

// A value may take back what it showed maxRetractions times, since each costs its readers
// the whole value again. A short one may do so until that has come to retractionBytes.
const (
	maxRetractions  = 8
	retractionBytes = 64 << 10
)

const unchanged = math.MaxInt

func (m *mender) begin() {
	m.scanner.begin()
	m.fixes.reset()
	m.failure, m.guessed, m.kept, m.retractions, m.str.start = "", false, unchanged, 0, -1
	m.bareEnd, m.firstRow, m.spent = -1, 0, 0
	m.forgetGuides()
	if m.latex {
		m.doubted = doubtLaTeX
	}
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
	case afterAside:
		return m.afterAside(a)
	}
	switch next := a.lex(0); {
	case a.starved:
		return 0
	case m.state == inNumber:
		return m.oddNumber(a, next)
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
	case m.state == wantKey && next.is(','):
		m.fix(fixExtraComma)
		return next.size
	case m.state == wantKey && next.is('{') && m.last() == ',':
		return m.nextRow(a)
	case m.state == wantKey && m.followsGroup(a):
		return m.groupedNumber(a, ',', 0)
	case next.kind == mark:
		return m.mark(next)
	case next.kind == quote && m.state != wantColon:
		m.openString(next.char)
		return next.size
	case next.kind == word && m.state == wantKey:
		return m.bareKey(a)
	case m.state == wantValue:
		return m.oddScalar(a, next)
	case m.state == wantColon && next.kind == word:
		return m.colonInKey()
	}
	return m.unexpected()
}

// feed gives the scanner JSON that is not in the text.
func (m *mender) feed(json string) {
	if m.insert(asBytes(json)) < len(json) {
		m.unexpected()
	}
}

// insert is scan without moving the position in the text.
func (m *mender) insert(json []byte) int {
	offset, trailing := m.pos.offset, m.pos.trailing
	n := m.scan(json)
	m.pos.offset, m.pos.trailing = offset, trailing
	return n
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

// takeBack notes that the tape no longer extends what was shown, which calls for a reset.
func (m *mender) takeBack() {
	m.retracted, m.retractions, m.spent = true, m.retractions+1, m.spent+len(m.out)
	if m.retractions > maxRetractions && m.spent > retractionBytes {
		m.fail(tooManyGuesses)
	}
}

// spend reports whether so many bytes of output may be gone over again, and fails if not.
func (m *mender) spend(bytes int) bool {
	if m.spent += bytes; m.spent > retractionBytes+2*maxRetractions*len(m.out) {
		m.fail(tooManyGuesses)
	}
	return m.failure == ""
}

const tooManyGuesses = "too many values end in the wrong place"

// retract takes back the last byte of the tape.
func (m *mender) retract() {
	m.takeBack()
	m.safe = len(m.out) - 1
	m.out = m.out[:m.safe]
}

func (m *mender) last() byte { return m.out[len(m.out)-1] }

// separator supplies a missing comma, or the closers that are missing at an edge.
func (m *mender) separator(a *ahead, next lexeme) int {
	if next.kind == edge && !m.guessed {
		m.supplyClosers(0)
		return 0
	}
	if next.is(':') && !m.nest.inObject() {
		return m.keyInList()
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
		m.nest.innermost().oddity = tuple
	case m.state == wantKey && next.is('{') && m.last() == '{' && m.nest.innermost().oddity == 0:
		m.fix(fixDoubledBrace)
		m.nest.innermost().oddity = doubled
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
	m.writeBareKey(a.text[:end], m.pos.offset)
	return size
}

// writeBareKey writes a word that stands at an offset in the text as a key.
func (m *mender) writeBareKey(name []byte, offset int) {
	m.fixes.add(fixBareKey, offset, m.safe)
	m.start, m.isKey, m.state = len(m.out), true, wantColon
	m.out = append(append(append(m.out, '"'), name...), '"')
	m.nest.keys = append(m.nest.keys, span{m.start, len(m.out)})
}

func (m *mender) oddScalar(a *ahead, next lexeme) int {
	literal := a.literal(0)
	switch c := a.at(0); {
	case a.starved:
		return 0
	case c == '+' || c == '.':
		m.start, m.state, m.phase = len(m.out), inNumber, beforeNumber
		return 0
	case c == '`' && next.kind != edge:
		m.feed(`"`)
		m.openBlock("`")
		return 1
	case literal == "" && m.wantsString():
		return m.bareString(a, len(m.out))
	case literal == "":
		return m.unexpected()
	}
	m.fix(fixLiteral)
	m.feed(literal)
	return len(literal)
}
