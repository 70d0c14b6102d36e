package partialjson

import (
	"bytes"

	"github.com/streamproxy/streamproxy/internal/reasoning"
)

// The finder decides which part of a model's text is the answer.
//
// It reads prose, fences, tags and reasoning itself. Wherever a value may begin it
// starts a candidate, ranks it by where it stands, and has the mender read it. Once
// the candidate has closed, and the next text shows that it does not go on, it is
// offered to the chooser, which keeps the best so far. An error has a rank too, so
// a broken answer outweighs a sound illustration. For example:
//
//	text           zone         what happens
//	<think>        inProse      a reasoning tag
//	[1]</think>    inReasoning  skipped
//	Like           inProse      words, so a value on this line ranks inSentence
//	{"n": 0}       inValue      a candidate, shown since there is no better one
//	, I get:       inTail       no member follows the comma: it is the best so far
//	{"n": 4}       inValue      standalone after a colon: shown instead, in a reset
//	(end)          inTail       it outranks the first, and is the answer
//
// A step sees at most maxAhead bytes, and changes nothing if it needs some that have
// not arrived (see ahead.go). Text is never revisited, so the work is linear.

// A finder reads the text around values.
type finder struct {
	mender    mender    // reads the candidate, and holds the position in the text
	candidate candidate // the value being read, outside inProse and inReasoning
	chooser   chooser

	surroundings
	hint      Root
	strict    bool
	fitsAsked int    // see maxFits
	around    []Fix  // one for each kind of thing skipped
	leadIn    []byte // the start of the prose, in lower case
}

// surroundings is what the finder remembers of the text outside values.
type surroundings struct {
	zone  zone
	block reasoning.Tag // which opened the reasoning
	fence fence

	pastStart bool // the text or fence began with something else, so no scalar can be the answer
	lead      lead
	prev      byte // the last byte of prose that was not blank
	nameEnd   int  // the offset after the last letter or digit of prose, plus one
	unclosed  int  // brackets opened in prose and not yet closed
	within    within
	sawBroken bool // a value could not be read, so a later one may be a piece of it
	bracket   bool // a lone [ has just turned out to be prose, and may begin a [TAG]

	// The rest is for the setting of a value; see find_context.go.
	label                  label // of what comes next
	keys                   int   // lines that began with a word and a colon
	elements               int   // tags that held words or a value
	opened                 bool  // an element has opened, and holds nothing yet
	pastClause             bool  // a clause of prose has ended
	stopped                bool  // a sentence has just ended
	introduced             bool  // there have been words since the last value
	wordStart              int   // the offset of the latest word of prose
	inBlock, blockHasWords bool  // of an unknown tag with which the text began
}

// A zone is the kind of text that the finder is in.
type zone uint8

const (
	inProse zone = iota
	inValue
	inTail // a value has closed; what follows may yet belong to it
	inReasoning
)

type fence uint8

const (
	noFence fence = iota
	jsonFence
	codeFence // of another language
)

// within says what the unclosed brackets belong to. No value begins inside them, since
// it would be only a part of what the model meant.
type within uint8

const (
	withinNothing within = iota // they were left open on an earlier line
	withinProse
	withinBroken // a value that could not be read
)

// A lead is what stands before a place in its line.
type lead uint8

const (
	leadNothing lead = iota
	leadColon
	leadWords
)

// step consumes what the scanner cannot, as mender.step does.
func (f *finder) step(a *ahead) int {
	switch {
	case f.zone == inValue && f.mender.state == idle:
		f.zone = inTail
		return 0
	case f.zone == inValue:
		if n := f.fieldMarker(a); a.starved {
			return 0
		} else if n > 0 {
			f.skipped(fixTag)
			f.chooser.withdraw(&f.mender)
			f.leave()
			f.lead = leadNothing
			return n
		}
		n := f.mender.step(a)
		if f.mender.kept != unchanged || f.mender.retracted || f.mender.failure != "" {
			f.afterMending(a)
		}
		return n
	case f.zone == inTail:
		return f.tail(a)
	case f.zone == inReasoning:
		return f.skipReasoning(a)
	case f.fence == codeFence && f.pastStart:
		return f.code(a)
	}
	return f.prose(a)
}

// afterMending tells the chooser what the mender changed in the tape, and abandons
// the candidate if it failed.
func (f *finder) afterMending(a *ahead) {
	if f.chooser.live && f.mender.retracted {
		f.chooser.announce()
	} else if f.chooser.live {
		f.chooser.changed(f.mender.kept)
	}
	f.mender.kept, f.mender.retracted = unchanged, false
	if f.mender.failure != "" {
		f.abandon(a.ended)
	}
}

// skipped reports, once, that something around the value was left out.
func (f *finder) skipped(kind string) {
	if !f.hasSkipped(kind) {
		f.around = append(f.around, Fix{Kind: kind, Offset: f.mender.pos.offset})
	}
}

func (f *finder) hasSkipped(kind string) bool {
	for _, fix := range f.around {
		if fix.Kind == kind {
			return true
		}
	}
	return false
}

// notable holds the first bytes of all that can matter among words.
var notable = func() [256]bool {
	set := setOf("{}[]()\"'`*<:\n.,;!?=")
	for c := 0xC0; c < len(set); c++ {
		set[c] = true
	}
	return set
}()

func (f *finder) prose(a *ahead) int {
	c := a.at(0)
	switch {
	case classes[c] == classSpace:
		if c == '\n' {
			f.endLine()
		}
		f.bracket, f.wordStart = false, f.mender.pos.offset+1
		return 1
	case f.lead == leadWords && !f.bracket && !notable[c]:
		return f.words(a)
	case f.bracket || c == '<' || c == 0xE2:
		if n := f.tag(a); n > 0 || a.starved {
			return n
		}
	}
	next := a.lex(0)
	if next.kind != edge && !next.opens() && f.mayBeBare() {
		if value, size := f.bareAnswer(a); size > 0 {
			f.beginBare(value)
			return size
		} else if a.starved {
			return 0
		}
	}
	scalar, key := f.startsScalar(a), f.keySize(a)
	wraps := (c == '"' || c == '\'') && (!scalar || f.hint != AnyRoot) && f.lead != leadWords && f.within == withinNothing && quotesValue(a)
	member := next.kind == quote && !scalar && f.within != withinBroken &&
		(f.lead != leadWords || c == '"' || f.prev == ',') && a.startsMember(0)
	quoted := 0
	if c == '"' && f.within != withinNothing {
		quoted = a.stringEnd()
	}
	if a.starved {
		return 0
	}
	f.bracket = false
	switch afterName := f.nameEnd == f.mender.pos.offset+1; { // so a bracket is a subscript or a call
	case wraps:
		f.skipped(fixQuotes)
		f.pastStart, f.prev = true, '"'
		return 1
	case key > 0:
		return f.key(a, key)
	case scalar, next.opens() && f.within == withinNothing && (c != '[' || !afterName):
		return f.begin(a, next)
	case next.kind == edge && c == '`':
		return f.toggleFence(a)
	case next.kind == blank && c != '\\':
		f.skipped(fixSpace)
		return next.size
	case c == '*' || c == '`' || c == '>' && f.lead == leadNothing: // Markdown's marks change nothing
		f.skipped(fixProse)
		return 1
	case member:
		return f.strayMember(a)
	case quoted > 0: // its brackets, fences and tags are only text
		f.skipped(fixProse)
		f.lead, f.prev = leadWords, c
		return quoted
	case next.is(':'):
		f.skipped(fixProse)
		f.pastStart, f.lead, f.prev = true, leadColon, ':'
		return next.size
	case next.opens(), next.is('(') && (afterName || f.within != withinNothing):
		f.unclosed, f.within = f.unclosed+1, max(f.within, withinProse)
	case next.closes(), next.is(')') && f.within != withinNothing: // also ends [0, 10)
		f.strayCloser(next.char)
	}
	return f.words(a)
}

// startsScalar reports whether a string, number or literal is next, and could be the answer.
func (f *finder) startsScalar(a *ahead) bool {
	if f.pastStart || f.within != withinNothing || f.fence == codeFence || f.chooser.best.rank > unlikely {
		return false
	}
	c := a.at(0)
	return c == '"' || classes[c] == classDigit || classes[c] == classLiteral && a.literal(0) != ""
}

// words consumes one notable character, or a run of others.
func (f *finder) words(a *ahead) int {
	f.noteWords()
	n := 0
	if f.lead = leadWords; notable[a.text[0]] {
		r, size := a.runeAt(0)
		f.notePunctuation(r)
		f.prev = a.text[size-1]
		return size
	}
	for ; n < len(a.text) && !notable[a.text[n]]; n++ {
		if c := a.text[n]; classes[c] != classSpace {
			f.prev = c
		} else {
			f.wordStart = f.mender.pos.offset + n + 1
		}
	}
	if isAlnum(a.text[n-1]) {
		f.nameEnd = f.mender.pos.offset + n + 1
	}
	return n
}

func (f *finder) endLine() {
	if f.within == withinBroken && f.unclosed > 0 { // too long for an illustration in a sentence
		f.chooser.escalate(f.mender.pos)
	}
	f.pastClause = f.pastClause || f.lead == leadWords
	if f.lead = leadNothing; f.within == withinBroken || f.prev != ',' && f.prev != '(' && classes[f.prev] != classOpener {
		f.within = withinNothing
	}
}

// strayMember reads a key and colon outside any value. The object that they
// belong to has lost a brace, or a sentence is quoting it.
func (f *finder) strayMember(a *ahead) int {
	n := a.afterKey(0)
	container := a.lex(a.skipSpace(n)).opens()
	if a.starved {
		return 0
	}
	rank := inSentence
	if f.lead == leadNothing {
		rank = standalone
	}
	f.chooser.refuseSyntax(rank, f.mender.pos, "a member stands outside any object")
	f.skipped(fixProse)
	f.pastStart, f.lead, f.prev = true, leadWords, ':'
	if container && f.within == withinNothing {
		f.within, f.unclosed = withinBroken, 0
	}
	return n
}

// strayCloser reads a closer in prose. One that could be the answer's own shows
// that the answer did not end where it seemed to.
func (f *finder) strayCloser(c byte) {
	if f.unclosed > 0 {
		f.closeBracket()
	} else if f.chooser.best.ok && (f.sawBroken || f.chooser.saved[len(f.chooser.saved)-1] == c) {
		f.chooser.refuseSyntax(f.chooser.best.rank, f.mender.pos, "the value goes on after its end")
	}
}

// closeBracket closes a bracket that was opened in prose.
func (f *finder) closeBracket() {
	if f.unclosed--; f.unclosed == 0 {
		f.within = withinNothing
	}
}

func (f *finder) toggleFence(a *ahead) int {
	ticks := len("```")
	for a.at(ticks) == '`' {
		ticks++
	}
	end := ticks
	if isLetter(a.at(end)) {
		end = a.skip(end, isAlnum)
	}
	json := a.has(ticks, "json")
	if a.starved {
		return 0
	}
	f.skipped(fixFence)
	f.endLine()
	f.unclosed, f.within, f.prev = 0, withinNothing, 0
	if !f.opened {
		f.label = noLabel
	}
	switch {
	case f.fence != noFence && !json:
		f.fence, f.pastStart = noFence, true
		return ticks
	case json || end == ticks:
		f.fence = jsonFence
	default:
		f.fence = codeFence
	}
	f.pastStart = false
	return end
}

// code skips to the end of another language's fence.
func (f *finder) code(a *ahead) int {
	if n := runWithout(a.text, "`"); n > 0 {
		return n
	}
	if a.has(0, "```") {
		return f.toggleFence(a)
	}
	return 1
}

// runWithout returns the length of the start of text that lacks end's first byte.
func runWithout(text []byte, end string) int {
	if n := bytes.IndexByte(text, end[0]); n >= 0 {
		return n
	}
	return len(text)
}
