package partialjson

import (
	"bytes"
	"strings"
	"unicode"
)

// What stands around a value may show that it is not the answer, or not all of it.

// A label is what names the text that follows it: a word and a colon at the start of a line, or an opening tag.
type label uint8

const (
	noLabel        label = iota
	answerLabel          // such as Answer: or <json>
	envelopeLabel        // such as Arguments: or <code>, which hold a whole answer only if that is JSON
	headingLabel         // any other word before a colon, unless in lower case
	keyLabel             // a word in lower case before a colon, as in YAML
	elementLabel         // any other tag
	fieldLabel           // the name of one of the answer's members
	parameterLabel       // a call's <parameter>
)

// A setting is how a value stands in the text.
type setting struct {
	label      label
	introduced bool // there are words between it and the value before
	amongWords bool // its sentence began before it
	pastClause bool // and so did another clause
	midway     bool // its sentence goes on after it
	followed   bool // there are words after it
	inBlock    bool // it is inside the unknown tag with which the text began
	pastField  bool // as in surroundings
	disowned   bool // the words before it say that it is an illustration, or wrong
	abridged   bool // dots or "etc." after it stand for more
}

// The words by which tags and labels introduce a whole answer.
var (
	answerNames   = []string{"answer", "json", "output", "result", "response", "reply", "final", "solution", "assistant"}
	envelopeNames = []string{"tool", "function", "arguments", "parameters", "message", "start", "code", "pre"}
)

// nameHas reports whether one of words, in any letter case, is a word of name.
func nameHas(name []byte, words []string) bool {
	var buffer [32]byte
	return hasWord(appendLower(buffer[:0], name), words...)
}

// labelOf returns the label that a name makes, which is otherwise unless the name says more.
func (f *finder) labelOf(name []byte, otherwise label) label {
	switch g := f.mender.guide; {
	case nameHas(name, answerNames):
		return answerLabel
	case nameHas(name, envelopeNames):
		return envelopeLabel
	case g == nil || g.Member("") != nil: // a map takes any name
	case g.Member(string(name)) != nil, g.Member(strings.ToLower(string(name))) != nil:
		return fieldLabel
	}
	return otherwise
}

// keySize measures a word and a colon that begin a line, or an item of a list.
func (f *finder) keySize(a *ahead) int {
	if f.lead != leadNothing || f.within != withinNothing {
		return 0
	}
	i := 0
	if a.has(0, "- ") {
		i = len("- ")
	}
	if a.lex(i).kind != word {
		return 0
	}
	if i = a.wordEnd(i); a.at(i) == ':' && (classes[a.at(i+1)] == classSpace || a.at(i+1) == '*') {
		return i + 1
	}
	return 0
}

// key consumes what keySize measured.
func (f *finder) key(a *ahead, size int) int {
	f.noteWords()
	name := bytes.TrimPrefix(a.text[:size-1], []byte("- "))
	if f.label = headingLabel; isLower(name[0]) {
		f.label = keyLabel
	}
	f.label = f.labelOf(name, f.label)
	f.keys, f.inKeyLine, f.lead, f.prev = f.keys+1, true, leadColon, ':'
	return size
}

// noteTag notes a tag that is not one of reasoning.
func (f *finder) noteTag(tag []byte) {
	name := bytes.TrimLeft(tag, "<|[")
	name = name[:bytes.IndexAny(name, " =|>]")]
	opens := len(name) > 0 && name[0] != '/' && !bytes.HasSuffix(tag, []byte("/>"))
	switch f.label, f.opened = noLabel, opens && tag[0] == '<' && tag[1] != '|'; {
	case !f.opened:
	case string(name) == "parameter" || string(name) == "param" || string(name) == "arg_value":
		f.label = parameterLabel
	default:
		f.label = f.labelOf(name, elementLabel)
	}
	f.inBlock = opens && !f.pastStart && len(name) > 1 && !nameHas(name, answerNames) && !nameHas(name, envelopeNames)
}

// noteContent notes that words or a value begin here.
func (f *finder) noteContent() {
	if f.opened {
		f.elements++
	}
	f.pastStart, f.opened, f.label, f.stopped = true, false, noLabel, false
}

func (f *finder) noteWords() {
	f.skipped(fixProse)
	f.noteContent()
	f.introduced, f.blockHasWords = true, f.blockHasWords || f.inBlock
}

// notePunctuation notes whether r, the next character of prose, ends a clause or a sentence.
func (f *finder) notePunctuation(r rune) {
	if r == '=' || unicode.Is(unicode.Terminal_Punctuation, r) {
		abbreviation := r == '.' && f.mender.pos.offset-f.wordStart < 2 // e.g.
		f.pastClause, f.stopped = true, unicode.Is(unicode.Sentence_Terminal, r) && !abbreviation
		f.wordStart = f.mender.pos.offset + 1
	}
}

// lookPast returns the candidate's setting, completed by the text after its end.
func (f *finder) lookPast(a *ahead) setting {
	s := f.candidate.setting
	if s.abridged = startsOmission(a); !s.amongWords {
		r, _ := a.runeAt(0)
		s.midway = f.lead != leadNothing && !f.mender.newline && unicode.IsLower(r)
		return s
	}
	ended := f.mender.newline
	for i := 0; !a.atEnd(i) && a.lex(i).kind != edge && !a.starved; {
		r, size := a.runeAt(i)
		stop := r == '\n' || unicode.Is(unicode.Sentence_Terminal, r)
		if !stop && !unicode.IsSpace(r) && !strings.ContainsRune("`*\"'”’", r) {
			s.followed, s.midway = true, !ended
			break
		}
		i, ended = i+size, ended || stop
	}
	return s
}

// startsOmission reports whether a mark that stands for more is next, perhaps after a comma.
func startsOmission(a *ahead) bool {
	i := 0
	if a.at(0) == ',' {
		i = a.skipSpace(1)
	}
	return a.has(i, "..") || a.has(i, "…") || a.has(i, "and so on") || a.has(i, "etc") && !isLetter(a.at(i+len("etc")))
}

// doubt returns why the best value cannot be taken for the answer, now that all the text is known.
func (f *finder) doubt() string {
	switch best := f.chooser.best; {
	case best.tied:
		return twoValues
	case best.midway, best.amongWords && (best.pastClause || best.followed):
		return "the JSON stands inside a sentence, as an illustration would"
	case best.disowned:
		return "the words before the JSON say that it is not the answer"
	case best.abridged:
		return "what follows the JSON stands for something that was left out"
	case best.inBlock && f.blockHasWords:
		return "the JSON stands among words inside a tag, as a draft would"
	case best.inBlock && f.inBlock && best.label == elementLabel:
		return "the JSON stands inside a tag that is not closed, as a draft would"
	case best.label == parameterLabel,
		best.label == fieldLabel && (f.keys > 1 || f.elements > 1 || !f.declares(f.chooser.saved)),
		best.label == elementLabel && f.elements > 1,
		best.label == keyLabel && f.keys > 1,
		best.label == headingLabel && best.pastField && f.mender.guide == nil,
		best.label == headingLabel && f.keys > 1 && f.chooser.saved[0] == '[' && f.hint != ArrayRoot:
		return "the JSON is only one field of an answer that is not JSON"
	}
	return ""
}
