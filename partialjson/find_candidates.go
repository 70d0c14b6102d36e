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
	// Brackets in prose fail early: {name}, [see above], [0, 10).
	meant := f.strict || !f.scalar && (f.rank == standalone && f.from.line < f.line ||
		len(f.out) > 1 && (bytes.Contains(f.out, []byte(`":`)) || f.out[0] == '[' && bytes.IndexByte(f.out, '"') > 0))
	rank, lone := f.rank, string(f.out) == "["
	switch {
	case cutOff && meant && rank == inSentence:
		rank = standalone
	case cutOff && (meant || f.lead == leadNothing):
	case !meant || f.fence == codeFence:
		rank = unranked
	case f.lead != leadNothing && f.from.line == f.line:
		rank = min(rank, inSentence)
	case rank == inSentence:
		rank = standalone
	}
	if (meant || cutOff || !f.scalar && f.lead == leadNothing && !lone) && f.heeds(rank) {
		if cutOff {
			f.refuse(rank, ErrTruncated)
		} else {
			f.refuse(rank, f.syntaxError(f.pointer(), f.failure))
		}
	}
	switch {
	case f.fence != codeFence && (meant || f.rank == standalone):
		f.loose, f.within = len(f.frames), withinBroken
		f.wrecked = f.wrecked || !f.scalar && !lone
	case !f.scalar:
		f.loose, f.within = f.loose+len(f.frames), withinSentence
	}
	f.bracket = lone && !cutOff
	f.drop()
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
	case f.guessed:
		continues = a.startsValue(0)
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

// settle offers as the answer the closed candidate, after which next stands.
func (f *finder) settle(next lexeme) {
	rank, broke := f.finalRank(next), f.broke
	switch {
	case rank == unranked:
		f.drop()
	case f.outranks(rank):
		f.take(rank, &f.mender)
		f.loose = 0
		f.leave()
	case f.best.ok && bytes.Equal(f.out, f.still):
		f.skipped(fixRepeat)
		f.withdraw(&f.mender)
		f.leave()
	default:
		if rank == f.best.rank || f.best.ok && mayCorrect(f.out, f.still) {
			f.object(f.best.rank, f.from, "the text holds more than one JSON value")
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
	case !endsLine && f.lead == leadWords && next.kind == word:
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
