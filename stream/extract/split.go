package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A boundary finds the last place of its kind at which to end a part that may be
// as long as window. It returns zero or less if there is none.
type boundary struct {
	last  func(window string) int
	least float64 // the shortest part that it is worth, as a fraction of the longest
}

// boundaries are the places to cut, best first. A short part is better than a cut
// inside a paragraph or line, which may be one record.
var boundaries = []boundary{
	{lastSection, 0.5},
	{lastParagraph, 0.1},
	{func(window string) int { return strings.LastIndexAny(window, "\n\r\f") + 1 }, 0.1},
	{lastMark(unicode.Sentence_Terminal), 0.5},
	{lastMark(unicode.Terminal_Punctuation), 0.5},
	{func(window string) int { return strings.LastIndexAny(window, " \t") + 1 }, 0.5},
}

// split cuts text into parts of at most size bytes that, joined, are text again.
// Only a single character can be longer.
func split(text string, size int) []string {
	var parts []string
	for text != "" {
		end := len(text)
		if end > size {
			end = cut(text, size)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}

func cut(text string, size int) int {
	for _, b := range boundaries {
		if end := b.last(text[:size]); float64(end) >= b.least*float64(size) {
			size = end
			break
		}
	}
	// Step back to the end of a whole character, with its accents and joiners.
	end := 0
	for rest, state := text, -1; rest != ""; {
		var character string
		character, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if end > 0 && end+len(character) > size {
			break
		}
		end += len(character)
	}
	return end
}

// lastSection finds the start of a page or of a Markdown heading.
func lastSection(window string) int {
	return 1 + max(strings.LastIndex(window, "\f"), strings.LastIndex(window, "\n# "),
		strings.LastIndex(window, "\n## "), strings.LastIndex(window, "\n### "))
}

// lastParagraph finds the end of a blank line.
func lastParagraph(window string) int {
	last, end := 0, 0
	for line := range strings.Lines(window) {
		if end += len(line); strings.TrimSpace(line) == "" && strings.HasSuffix(line, "\n") {
			last = end
		}
	}
	return last
}

// lastMark finds the end of one of the marks, with the closing quotes and
// brackets after it. Between digits a mark is part of a number, and an ASCII
// mark must have a space after it, unlike that in example.com.
func lastMark(marks *unicode.RangeTable) func(string) int {
	closer := func(r rune) bool { return r == '"' || unicode.In(r, unicode.Pe, unicode.Pf, marks) }
	return func(window string) int {
		for i := len(window); ; {
			if i = strings.LastIndexFunc(window[:i], func(r rune) bool { return unicode.Is(marks, r) }); i < 0 {
				return 0
			}
			mark, width := utf8.DecodeRuneInString(window[i:])
			before, _ := utf8.DecodeLastRuneInString(window[:i])
			rest := strings.TrimLeftFunc(window[i+width:], closer)
			next, _ := utf8.DecodeRuneInString(rest)
			inNumber := unicode.IsDigit(before) && unicode.IsDigit(next)
			if unicode.IsSpace(next) || mark >= utf8.RuneSelf && next != utf8.RuneError && !inNumber {
				return len(window) - len(strings.TrimLeft(rest, " "))
			}
		}
	}
}
