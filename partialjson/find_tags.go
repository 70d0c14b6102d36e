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
	first, seen := a.text[0], 0
	if f.bracket {
		first, seen = '[', 1
	}
	mention := isAlnum(f.prevOnLine()) && strings.IndexByte(" `.,", a.at(size)) >= 0 // I skip the <think> tag
	tag, closes := reasoningTag(a, first, seen)
	if a.starved || tag == nil && first == 0xE2 {
		return 0
	}
	if f.bracket {
		f.closeBracket()
		f.bracket = false
	}
	switch {
	case closes: // the prompt opened the block, so all so far was reasoning
		f.skipped(FixReasoning)
		f.chooser.forget()
		f.surroundings = surroundings{}
		return len(tag.Close) - seen
	case tag != nil && !mention:
		f.skipped(FixReasoning)
		f.zone, f.closer = inReasoning, tag.Close
		return len(tag.Open) - seen
	}
	f.skipped(fixTag)
	f.lead, f.prev = leadNothing, 0
	return size
}

// reasoningTag returns the pair of which one tag is next, if any. The tag starts
// with first, and seen of its bytes have been consumed.
func reasoningTag(a *ahead, first byte, seen int) (tag *reasoning.Tag, closes bool) {
	second := a.at(1-seen) | 0x20
	for i := range reasoning.Tags {
		switch t := &reasoning.Tags[i]; {
		case t.Open[0] != first:
		case t.Open[1]|0x20 == second && a.has(0, t.Open[seen:]):
			return t, false
		case t.Close[1]|0x20 == second && second != '|' && a.has(0, t.Close[seen:]):
			return t, true
		}
	}
	return nil, false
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
	if c := a.at(1); a.at(0) != '<' || !isLetter(c) && c != '/' && c != '|' {
		return 0
	}
	end := a.skip(1, func(c byte) bool { return c >= ' ' && c != '<' && c != '>' && classes[c] != classOpener })
	if a.at(end) != '>' {
		return 0
	}
	return end + 1
}

// skipReasoning skips to the end of a reasoning block.
func (f *finder) skipReasoning(a *ahead) int {
	if n := runWithout(a.text, f.closer); n > 0 {
		return n
	}
	if !a.has(0, f.closer) {
		return 1
	}
	f.zone, f.pastStart, f.lead, f.prev = inProse, false, leadNothing, 0
	return len(f.closer)
}
