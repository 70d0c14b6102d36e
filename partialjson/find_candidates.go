package partialjson

import "bytes"

// A candidate is a value in the text that may be the answer.
type candidate struct {
	from          position
	rank          rank
	scalar        bool
	quoted        bool // a quote stands just before it
	code          bool // it is in another language's fence
	pastStart     bool // as in surroundings, before it began
	mayBeCitation bool // or a checkbox; see [finder.finalRank]
	sure          bool // see [finder.isSure]
	setting
}

// begin starts a candidate at next, and shows it at once if it is likely to win.
func (f *finder) begin(a *ahead, next lexeme) int {
	wanted := f.hint == AnyRoot || f.hint == ObjectRoot && next.is('{') || f.hint == ArrayRoot && next.is('[')
	likely := wanted && f.lead != leadWords
	if !likely && (wanted || f.mender.guide != nil && next.opens()) { // the guide's owner may convert it
		i := a.skipSpace(next.size)
		first := a.lex(i)
		likely = first.kind == quote || first.opens() || next.is('{') && a.afterKey(i) > 0
	}
	if a.starved {
		return 0
	}
	c := candidate{rank: standalone, scalar: !next.opens(), quoted: f.prev == '"', code: f.fence == codeFence}
	switch {
	case c.scalar || !wanted:
		c.rank = unlikely
	case f.lead == leadWords || c.code:
		c.rank = inSentence
	}
	f.start(c)
	best := f.chooser.best
	mayWin := f.chooser.outranks(c.rank) || best.ok && c.rank == best.rank && f.mender.guide != nil && !f.bestFits()
	if likely && mayWin && f.chooser.mayShow() && (!c.scalar || len(f.chooser.saved) == 0) {
		f.chooser.show()
	}
	return 0
}

// start has the mender read c from here on.
func (f *finder) start(c candidate) {
	c.from, c.pastStart = f.mender.pos, f.pastStart
	c.setting = setting{
		label: f.label, introduced: f.introduced, amongWords: f.lead == leadWords && !f.stopped,
		pastClause: f.pastClause, inBlock: f.inBlock, pastField: f.pastField, disowned: f.leadIn.disowns(c.scalar),
	}
	f.leadIn.latest = f.leadIn.latest[:0]
	c.sure = f.isSure(c)
	f.candidate, f.zone, f.introduced = c, inValue, false
	f.noteContent()
	f.mender.begin()
}

// abandon gives up on the candidate at the place where it failed.
func (f *finder) abandon(cutOff bool) {
	wasJSON, lone := f.lookedLikeJSON(), string(f.mender.out) == "["
	reported := wasJSON || cutOff || !f.candidate.scalar && !lone && f.lead == leadNothing
	rank := f.failedRank(wasJSON, cutOff)
	if wasJSON && f.chooser.best.ok && !f.candidate.code && f.sharesKey(f.mender.out) { // it may be a correction
		rank = max(rank, f.chooser.best.rank)
	}
	switch {
	case !reported || !f.chooser.wouldChange(rank):
	case cutOff:
		f.chooser.refuse(rank, ErrTruncated)
	default:
		f.chooser.refuse(rank, f.mender.pos.syntaxError(f.mender.pointer(), f.mender.failure))
	}
	switch {
	case f.candidate.scalar:
	case f.fence != codeFence && (wasJSON || f.candidate.rank == standalone && f.mender.out[0] == '{'):
		f.unclosed, f.within, f.sawBroken = len(f.mender.nest.frames), withinBroken, true
	default:
		f.unclosed, f.within = f.unclosed+len(f.mender.nest.frames), withinProse
		f.sawBroken = f.sawBroken || f.candidate.rank == standalone && !lone
	}
	f.bracket = lone && !cutOff
	f.drop()
}

// lookedLikeJSON reports whether the failed candidate was JSON at all. Brackets in prose
// fail early: {name}, [see above], [0, 10).
func (f *finder) lookedLikeJSON() bool {
	switch {
	case f.strict:
		return true
	case f.candidate.scalar:
		return false
	case f.candidate.rank == standalone && f.candidate.from.line < f.mender.pos.line:
		return true
	case f.mender.out[0] == '[':
		return bytes.IndexByte(f.mender.out, '"') > 0
	}
	return bytes.Contains(f.mender.out, []byte(`":`))
}

// failedRank returns the rank that a value must exceed to be taken despite the failure.
func (f *finder) failedRank(wasJSON, cutOff bool) rank {
	switch {
	case cutOff && wasJSON && f.candidate.rank == inSentence:
		return standalone
	case cutOff && (wasJSON || f.lead == leadNothing):
		return f.candidate.rank
	case !wasJSON || f.fence == codeFence:
		return unranked
	case f.lead != leadNothing && f.candidate.from.line == f.mender.pos.line:
		return min(f.candidate.rank, inSentence)
	case f.candidate.rank == inSentence:
		return standalone
	}
	return f.candidate.rank
}

// drop returns to prose without the candidate.
func (f *finder) drop() {
	f.chooser.withdraw(&f.mender)
	if !f.bracket {
		f.skipped(fixProse)
	}
	f.leave()
}

func (f *finder) leave() {
	f.zone, f.mender.state, f.lead, f.prev = inProse, idle, leadWords, 0
}

// tail reads what follows a closed value, until it is clear that the value has
// really ended.
func (f *finder) tail(a *ahead) int {
	c := a.at(0)
	if classes[c] == classSpace {
		f.mender.newline, f.mender.gap = f.mender.newline || c == '\n', append(f.mender.gap[:0], c)
		return 1
	}
	next := a.lex(0)
	if f.candidate.scalar {
		return f.scalarTail(a, next)
	}
	i := 0
	if next.is(',') {
		i = a.skipSpace(next.size)
	}
	following, root := a.lex(i), f.mender.out[0]
	var joins, continues bool
	switch {
	case i > 0 && root == '[':
		joins = (following.is('{') || following.kind == quote) && a.at(i) == f.mender.out[1]
		continues = a.startsValue(i)
	case i > 0:
		joins, continues = a.afterKey(i) > 0, following.kind == quote || following.opens()
	case next.kind == quote:
		joins, continues = root == '{' && a.startsMember(0), len(f.mender.gap) == 0 && !f.candidate.quoted
	}
	continues = continues || f.mender.guessed && !f.mender.newline && a.startsValue(0) // the closer was not the root's after all
	setting := f.lookPast(a)
	switch cutOff := i > 0 && a.atEnd(i); {
	case a.starved:
	case cutOff:
		f.reject(ErrTruncated)
	case root == '{' && following.is('{') && !f.candidate.amongWords && !f.candidate.code && f.mender.wantsRows():
		f.zone, f.candidate.rank = inValue, standalone
		f.mender.openRows()
		f.afterMending(a)
		if !f.chooser.live && f.chooser.outranks(standalone) && f.chooser.mayShow() {
			f.chooser.show()
		}
	case joins && len(f.mender.out) > 2 && !f.mender.guessed && !f.mender.couldCloseEarlier():
		f.zone = inValue
		f.mender.reopen()
		f.afterMending(a)
	case next.closes() && f.unclosed == 0 && !f.mender.guessed && !f.sawBroken && f.chooser.outranks(f.candidate.rank) && !f.mender.closedTooEarly():
		f.mender.fix(fixExtraCloser)
		return next.size
	case joins || continues || next.closes():
		f.reject(f.mender.pos.syntaxError("", "the value goes on after its end"))
	default:
		f.candidate.setting = setting
		f.offer(next)
	}
	return 0
}

// scalarTail keeps a string, number or literal only if it stands quite alone.
func (f *finder) scalarTail(a *ahead, next lexeme) int {
	switch {
	case a.starved:
	case next.kind == edge:
		f.offer(next)
	case next.is(':') && f.mender.out[0] == '"':
		f.chooser.refuseSyntax(standalone, f.candidate.from, "a member stands outside any object")
		f.drop()
	case bytes.LastIndexAny(f.mender.out, "{[") > bytes.LastIndexAny(f.mender.out, "}]"): // the rest would be a part of it
		f.chooser.refuseSyntax(standalone, f.candidate.from, "the JSON is inside quotes")
		f.drop()
	default:
		f.drop()
	}
	return 0
}

// reject gives up on a candidate that had closed.
func (f *finder) reject(err error) {
	f.chooser.refuse(f.finalRank(textEnd), err)
	f.drop()
}

var textEnd = lexeme{kind: edge}

const twoValues = "the text holds more than one JSON value"

// offer gives the closed candidate to the chooser. Next is what follows it in the text.
func (f *finder) offer(next lexeme) {
	rank, newline, best := f.finalRank(next), f.mender.newline, f.chooser.best
	f.candidate.mayBeCitation = rank < f.candidate.rank
	switch same := best.ok && bytes.Equal(f.mender.out, f.chooser.saved); {
	case rank == unranked:
		if f.lead == leadNothing && next.is('[') { // as likely the first of two lists
			f.chooser.refuseSyntax(inSentence, f.mender.pos, twoValues)
		}
		f.drop()
	case f.mender.onlyRepeatsRow():
		f.reject(f.candidate.from.syntaxError("", "the same object again may or may not be another row"))
	case f.chooser.outranks(rank) && (same || !best.ok):
		f.take(rank)
	case same:
		f.skipped(fixRepeat)
		f.chooser.withdraw(&f.mender)
		f.leave()
	case !best.ok:
		f.drop()
	default:
		f.contest(rank)
	}
	if newline {
		f.lead = leadNothing
	}
}

// contest settles which of the closed candidate and a different best value remains.
func (f *finder) contest(r rank) {
	highest := max(r, f.chooser.best.rank)
	switch v := f.compare(r); v {
	case laterWins, undecided:
		f.take(highest)
		f.chooser.best.tied = v == undecided
	case neitherWins:
		f.chooser.refuseSyntax(highest, f.candidate.from, twoValues)
		f.drop()
	case earlierWins:
		f.drop()
	}
}

// take makes the closed candidate the best value.
func (f *finder) take(r rank) {
	if f.chooser.best.ok {
		f.skipped(fixProse) // which is what the earlier value has become
	}
	f.chooser.take(r, f.candidate, &f.mender)
	if f.chooser.best.endLine = f.mender.pos.line; f.mender.newline {
		f.chooser.best.endLine = -1
	}
	f.unclosed = 0
	f.leave()
}

// maxSlight bounds the bytes inside a list of numbers that may be a citation.
const maxSlight = 24

// finalRank demotes what is as likely to be a citation, a range or a checkbox: an
// empty container, one or two numbers, or any list of numbers between words.
func (f *finder) finalRank(next lexeme) rank {
	if f.candidate.scalar {
		return f.candidate.rank
	}
	inside, commas := f.mender.out[1:len(f.mender.out)-1], 0
	for _, c := range inside {
		if c == ',' {
			commas++
		} else if !numeric[c] {
			return f.candidate.rank
		}
	}
	switch mayBeCitation, endsLine := len(inside) < maxSlight && commas < 2, f.mender.newline || next.kind == edge; {
	case !endsLine && f.lead == leadWords && (next.kind == word || next.is(',')):
		return unranked
	case !mayBeCitation:
		return f.candidate.rank
	case !endsLine || f.lead == leadWords:
		return unranked
	case f.lead == leadColon:
		return min(f.candidate.rank, inSentence)
	}
	return f.candidate.rank
}

// finish ends the text.
func (f *finder) finish() {
	if f.zone == inValue && f.candidate.scalar && f.mender.state == inNumber {
		f.mender.number(lexeme{kind: blank})
	}
	if f.zone == inValue && f.mender.afterRow() && f.fence == noFence && !f.hasSkipped(fixTag) {
		f.mender.closeTo(0) // JSON Lines is whole after any row
	}
	switch {
	case f.zone == inReasoning:
		f.chooser.refuse(standalone, ErrTruncated)
	case f.zone == inProse:
	case f.mender.state == idle:
		f.offer(textEnd)
	default:
		f.abandon(true)
	}
	if best := f.chooser.best; best.ok {
		if reason := f.doubt(); reason != "" {
			f.chooser.refuseSyntax(best.rank, best.from, reason)
		}
	}
}
