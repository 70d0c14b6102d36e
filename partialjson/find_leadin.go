package partialjson

import (
	"bytes"
	"slices"
)

// The words before a value may say that it is not the answer. Only English is understood.

// A leadIn is the prose that the finder remembers, in lower case.
type leadIn struct {
	first  []byte // the start of all prose: one byte more than maxLeadIn, at most
	latest []byte // ends with the prose since the last candidate began, or maxLeadIn bytes of it
}

func (l *leadIn) reset() { l.first, l.latest = l.first[:0], l.latest[:0] }

func (l *leadIn) add(text []byte) {
	l.first = appendLower(l.first, text[:min(len(text), maxLeadIn+1-len(l.first))])
	if len(l.latest) > 2*maxLeadIn {
		l.latest = append(l.latest[:0], lastOf(l.latest)...)
	}
	l.latest = appendLower(l.latest, lastOf(text))
}

func lastOf(prose []byte) []byte { return prose[max(len(prose)-maxLeadIn, 0):] }

func appendLower(dst, text []byte) []byte {
	for _, c := range text {
		if isLetter(c) {
			c |= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

// maxLeadIn is the most bytes of prose before a value that is surely the answer. More
// may be reasoning whose opening tag was in the prompt.
const maxLeadIn = 300

// hedges are words with which a model introduces a value that is not its answer.
var hedges = [...]string{
	"example", "e.g", "instance", "such as", "like this", "like:", "look like", "looks like",
	"template", "draft", "attempt", "maybe", "me think", "i think", "wait", "first,",
}

// isSure reports whether c, which is about to be read, is the first value in the text
// to stand by itself, and has no more than a usual lead-in.
func (f *finder) isSure(c candidate) bool {
	if c.rank < standalone || c.disowned || f.chooser.best.ok || f.chooser.best.rank == standalone || c.inBlock && f.blockHasWords {
		return false
	}
	if bytes.HasPrefix(f.leadIn.first, []byte("form")) || bytes.HasPrefix(f.leadIn.first, []byte("schema")) { // a heading
		return false
	}
	hedged := func(word string) bool { return bytes.Contains(f.leadIn.first, asBytes(word)) }
	return !f.hasSkipped(fixProse) || len(f.leadIn.first) <= maxLeadIn && !slices.ContainsFunc(hedges[:], hedged)
}

// introduction returns the sentence with which the latest prose ends, if that ends in a colon.
func (l *leadIn) introduction() []byte {
	prose := lastOf(l.latest)
	colon := bytes.LastIndexByte(prose, ':')
	const marks = "*` \t\r\n" // of Markdown, between the colon and the value
	if between := bytes.Trim(prose[colon+1:], marks); colon < 0 || len(between) > 0 && string(between) != "json" {
		return nil
	}
	sentence := prose[:colon]
	for _, stop := range [...]string{"\n", ". ", "! ", "? "} {
		if i := bytes.LastIndex(sentence, asBytes(stop)); i >= 0 {
			sentence = sentence[i+len(stop):]
		}
	}
	return bytes.Trim(sentence, "*#, \r")
}

// disowns reports whether the introduction says that what follows is not the answer.
//
// Models also introduce real answers with "an example" or "would look like", so those count
// only after a denial. A scalar may be one of several choices that are discussed in turn, so
// any word against it counts; before an object, "wrong" is as likely to be about an earlier one.
func (l *leadIn) disowns(scalar bool) bool {
	sentence := l.introduction()
	if len(sentence) == 0 {
		return false
	}
	if scalar && (denies(sentence) || hasWord(sentence, objections...)) {
		return true
	}
	opensOrEnds := func(phrase string) bool {
		return bytes.HasPrefix(sentence, asBytes(phrase)) || bytes.HasSuffix(sentence, asBytes(phrase))
	}
	return string(sentence) == "example" || slices.ContainsFunc([]string{"for example", "for instance", "e.g."}, opensOrEnds) ||
		hasWord(sentence, "if") && hasWord(sentence, "were", "had", "was") && hasWord(sentence, "would", "might", "could") ||
		hasWord(sentence, "example", "template", "sample", "look like") && denies(lastOf(l.latest))
}

var objections = []string{"wrong", "incorrect", "never", "ruled out", "rule out", "rejected", "excluded", "eliminated", "except", "unlikely", "least likely"}

func denies(prose []byte) bool {
	return hasWord(prose, "not", "none", "nobody", "nothing", "cannot", "unable") || hasWord(prose, "no") && !hasWord(prose, "no problem") ||
		bytes.Contains(prose, []byte("n't")) || bytes.Contains(prose, []byte("n’t"))
}

// hasWord reports whether one of words stands in text, with no letter on either side.
func hasWord(text []byte, words ...string) bool {
	for i := range text {
		if i > 0 && isLetter(text[i-1]) {
			continue
		}
		for _, word := range words {
			if end := i + len(word); end <= len(text) && text[i] == word[0] && string(text[i:end]) == word && (end == len(text) || !isLetter(text[end])) {
				return true
			}
		}
	}
	return false
}
