package reasoning

import (
	"bytes"
	"slices"
	"strings"
)

// A Tag opens or closes a block of reasoning. It is known by its form: a name that
// speaks of thinking, in any of the brackets that models use, as in <think>,
// </inner_monologue>, <|START_THINKING|>, [THINK] or <|channel>thought.
type Tag struct {
	Size   int // in bytes; zero for no tag
	Closes bool

	// Native tags are those that a model writes unasked. The others come from
	// prompts, so outside JSON their blocks may be the text that was wanted.
	Native bool

	name string // the same for both tags of a pair
}

// maxTag bounds the bytes of a tag, and so how much text waits to be told from one.
const maxTag = 96

// brackets are the ways to enclose a name. The first that matches counts.
var brackets = [...]struct {
	open, close string
	special     bool // a token of the model's own
}{
	{"<|", ">", true}, {"<｜", "｜>", true}, {"◁", "▷", true}, {"<", ">", false}, {"[", "]", false},
}

// A channel is a block whose name follows its tag.
const channel = "channel"

// Skip returns the length of the start of text in which no tag begins.
func Skip(text []byte) int {
	for i, c := range text {
		if c == '<' || c == '[' || c == "◁"[0] {
			return i
		}
	}
	return len(text)
}

// Read returns the tag with which text starts, or whether more text may yet make one.
func Read(text []byte) (tag Tag, undecided bool) {
	r := reader{text: text[:min(len(text), maxTag)]}
	tag = r.tag()
	if r.short {
		return Tag{}, len(text) < maxTag
	}
	return tag, false
}

// End is [Read] for the tag that closes t's block, and returns its size.
func (t Tag) End(text []byte) (size int, undecided bool) {
	if r := (reader{text: text}); t.name == channel && (r.take("<|end|>") || r.short) { // which also ends other messages
		return r.pos, r.short
	}
	end, undecided := Read(text)
	if end.Closes && end.name == t.name {
		return end.Size, false
	}
	return 0, undecided
}

// A reader steps through what may be a tag.
type reader struct {
	text  []byte
	pos   int
	short bool // it looked past the end of text
}

// take steps over s, if that is next.
func (r *reader) take(s string) bool {
	rest := r.text[r.pos:]
	if len(rest) < len(s) {
		r.short = r.short || string(rest) == s[:len(rest)]
		return false
	}
	if string(rest[:len(s)]) != s {
		return false
	}
	r.pos += len(s)
	return true
}

// run steps over the bytes that are in a set, and returns them.
func (r *reader) run(in func(byte) bool) []byte {
	from := r.pos
	for r.pos < len(r.text) && in(r.text[r.pos]) {
		r.pos++
	}
	r.short = r.short || r.pos == len(r.text)
	return r.text[from:r.pos]
}

func (r *reader) tag() Tag {
	for _, b := range brackets {
		if !r.take(b.open) {
			continue
		}
		slash, from := r.take("/"), r.pos
		for r.run(isNameByte); r.take("▁"); {
			r.run(isNameByte)
		}
		written := r.text[from:r.pos]
		if r.short || len(written) < len("cot") {
			break
		}
		words, ends := nameWords(written)
		tag := Tag{name: strings.Join(words, "_")}
		if tag.name != channel && !speaksOfThinking(words) {
			break
		}
		if b.open == "<" && r.take(" ") { // attributes
			r.run(func(c byte) bool { return c >= ' ' && c != '<' && c != '>' })
		}
		mirrored := r.take("|") && !b.special // <|x> is closed by <x|>
		tag.Closes = slash || ends || mirrored
		tag.Native = b.special || mirrored || isNative(words)
		heading := b.open == "[" && (!tag.Native || tag.name != "think" && !bytes.Equal(written, bytes.ToUpper(written)))
		if !r.take(b.close) || heading || tag.name == channel && !mirrored && (!b.special || !r.channelName()) {
			break
		}
		tag.Size = r.pos
		return tag
	}
	return Tag{}
}

// channelName steps over the name of a channel, and reports whether that is for reasoning.
func (r *reader) channelName() bool {
	words, _ := nameWords(r.run(isLetter))
	r.take("<|message|>")
	return speaksOfThinking(words)
}

func isLetter(c byte) bool   { return (c|0x20)-'a' < 26 }
func isNameByte(c byte) bool { return isLetter(c) || c == '_' || c == '-' || c == ':' }

// nameWords returns the words of a name in lower case, without those that only say
// which end of the block it is.
func nameWords(name []byte) (words []string, ends bool) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(string(name)), func(r rune) bool { return r < 'a' || r > 'z' }) {
		for _, mark := range [...]string{"begin", "start", "end", "stop", "of"} { // which may be joined on: EndOfThought
			rest := strings.TrimSuffix(strings.TrimPrefix(word, mark), mark)
			word, ends = rest, ends || rest != word && (mark == "end" || mark == "stop")
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return words, ends
}

var stems = [...]string{"think", "thought", "reasoning", "reflect", "scratch", "monolog", "deliberat", "ponder", "brainstorm"}

// speaksOfThinking reports whether a name is one for reasoning. Those such as
// sentiment_analysis and reasoning_result are as likely to hold the answer.
func speaksOfThinking(words []string) bool {
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "analysis", "cot":
		return len(words) == 1
	case "answer", "result", "output", "json":
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(stems[:], func(stem string) bool { return strings.HasPrefix(word, stem) })
	})
}

// isNative reports whether a name is one that models are trained on, perhaps after a vendor's prefix.
func isNative(words []string) bool {
	last := words[len(words)-1]
	return last == "think" || len(words) == 1 && (last == "thinking" || last == "thought")
}
