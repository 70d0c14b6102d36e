package partialjson

import (
	"math/bits"
	"unicode/utf8"
)

// maxAhead bounds, in bytes, how far any decision looks.
const maxAhead = 256

// ahead is the text not yet consumed. A step reads what it needs through it, and
// acts only if all of that has arrived. Otherwise it is starved, and runs again
// with more text, which is why no result depends on where chunks split.
type ahead struct {
	text    []byte
	visible int  // how much of text a decision may see
	final   bool // no more text will come
	starved bool // the step looked for text that may yet come
	ended   bool // the step looked past the end of the final text
}

// moveTo makes a ready for a step.
func (a *ahead) moveTo(text []byte) {
	a.text, a.visible, a.starved, a.ended = text, min(len(text), maxAhead), false, false
	if !a.final {
		a.visible = window(len(text))
	}
}

// window returns how many of n waiting bytes are visible. Past 16 it grows by
// doubling, so that a long look is not made again for each byte that arrives.
func window(n int) int {
	if n <= 16 || n >= maxAhead {
		return min(n, maxAhead)
	}
	return 1 << (bits.Len(uint(n)) - 1)
}

// at returns the byte at i, or zero if it is not visible.
func (a *ahead) at(i int) byte {
	if i < a.visible {
		return a.text[i]
	}
	if i < maxAhead {
		a.starved, a.ended = !a.final, a.final
	}
	return 0
}

// starve makes the step wait for more text, if more can come.
func (a *ahead) starve() { a.at(a.visible) }

// atEnd reports whether the text ends at i.
func (a *ahead) atEnd(i int) bool { return a.at(i) == 0 && i < maxAhead && i >= len(a.text) }

func (a *ahead) runeAt(i int) (r rune, size int) {
	if c := a.at(i); c < utf8.RuneSelf {
		return rune(c), 1
	}
	if !utf8.FullRune(a.text[i:a.visible]) {
		a.starve()
	}
	return utf8.DecodeRune(a.text[i:a.visible])
}

// has reports whether lower stands at i, in any letter case.
func (a *ahead) has(i int, lower string) bool {
	for j := range len(lower) {
		if c := a.at(i + j); c != lower[j] && (!isLetter(c) || c|0x20 != lower[j]) {
			return false
		}
	}
	return true
}

// skip returns the end of the run of bytes at i that are in the set.
func (a *ahead) skip(i int, in func(byte) bool) int {
	for in(a.at(i)) {
		i++
	}
	return i
}

func (a *ahead) skipSpace(i int) int {
	for classes[a.at(i)] == classSpace {
		i++
	}
	return i
}
