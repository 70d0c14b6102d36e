package partialjson

import "unicode/utf8"

var reasoningTags = [...]struct{ open, close string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<reflection>", "</reflection>"},
	{"<scratchpad>", "</scratchpad>"},
	{"<analysis>", "</analysis>"},
	{"[think]", "[/think]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|channel|>analysis<|message|>", "<|end|>"},
}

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
	for _, t := range reasoningTags {
		opens := t.open[0] == first && !isAlnum(f.prevOnLine()) && a.has(0, t.open[seen:])
		closes := t.close[0] == first && t.close[1] != '|' && a.has(0, t.close[seen:])
		switch {
		case a.starved:
			return 0
		case opens:
			f.skipped(fixReasoning)
			f.zone, f.closer, f.bracket = inReasoning, t.close, false
			return len(t.open) - seen
		case closes: // the prompt opened the block, so all so far was reasoning
			f.skipped(fixReasoning)
			f.forget()
			f.surroundings = surroundings{}
			return len(t.close) - seen
		}
	}
	if first == 0xE2 {
		return 0
	}
	f.skipped(fixTag)
	f.lead, f.prev = leadNothing, 0
	if f.bracket {
		f.loose, f.bracket = f.loose-1, false
	}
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
	if c := a.at(1); a.at(0) != '<' || !isLetter(c) && c != '/' && c != '|' {
		return 0
	}
	end := a.skip(1, func(c byte) bool { return c >= ' ' && c != '<' && c != '>' && classes[c] != classOpener })
	if a.at(end) != '>' {
		return 0
	}
	return end + 1
}

// reasoning skips to the end of a reasoning block.
func (f *finder) reasoning(a *ahead) int {
	if n := runWithout(a.text, f.closer); n > 0 {
		return n
	}
	if !a.has(0, f.closer) {
		return 1
	}
	n := len(f.closer)
	f.surroundings = surroundings{}
	return n
}
