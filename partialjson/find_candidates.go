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
	if likely && wanted && f.outranks(c.rank) && (!c.scalar || len(f.still) == 0) {
		f.show()
	}
	return 0
}

// abandon gives up on the candidate at the place where it failed.
func (f *finder) abandon(cutOff bool) {
	// Brackets in prose fail early: {name}, [see above], [0, 10).
	meant := f.strict || !f.scalar && (bytes.Contains(f.out, []byte(`":`)) || f.out[0] == '[' && bytes.IndexByte(f.out, '"') > 0)
	rank := f.rank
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
	if (meant || cutOff || !f.scalar && f.lead == leadNothing && len(f.out) > 1) && f.heeds(rank) {
		if cutOff {
			f.refuse(rank, ErrTruncated)
		} else {
			f.refuse(rank, f.syntaxError(f.pointer(), f.failure))
		}
	}
	if meant {
		f.loose, f.broken = 0, f.fence != codeFence
	}
	f.loose += len(f.frames)
	f.bracket = len(f.out) == 1 && f.out[0] == '['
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
	case next.kind == quote:
		joins, continues = root == '{' && a.startsMember(0), len(f.gap) == 0 && !f.quoted
	}
	switch cutOff := i > 0 && a.atEnd(i); {
	case a.starved:
	case cutOff:
		f.reject(ErrTruncated)
	case joins && len(f.out) > 2:
		f.zone = inValue
		f.reopen()
		f.afterMending(a)
	case next.closes() && f.loose == 0 && !f.guessed:
		f.fix(fixExtraCloser)
		return next.size
	case joins || continues || next.closes():
		f.reject(f.syntaxError("", "the value goes on after its end"))
	default:
		f.settle(f.broke || next.kind == edge)
	}
	return 0
}

// scalarTail keeps a string, number or literal only if it stands quite alone.
func (f *finder) scalarTail(a *ahead, next lexeme) int {
	switch {
	case a.starved:
	case next.kind == edge:
		f.settle(true)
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
	f.refuse(f.finalRank(true), err)
	f.drop()
}

// settle offers the closed candidate as the answer.
func (f *finder) settle(endsLine bool) {
	rank, broke := f.finalRank(endsLine), f.broke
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
		// A later value that starts as the answer does may be a correction.
		if rank == f.best.rank || f.best.ok && sameFirstKey(f.out, f.still) {
			f.object(f.best.rank, f.from, "the text holds more than one JSON value")
		}
		f.drop()
	}
	if broke {
		f.lead = leadNothing
	}
}

// finalRank demotes what is as likely to be a citation, a range or a checkbox:
// an empty container, or a list of one or two numbers.
func (f *finder) finalRank(endsLine bool) rank {
	inside := f.out[min(1, len(f.out)):max(len(f.out)-1, 1)]
	slight := !f.scalar && len(inside) < 24 && bytes.Count(inside, []byte(",")) < 2 && len(bytes.Trim(inside, "0123456789.,-")) == 0
	switch {
	case !slight:
		return f.rank
	case !endsLine || f.lead == leadWords:
		return unranked
	case f.lead == leadColon:
		return min(f.rank, inSentence)
	}
	return f.rank
}

func sameFirstKey(a, b []byte) bool {
	n := bytes.Index(a, []byte(`":`))
	return n > 0 && bytes.HasPrefix(b, a[:n+2])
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
		f.settle(true)
	default:
		f.abandon(true)
	}
}
