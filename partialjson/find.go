package partialjson

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/reasoning"
)

// The finder decides which part of a model's text is the answer.
//
// It reads prose, fences, tags and reasoning itself. Wherever a value may begin it
// starts a candidate, ranks it by where it stands, and has the mender read it. Once
// the candidate has closed, and the next text shows that it does not go on, it is
// offered to the chooser, which keeps the best so far. An error has a rank too, so
// a broken answer outweighs a sound illustration. For example:
//
//	text           zone         what happens
//	<think>        inProse      a reasoning tag
//	[1]</think>    inReasoning  skipped
//	Like           inProse      words, so a value on this line ranks inSentence
//	{"n": 0}       inValue      a candidate, shown since there is no better one
//	, I get:       inTail       no member follows the comma: it is the best so far
//	{"n": 4}       inValue      standalone after a colon: shown instead, in a reset
//	(end)          inTail       it outranks the first, and is the answer
//
// A step sees at most maxAhead bytes, and changes nothing if it needs some that have
// not arrived (see ahead.go). Text is never revisited, so the work is linear.

// A finder reads the text around values.
type finder struct {
	mender    mender    // reads the candidate, and holds the position in the text
	candidate candidate // the value being read, outside inProse and inReasoning
	chooser   chooser

	surroundings
	hint      Root
	strict    bool
	fitsAsked int   // see maxFits
	around    []Fix // one for each kind of thing skipped
	leadIn    leadIn
}

// surroundings is what the finder remembers of the text outside values.
type surroundings struct {
	zone  zone
	block reasoning.Tag // which opened the reasoning
	fence fence

	pastStart bool // the text or fence began with something else, so no scalar can be the answer
	lead      lead
	prev      byte // the last byte of prose that was not blank
	nameEnd   int  // the offset after the last letter or digit of prose, plus one
	unclosed  int  // brackets opened in prose and not yet closed
	within    within
	sawBroken bool // a value could not be read, so a later one may be a piece of it
	bracket   bool // a lone [ has just turned out to be prose, and may begin a [TAG]

	// The rest is for the setting of a value; see find_context.go.
	label                  label // of what comes next
	keys                   int   // lines that began with a word and a colon
	inKeyLine              bool  // this line is one of them
	pastField              bool  // one of them held words that are no sentence, as data would
	elements               int   // tags that held words or a value
	opened                 bool  // an element has opened, and holds nothing yet
	pastClause             bool  // a clause of prose has ended
	stopped                bool  // a sentence has just ended
	introduced             bool  // there have been words since the last value
	wordStart              int   // the offset of the latest word of prose
	inBlock, blockHasWords bool  // of an unknown tag with which the text began

	earlierAnswer string // the latest line that had an answerLabel and more text after it; see find_bare.go
}

// A zone is the kind of text that the finder is in.
type zone uint8

const (
	inProse zone = iota
	inValue
	inTail // a value has closed; what follows may yet belong to it
	inReasoning
)

type fence uint8

const (
	noFence fence = iota
	jsonFence
	codeFence // of another language
)

// within says what the unclosed brackets belong to. No value begins inside them, since
// it would be only a part of what the model meant.
type within uint8

const (
	withinNothing within = iota // they were left open on an earlier line
	withinProse
	withinBroken // a value that could not be read
)

// A lead is what stands before a place in its line.
type lead uint8

const (
	leadNothing lead = iota
	leadColon
	leadWords
)

// step consumes what the scanner cannot, as mender.step does.
func (f *finder) step(a *ahead) int {
	switch {
	case f.zone == inValue && f.mender.state == idle:
		f.zone = inTail
		return 0
	case f.zone == inValue:
		if n := f.fieldMarker(a); a.starved {
			return 0
		} else if n > 0 {
			f.skipped(fixTag)
			f.chooser.withdraw(&f.mender)
			f.leave()
			f.lead = leadNothing
			return n
		}
		n := f.mender.step(a)
		if f.mender.kept != unchanged || f.mender.retracted || f.mender.failure != "" {
			f.afterMending(a)
		}
		return n
	case f.zone == inTail:
		return f.tail(a)
	case f.zone == inReasoning:
		return f.skipReasoning(a)
	case f.fence == codeFence && f.pastStart:
		return f.code(a)
	}
	return f.prose(a)
}

// afterMending tells the chooser what the mender changed in the tape, and abandons
// the candidate if it failed.
func (f *finder) afterMending(a *ahead) {
	if f.chooser.live && f.mender.retracted {
		f.chooser.announce()
	} else if f.chooser.live {
		f.chooser.changed(f.mender.kept)
	}
	f.mender.kept, f.mender.retracted = unchanged, false
	if f.mender.failure != "" {
		f.abandon(a.ended)
	}
}

// skipped reports, once, that something around the value was left out.
func (f *finder) skipped(kind string) {
	if !f.hasSkipped(kind) {
		f.around = append(f.around, Fix{Kind: kind, Offset: f.mender.pos.offset})
	}
}

func (f *finder) hasSkipped(kind string) bool {
	return slices.ContainsFunc(f.around, func(fix Fix) bool { return fix.Kind == kind })
}
