package partialjson

import (
	"strings"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/reasoning"
)

// tag consumes a tag, if one is next.
func (f *finder) tag(a *ahead) int {
	size := tagSize(a, f.bracket)
	if size == 0 {
		return 0
	}
	text, seen := a.text[:a.visible], 0
	if f.bracket {
		text, seen = append([]byte{'['}, text[:size]...), 1
	}
	tag, undecided := reasoning.Read(text)
	if undecided {
		a.starve()
	}
	mention := isAlnum(f.prevOnLine()) && strings.IndexByte(" `.,", a.at(size)) >= 0 // I skip the <think> tag
	if a.starved || text[0] == 0xE2 && (tag.Size == 0 || mention) {
		return 0
	}
	if f.bracket {
		f.closeBracket()
		f.bracket, f.pastStart = false, f.candidate.pastStart
	}
	switch {
	case tag.Closes: // the prompt opened the block, so all so far was reasoning
		f.skipped(FixReasoning)
		f.chooser.forget()
		f.surroundings = surroundings{}
		f.leadIn.reset()
		return tag.Size - seen
	case tag.Size > 0 && !mention:
		f.skipped(FixReasoning)
		f.zone, f.block = inReasoning, tag
		return tag.Size - seen
	}
	f.noteTag(text[:seen+size])
	f.skipped(fixTag)
	f.lead, f.prev = leadNothing, 0
	return size
}

func (f *finder) prevOnLine() byte {
	if f.lead == leadNothing {
		return 0
	}
	return f.prev
}

// tagSize measures <a tag>, ◁ or, where its bracket has been consumed, [A_TAG].
func tagSize(a *ahead, bracket bool) int {
	if bracket {
		end := a.skip(0, func(c byte) bool { return c-'A' < 26 || c == '_' || c == '/' })
		if end > 2 && a.at(end) == ']' {
			return end + 1
		}
		return 0
	}
	if a.has(0, "◁") {
		return utf8.RuneLen('◁')
	}
	if c := a.at(1); a.at(0) != '<' || !isLetter(c) && c != '/' && c != '|' && !a.has(1, "｜") && a.lex(1).kind != word || isDigit(c) {
		return 0
	}
	end := a.skip(1, func(c byte) bool { return c >= ' ' && c != '<' && c != '>' && classes[c] != classOpener })
	if a.at(end) != '>' {
		return 0
	}
	return end + 1
}

// fieldMarker returns the size of the rest of a [[ ## name ## ]], if that is what the candidate is.
func (f *finder) fieldMarker(a *ahead) int {
	if string(f.mender.out) != "[[" || f.mender.state != wantValue || !a.has(0, "## ") {
		return 0
	}
	if end := a.wordEnd(len("## ")); a.has(end, " ## ]]") {
		return end + len(" ## ]]")
	}
	return 0
}

// skipReasoning skips to the end of a reasoning block.
func (f *finder) skipReasoning(a *ahead) int {
	if n := reasoning.Skip(a.text); n > 0 {
		return n
	}
	size, undecided := f.block.End(a.text[:a.visible])
	if undecided {
		a.starve()
	}
	if size == 0 {
		return 1
	}
	f.zone, f.pastStart, f.lead, f.prev = inProse, false, leadNothing, 0
	return size
}
