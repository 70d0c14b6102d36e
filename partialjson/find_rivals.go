package partialjson

import (
	"bytes"
	"iter"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Which of two different values in a text is the answer.

type verdict uint8

const (
	neitherWins verdict = iota
	earlierWins
	laterWins
	undecided // neither fits the guide, but a third value may
)

// maxFits bounds how many values of one text are put to the guide, since each may cost a validation.
const maxFits = 16

// maxQuoted bounds the bytes of the answer in which a later value is looked for.
const maxQuoted = 1024

// compare judges the closed candidate, of rank r, against the best value so far.
func (f *finder) compare(r rank) verdict {
	best, earlier, later := &f.chooser.best, f.chooser.saved, f.mender.out
	switch {
	case r > best.rank && !f.bestCompetes():
		return laterWins
	case r < best.rank && !f.candidateCompetes(r):
		return earlierWins
	}
	switch earlierFits, laterFits := f.bestFits(), f.fits(later); {
	case f.mender.guide == nil || f.fitsAsked > maxFits || earlierFits && laterFits:
	case laterFits && !f.candidate.introduced && f.sharesKey(later): // two rows, and not a draft and its correction
	case laterFits && (f.declares(later) || !f.declares(earlier)):
		return laterWins
	case earlierFits && !f.declares(later) && !f.sharesKey(later) && (later[0] == '{' || earlier[0] == '{'):
		return earlierWins
	case !earlierFits && !laterFits:
		return undecided
	}
	return neitherWins
}

// bestCompetes reports whether the best value may be the answer, though the candidate outranks it.
func (f *finder) bestCompetes() bool {
	best := &f.chooser.best
	if best.midway || best.mayBeCitation || best.code || best.scalar {
		return false
	}
	return f.chooser.saved[0] == f.mender.out[0] || f.sharesKey(f.mender.out) || f.bestFits()
}

// candidateCompetes reports whether the candidate, of rank r, may be the answer, though the best
// value outranks it. An explanation may quote a part of the answer, or name a list beside an object.
func (f *finder) candidateCompetes(r rank) bool {
	earlier, later, c := f.chooser.saved, f.mender.out, f.candidate
	switch {
	case c.from.line == f.chooser.best.endLine:
		return true
	case c.scalar, c.mayBeCitation && earlier[0] == '{', r == unlikely && f.mender.guide == nil,
		c.amongWords && bytes.Contains(earlier[:min(len(earlier), maxQuoted)], later):
		return false
	}
	return later[0] == '{' || earlier[0] == '[' || f.sharesKey(later) || !c.amongWords && f.fits(later)
}

func (f *finder) fits(value []byte) bool {
	if f.mender.guide == nil {
		return false
	}
	f.fitsAsked++
	return f.fitsAsked <= maxFits && f.mender.guide.Fits(value)
}

func (f *finder) bestFits() bool {
	best := &f.chooser.best
	if !best.asked {
		best.asked, best.fits = true, f.fits(f.chooser.saved)
	}
	return best.fits
}

// declares reports whether the guide declares any of a value's outer keys, for the root or for its elements.
func (f *finder) declares(value []byte) bool {
	g := f.mender.guide
	for key := range outerKeys(value) {
		if memberOf(g, key) != nil || memberOf(elementOf(g), key) != nil {
			return true
		}
	}
	return false
}

// sharesKey reports whether a value, which may be unfinished, has an outer key of the best one, in any letter case.
func (f *finder) sharesKey(value []byte) bool {
	best := &f.chooser.best
	if best.keys == nil {
		best.keys = map[string]bool{}
		for key := range outerKeys(f.chooser.saved) {
			best.keys[strings.ToLower(string(key))] = true
		}
	}
	for key := range outerKeys(value) {
		if best.keys[strings.ToLower(string(key))] {
			return true
		}
	}
	return false
}

// outerKeys yields the keys of those objects in compact JSON that are inside no other object.
func outerKeys(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i, depth := 0, 0; i < len(text); i++ {
			switch text[i] {
			case '{':
				depth++
			case '}':
				depth--
			case '"':
				from := i + 1
				if i = ordered.StringEnd(text, from); depth == 1 && i+1 < len(text) && text[i+1] == ':' && !yield(text[from:i]) {
					return
				}
			}
		}
	}
}
