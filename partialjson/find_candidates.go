package partialjson

import "bytes"

// A candidate is a value in the text that may be the answer.
type candidate struct {
	from   position
	rank   rank
	scalar bool
	quoted bool // a quote stands just before it
}

// begin starts the scanner at next.
func (f *finder) begin(a *ahead, next lexeme) int {
	likely := f.lead != leadWords
	if !likely {
		i := a.skipSpace(next.size)
		first := a.lex(i)
		likely = first.kind == quote || first.opens() || next.is('{') && a.afterKey(i) > 0
	}
	if a.starved {
		return 0
	}
	c := candidate{from: f.position, rank: standalone, scalar: !next.opens(), quoted: f.prevOnLine() == '"'}
	wanted := f.hint == AnyRoot || f.hint == ObjectRoot && next.is('{') || f.hint == ArrayRoot && next.is('[')
	switch {
	case c.scalar || !wanted:
		c.rank = unlikely
	case f.lead == leadWords || f.fence == codeFence:
		c.rank = inSentence
	}
	f.candidate, f.zone, f.stale = c, inValue, true
	f.mender.begin()
	if likely && wanted && f.mayShow(c.rank) && (!c.scalar || len(f.still) == 0) {
		f.show()
	}
	return 0
}

// abandon gives up on the candidate at the place where it failed.
func (f *finder) abandon(cutOff bool) {
	meant, lone := f.wasMeant(), string(f.out) == "["
	reported := meant || cutOff || !f.scalar && !lone && f.lead == leadNothing
	switch rank := f.failedRank(meant, cutOff); {
	case !reported || !f.heeds(rank):
	case cutOff:
		f.refuse(rank, ErrTruncated)
	default:
		f.refuse(rank, f.syntaxError(f.pointer(), f.failure))
	}
	switch {
	case f.scalar:
	case f.fence != codeFence && (meant || f.rank == standalone && f.out[0] == '{'):
		f.loose, f.within, f.wrecked = len(f.frames), withinBroken, true
	default:
		f.loose, f.within = f.loose+len(f.frames), withinProse
		f.wrecked = f.wrecked || f.rank == standalone && !lone
	}
	f.bracket = lone && !cutOff
	f.drop()
}

// wasMeant reports whether the failed candidate was JSON at all. Brackets in prose
// fail early: {name}, [see above], [0, 10).
func (f *finder) wasMeant() bool {
	switch {
	case f.strict:
		return true
	case f.scalar:
		return false
	case f.rank == standalone && f.from.line < f.line:
		return true
	case f.out[0] == '[':
		return bytes.IndexByte(f.out, '"') > 0
	}
	return bytes.Contains(f.out, []byte(`":`))
}

// failedRank returns the rank that a value must exceed to be taken despite the failure.
func (f *finder) failedRank(meant, cutOff bool) rank {
	switch {
	case cutOff && meant && f.rank == inSentence:
		return standalone
	case cutOff && (meant || f.lead == leadNothing):
		return f.rank
	case !meant || f.fence == codeFence:
		return unranked
	case f.lead != leadNothing && f.from.line == f.line:
		return min(f.rank, inSentence)
	case f.rank == inSentence:
		return standalone
	}
	return f.rank
}

// drop returns to prose without the candidate.
func (f *finder) drop() {
	f.withdraw(&f.mender)
	if !f.bracket {
		f.skipped(fixProse)
	}
	f.leave()
}

func (f *finder) leave() {
	f.zone, f.state, f.lead, f.prev = inProse, idle, leadWords, 0
}

// tail reads what follows a closed value, until it is clear that the value has
// really ended.
func (f *finder) tail(a *ahead) int {
	c := a.at(0)
	if classes[c] == classSpace {
		f.broke, f.gap = f.broke || c == '\n', append(f.gap[:0], c)
		return 1
	}
	next := a.lex(0)
	if f.scalar {
		return f.scalarTail(a, next)
	}
	i := 0
	if next.is(',') {
		i = a.skipSpace(next.size)
	}
	following, root := a.lex(i), f.out[0]
	var joins, continues bool
	switch {
	case i > 0 && root == '[':
		joins = (following.is('{') || following.kind == quote) && a.at(i) == f.out[1]
		continues = a.startsValue(i)
	case i > 0:
		joins, continues = a.afterKey(i) > 0, following.kind == quote || following.opens()
	case next.kind == quote:
		joins, continues = root == '{' && a.startsMember(0), len(f.gap) == 0 && !f.quoted
	}
	switch cutOff := i > 0 && a.atEnd(i); {
	case a.starved:
	case cutOff:
		f.reject(ErrTruncated)
	case joins && len(f.out) > 2 && !f.guessed && !f.couldCloseEarlier():
		f.zone = inValue
		f.reopen()
		f.afterMending(a)
	case next.closes() && f.loose == 0 && !f.guessed && !f.wrecked && f.outranks(f.rank):
		f.fix(fixExtraCloser)
		return next.size
	case joins || continues || next.closes():
		f.reject(f.syntaxError("", "the value goes on after its end"))
	default:
		f.settle(next)
	}
	return 0
}

// scalarTail keeps a string, number or literal only if it stands quite alone.
func (f *finder) scalarTail(a *ahead, next lexeme) int {
	switch {
	case a.starved:
	case next.kind == edge:
		f.settle(next)
	case next.is(':') && f.out[0] == '"':
		f.object(standalone, f.from, "a member stands outside any object")
		f.drop()
	default:
		f.drop()
	}
	return 0
}

// reject gives up on a candidate that had closed.
func (f *finder) reject(err error) {
	f.refuse(f.finalRank(textEnd), err)
	f.drop()
}

var textEnd = lexeme{kind: edge}

const twoValues = "the text holds more than one JSON value"

// settle offers as the answer the closed candidate, after which next stands.
func (f *finder) settle(next lexeme) {
	rank, broke := f.finalRank(next), f.broke
	switch {
	case rank == unranked:
		if f.lead == leadNothing && next.is('[') { // as likely the first of two lists
			f.object(inSentence, f.position, twoValues)
		}
		f.drop()
	case f.outranks(rank):
		if f.best.ok {
			f.skipped(fixProse) // which is what the earlier value has become
		}
		f.take(rank, &f.mender)
		if f.best.endLine = f.line; broke {
			f.best.endLine = -1
		}
		f.loose = 0
		f.leave()
	case f.best.ok && bytes.Equal(f.out, f.still):
		f.skipped(fixRepeat)
		f.withdraw(&f.mender)
		f.leave()
	default:
		if rank == f.best.rank || f.best.ok && (f.from.line == f.best.endLine || mayCorrect(f.out, f.still)) {
			f.object(f.best.rank, f.from, twoValues)
		}
		f.drop()
	}
	if broke {
		f.lead = leadNothing
	}
}

// finalRank demotes what is as likely to be a citation, a range or a checkbox: an
// empty container, one or two numbers, or any list of numbers between words.
func (f *finder) finalRank(next lexeme) rank {
	if f.scalar {
		return f.rank
	}
	inside, commas := f.out[1:len(f.out)-1], 0
	for _, c := range inside {
		if c == ',' {
			commas++
		} else if !numeric[c] {
			return f.rank
		}
	}
	switch slight, endsLine := len(inside) < 24 && commas < 2, f.broke || next.kind == edge; {
	case !endsLine && f.lead == leadWords && (next.kind == word || next.is(',')):
		return unranked
	case !slight:
		return f.rank
	case !endsLine || f.lead == leadWords:
		return unranked
	case f.lead == leadColon:
		return min(f.rank, inSentence)
	}
	return f.rank
}

// mayCorrect reports whether a later value starts with a key or element that is
// near the start of the answer, and does not merely quote a part of it.
func mayCorrect(later, answer []byte) bool {
	start, end := answer[:min(len(answer), maxAhead)], ","
	if later[0] == '{' {
		end = `":`
	}
	n := bytes.Index(later, []byte(end))
	return n > 0 && later[0] == answer[0] && bytes.Contains(start, later[1:n+len(end)]) && !bytes.Contains(start, later)
}

// finish ends the text.
func (f *finder) finish() {
	if f.zone == inValue && f.scalar && f.state == inNumber {
		f.number(lexeme{kind: blank})
	}
	switch {
	case f.zone == inReasoning:
		f.refuse(standalone, ErrTruncated)
	case f.zone == inProse:
	case f.state == idle:
		f.settle(textEnd)
	default:
		f.abandon(true)
	}
}
