package partialjson

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// mayBeBare reports whether an answer that is not JSON could begin here: the guide wants
// a choice, a boolean or a number, and at most a label has come before. Free text never is one.
func (f *finder) mayBeBare() bool {
	if f.mender.guide == nil || f.within != withinNothing || f.fence == codeFence {
		return false
	}
	introduced := f.prev == ':' && !f.pastClause && f.keys <= 1
	if f.pastStart && f.label != answerLabel && !introduced {
		return false
	}
	k := f.mender.guide.Kinds()
	return !k.Text && !k.Array && !k.Object && (!f.pastStart || f.label == answerLabel || !k.Number) // not Error: 404
}

// bareAnswer returns the JSON for the rest of the line and that line's size, if it is the end
// of the text, fence or element, fits the guide, and no earlier line gave another answer.
func (f *finder) bareAnswer(a *ahead) (value []byte, size int) {
	for a.at(size) != 0 && a.at(size) != '\n' && a.lex(size).kind != edge {
		size++
	}
	end := a.skipSpace(size)
	isLast, line := a.atEnd(end) || a.lex(end).kind == edge, bytes.TrimSpace(a.text[:size])
	if !a.starved && !isLast && f.label == answerLabel && len(bytes.Trim(line, bareMarks)) > 0 {
		f.earlierAnswer = string(line)
	}
	if a.starved || !isLast || !f.pastStart && json.Valid(line) {
		return nil, 0
	}
	if value = f.bareValue(string(line)); value == nil {
		return nil, 0
	}
	if earlier := f.bareValue(f.earlierAnswer); earlier != nil && !bytes.EqualFold(earlier, value) {
		return nil, 0
	}
	return value, size
}

// bareMarks are the quotes and Markdown that may stand around a bare answer.
const bareMarks = "*`\"'“”‘’ "

// bareValue returns the JSON for a line that is a bare answer, or nil if that does not fit the guide.
func (f *finder) bareValue(line string) []byte {
	word := strings.Trim(line, bareMarks)
	for _, word := range []string{strings.TrimRight(word, bareMarks+".!。"), word} {
		value := ordered.AppendQuote(nil, strings.ToValidUTF8(word, "\uFFFD"))
		if lower := strings.ToLower(word); !f.mender.guide.Kinds().Choice && (lower == "true" || lower == "false" || isNumber([]byte(word))) {
			value = []byte(lower)
		}
		if word != "" && f.fits(value) {
			return value
		}
	}
	return nil
}

// beginBare makes a candidate of what bareAnswer found.
func (f *finder) beginBare(value []byte) {
	f.start(candidate{rank: unlikely, scalar: true})
	f.mender.fix(fixBareAnswer)
	f.mender.insert(append(value, ' ')) // which ends a number
}

// quotesValue reports whether the quote that is next stands before JSON whose own
// quotes are not escaped, so that it cannot begin a string.
func quotesValue(a *ahead) bool {
	i := a.skipSpace(1)
	if classes[a.at(i)] != classOpener {
		return false
	}
	i = a.skip(i, func(c byte) bool { return classes[c] == classOpener || classes[c] == classSpace })
	return a.at(i) == '"' && a.lex(i+1).kind == word
}
