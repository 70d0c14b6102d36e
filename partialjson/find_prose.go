package partialjson

import "bytes"

// Prose, its brackets, and fences.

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
	f.pastField, f.inKeyLine = f.pastField || f.inKeyLine && f.lead == leadWords && !f.stopped, false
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
