// Package reasoning knows the tags in which models write their reasoning when
// their API has no field for it.
package reasoning

import (
	"iter"
	"strings"
)

// tags yields the tags in a whole text, each with its offset.
func tags(text []byte) iter.Seq2[int, Tag] {
	return func(yield func(int, Tag) bool) {
		for i := Skip(text); i < len(text); i += 1 + Skip(text[i+1:]) {
			if tag, _ := Read(text[i:]); tag.Size > 0 && !yield(i, tag) {
				return
			}
		}
	}
}

// findEnd returns the offset and size of the tag that closes t's block. If text has
// none, the size is zero and the offset is where more text may yet make one.
func (t Tag) findEnd(text []byte, final bool) (at, size int) {
	for at = Skip(text); at < len(text); at += 1 + Skip(text[at+1:]) {
		if size, undecided := t.End(text[at:]); size > 0 || undecided && !final {
			return at, size
		}
	}
	return len(text), 0
}

// Cut returns what follows a native block at the start of text. The prompt may
// have opened that block, in which case text has only its closing tag.
func Cut(text string) (rest string, found bool) {
	b := []byte(text)
	for i, tag := range tags(b) {
		switch {
		case !tag.Native:
			continue
		case tag.Closes:
			return text[i+tag.Size:], true
		case strings.TrimSpace(text[:i]) == "":
			if at, size := tag.findEnd(b, true); size > 0 {
				return text[at+size:], true
			}
		}
		break
	}
	return text, false
}

// AfterLast returns what follows the last block of any kind in text, up to one that never closes.
func AfterLast(text string) string {
	b, end := []byte(text), 0
	opened := map[string]int{} // by name, where the last such block begins
	for i, tag := range tags(b) {
		switch {
		case !tag.Closes:
			opened[tag.name] = i + tag.Size
		case tag.Native || opened[tag.name] > 0:
			end = i + tag.Size
		}
	}
	if from := opened[channel]; from > 0 { // its end need not be a tag of its own
		if at, size := (Tag{name: channel}).findEnd(b[from:], true); size > 0 {
			end = max(end, from+at+size)
		}
	}
	for i, tag := range tags(b[end:]) {
		if !tag.Closes {
			return text[end : end+i]
		}
	}
	return text[end:]
}
