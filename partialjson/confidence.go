package partialjson

// What a parser can say of how far its value is to be trusted. See also [Parser.Settled].

// Resets counts the times that the value was replaced by one that need not
// extend it, because later text showed an earlier reading to be wrong.
func (p *Parser) Resets() int { return p.f.chooser.resets }

// Tentative reports whether the value so far stands where an illustration might,
// among words or in another language's fence, so that a later one could replace it.
func (p *Parser) Tentative() bool {
	if p.f.chooser.live {
		return p.f.candidate.rank < standalone
	}
	return p.f.chooser.best.rank < standalone
}

// Certain reports whether the value so far is surely the answer, and not a draft or an
// illustration: it is not [Parser.Tentative], and the text has no prose, or has a fence
// and does not call the value an illustration. It costs O(1).
func (p *Parser) Certain() bool {
	disowned := p.f.chooser.best.disowned
	if p.f.chooser.live {
		disowned = p.f.candidate.disowned
	}
	return !p.Tentative() && (p.Alone() || p.f.hasSkipped(fixFence) && !disowned)
}

// Alone reports whether no prose stands around the value in the text so far.
// Fences, tags and reasoning are not prose. It costs O(1).
func (p *Parser) Alone() bool { return !p.f.hasSkipped(fixProse) }
