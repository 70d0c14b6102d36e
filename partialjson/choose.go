package partialjson

// A rank says how much a candidate's place in the text makes it look like the answer.
type rank uint8

const (
	unranked   rank = iota // never the answer
	unlikely               // a scalar, or not of the hinted type
	inSentence             // among words, or in another language's fence
	standalone             // at the start of a line, or after a colon or tag
)

// A chooser keeps the best candidate so far, and decides what is on show: the
// scanner's tape while that may become the answer, and otherwise a still.
type chooser struct {
	best verdict

	live     bool
	still    []byte // closed; the best value if best.ok
	stable   int    // the length of still without its closers
	stillLog fixLog

	resets int
	seen   [readers]int // how much of the tape on show is as each reader last saw it
}

// The readers of the tape.
const (
	forStable = iota
	forView
	forDecoder
	forIterator
	readers
)

type verdict struct {
	rank    rank
	ok      bool // still holds a value of that rank, and nothing contradicts it
	err     error
	repeats bool
	endLine int // the line in which more text follows the value, or -1
}

func (c *chooser) restart() {
	c.stillLog.reset()
	*c = chooser{still: c.still[:0], stillLog: c.stillLog}
}

func (c *chooser) outranks(r rank) bool { return r > c.best.rank }

// mayShow reports whether a candidate of rank r may go on show before it has won.
// One that then loses costs readers the best value again, so that has a bound.
func (c *chooser) mayShow(r rank) bool {
	return c.outranks(r) && (!c.best.ok || c.resets < maxRetractions)
}

// heeds reports whether an error of rank r would change the outcome.
func (c *chooser) heeds(r rank) bool { return r > c.best.rank || r == c.best.rank && c.best.err == nil }

// refuse makes err the outcome, unless a value of a higher rank is found.
func (c *chooser) refuse(r rank, err error) {
	if c.heeds(r) {
		c.best = verdict{rank: r, err: err}
	}
}

// object is refuse with a syntax error, which it builds only if need be.
func (c *chooser) object(r rank, at position, reason string) {
	if c.heeds(r) {
		c.refuse(r, at.syntaxError("", reason))
	}
}

// escalate makes an error final.
func (c *chooser) escalate(at position) {
	if c.best.err != nil {
		c.best.rank = standalone
	}
	c.object(standalone, at, "a bracket is not closed")
}

// forget discards the outcome so far. What is on show stays until there is more.
func (c *chooser) forget() { c.best = verdict{} }

// take makes the mender's closed value the best.
func (c *chooser) take(r rank, m *mender) {
	if !c.live {
		c.show()
	}
	c.best = verdict{rank: r, ok: true, repeats: m.repeats}
	c.freeze(m)
}

// withdraw takes a candidate that has lost off show, if there is a better one.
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

// show puts the scanner's tape on show.
func (c *chooser) show() {
	if c.live = true; len(c.still) > 0 {
		c.announce()
	}
}

// freeze turns the tape on show into the still, by trading buffers.
func (c *chooser) freeze(m *mender) {
	closed := append(m.out[:m.safe], m.closers[m.top:]...)
	c.live, c.stable = false, m.safe
	c.still, m.out = closed, c.still[:0]
	c.stillLog, m.fixes = m.fixes, c.stillLog
}

func (c *chooser) announce() {
	c.resets++
	c.changed(0)
}

// changed notes that the tape on show differs from byte n on.
func (c *chooser) changed(n int) {
	for reader, seen := range c.seen {
		c.seen[reader] = min(seen, n)
	}
}
