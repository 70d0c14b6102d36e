package partialjson

// A rank says how much a candidate's place in the text makes it look like the answer.
type rank uint8

const (
	unranked   rank = iota // never the answer
	unlikely               // a scalar, or not of the hinted type
	inSentence             // among words, or in another language's fence
	standalone             // at the start of a line, or after a colon or tag
)

// A chooser keeps the best candidate so far, and decides what snapshots show: the
// scanner's tape while that may become the answer, and otherwise a saved value.
type chooser struct {
	best outcome

	live       bool   // snapshots show the scanner's tape, not saved
	saved      []byte // an earlier candidate, with its closers; the best one if best.ok
	stable     int    // the length of saved without its closers
	savedFixes fixLog

	resets int
	seen   [readers]int // for each reader, the bytes of the shown tape unchanged since it last looked
}

// The readers of the tape.
const (
	forStable = iota
	forView
	forDecoder
	forIterator
	readers
)

// An outcome is what Close would report now: a value or an error, and its rank.
type outcome struct {
	rank    rank
	ok      bool // saved holds a value of that rank, and nothing contradicts it
	err     error
	repeats bool // the value may hold a key twice
	endLine int  // the line in which more text follows the value, or -1

	candidate                   // which the value was
	tied        bool            // an earlier value was no worse
	asked, fits bool            // whether the guide was asked about the value, and its reply
	keys        map[string]bool // see sharesKey
}

func (c *chooser) restart() {
	c.savedFixes.reset()
	*c = chooser{saved: c.saved[:0], savedFixes: c.savedFixes}
}

func (c *chooser) outranks(r rank) bool { return r > c.best.rank }

// mayShow reports whether a candidate that is likely to win may be shown before it has.
// If it then loses, readers must be sent the best value again, so resets are limited.
func (c *chooser) mayShow() bool { return !c.best.ok || c.resets < maxRetractions }

// wouldChange reports whether an error of rank r would replace the outcome.
func (c *chooser) wouldChange(r rank) bool {
	return r > c.best.rank || r == c.best.rank && c.best.err == nil
}

// refuse makes err the outcome, unless a value of a higher rank is found.
func (c *chooser) refuse(r rank, err error) {
	if c.wouldChange(r) {
		c.best = outcome{rank: r, err: err}
	}
}

// refuseSyntax is refuse with a syntax error, which it builds only if need be.
func (c *chooser) refuseSyntax(r rank, at position, reason string) {
	if c.wouldChange(r) {
		c.refuse(r, at.syntaxError("", reason))
	}
}

// escalate raises the error so far, or else a new one, to the rank that no value beats.
func (c *chooser) escalate(at position) {
	if c.best.err != nil {
		c.best.rank = standalone
	}
	c.refuseSyntax(standalone, at, "a bracket is not closed")
}

// forget discards the outcome so far. Snapshots stay as they are until another value begins.
func (c *chooser) forget() { c.best = outcome{} }

// take makes the mender's closed value the best.
func (c *chooser) take(r rank, from candidate, m *mender) {
	if !c.live {
		c.show()
	}
	c.best = outcome{rank: r, ok: true, repeats: m.nest.repeats, candidate: from}
	c.freeze(m)
}

// withdraw stops showing a candidate that has lost. It stays as the last partial
// if there is no better value to go back to.
func (c *chooser) withdraw(m *mender) {
	switch {
	case !c.live:
	case c.best.ok:
		c.live = false
		c.announce()
	default:
		c.freeze(m)
	}
}

// show makes snapshots follow the scanner's tape.
func (c *chooser) show() {
	if c.live = true; len(c.saved) > 0 {
		c.announce()
	}
}

// freeze moves the scanner's tape to saved. The two swap buffers, so nothing is copied.
func (c *chooser) freeze(m *mender) {
	closed := append(m.out[:m.safe], m.nest.closers[m.nest.top:]...)
	c.live, c.stable = false, m.safe
	c.saved, m.out = closed, c.saved[:0]
	c.savedFixes, m.fixes = m.fixes, c.savedFixes
}

// announce counts a reset.
func (c *chooser) announce() {
	c.resets++
	c.changed(0)
}

// changed notes that the shown tape differs from byte n on.
func (c *chooser) changed(n int) {
	for reader, seen := range c.seen {
		c.seen[reader] = min(seen, n)
	}
}
