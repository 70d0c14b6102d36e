package partialjson

import "bytes"

// A finder reads the text around values: prose, fences, tags and reasoning. It
// starts a mender wherever a value may begin, and its chooser picks the answer.
type finder struct {
	mender
	chooser
	surroundings
	hint   Root
	strict bool
	around []Fix // one for each kind of thing skipped
}

type surroundings struct {
	zone   zone
	closer string // what ends the reasoning block
	fence  fence

	stale   bool // something stands between the start of the text or fence and here
	lead    lead
	prev    byte // the last byte of prose that was not blank
	loose   int  // brackets opened in prose and not yet closed
	broken  bool // those brackets belong to a value that could not be read
	bracket bool // a lone [ has just turned out to be prose

	candidate
}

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
	case f.zone == inValue && f.state == idle:
		f.zone = inTail
		return 0
	case f.zone == inValue:
		n := f.mender.step(a)
		f.afterMending(a)
		return n
	case f.zone == inTail:
		return f.tail(a)
	case f.zone == inReasoning:
		return f.reasoning(a)
	case f.fence == codeFence && f.stale:
		return f.code(a)
	}
	return f.prose(a)
}

// afterMending passes on what the mender took back, or its failure.
func (f *finder) afterMending(a *ahead) {
	if f.live && f.retracted {
		f.announce()
	} else if f.live {
		f.changed(f.kept)
	}
	f.kept, f.retracted = unchanged, false
	if f.failure != "" {
		f.abandon(a.ended)
	}
}

// skipped reports, once, that something around the value was left out.
func (f *finder) skipped(kind string) {
	for _, fix := range f.around {
		if fix.Kind == kind {
			return
		}
	}
	f.around = append(f.around, Fix{Kind: kind, Offset: f.offset})
}

// notable holds the first bytes of all that prose must look at.
var notable = setOf("{}[]\"'`*<:\n\xE2\xEF")

func (f *finder) prose(a *ahead) int {
	c := a.at(0)
	if classes[c] == classSpace {
		if c == '\n' {
			f.endLine()
		}
		f.bracket = false
		return 1
	}
	if f.bracket || c == '<' || c == 0xE2 {
		if n := f.tag(a); n > 0 || a.starved {
			return n
		}
	}
	next := a.lex(0)
	scalar := !f.stale && f.fence != codeFence && (c == '"' || classes[c] == classDigit ||
		c == 't' && a.has(0, "true") || c == 'f' && a.has(0, "false") || c == 'n' && a.has(0, "null"))
	member := next.kind == quote && !scalar && !f.broken && (f.lead != leadWords || c == '"' || f.prev == ',') && a.startsMember(0)
	if a.starved {
		return 0
	}
	f.bracket = false
	switch {
	case scalar, next.opens() && !f.broken && (f.loose == 0 || f.prev != ','):
		return f.begin(a, next)
	case next.kind == edge && c == '`':
		return f.toggleFence(a)
	case next.kind == blank && c != '\\':
		f.skipped(fixSpace)
		return next.size
	case c == '*' || c == '`': // emphasis and inline code change nothing
		f.skipped(fixProse)
		return 1
	case member:
		return f.strayMember(a)
	case next.opens():
		f.loose++
	case next.closes():
		f.strayCloser(next.char)
	}
	return f.words(a, next)
}

// words consumes next, and the ordinary text after it.
func (f *finder) words(a *ahead, next lexeme) int {
	f.skipped(fixProse)
	f.stale, f.lead, f.prev = true, leadWords, a.text[0]
	if next.is(':') {
		f.lead = leadColon
		return next.size
	}
	n := 1
	for ; n < len(a.text) && !notable[a.text[n]]; n++ {
		if c := a.text[n]; c > ' ' {
			f.prev = c
		}
	}
	return n
}

func (f *finder) endLine() {
	if f.broken && f.loose > 0 { // too long for an illustration in a sentence
		f.escalate(f.position)
	}
	f.lead, f.broken = leadNothing, false
}

// strayMember reads a key and colon outside any value. The object that they
// belong to has lost a brace, or a sentence is quoting it.
func (f *finder) strayMember(a *ahead) int {
	n := a.afterKey(0)
	container := a.lex(a.skipSpace(n)).opens()
	if a.starved {
		return 0
	}
	rank := inSentence
	if f.lead == leadNothing {
		rank = standalone
	}
	f.object(rank, f.position, "a member stands outside any object")
	f.skipped(fixProse)
	f.stale, f.lead, f.prev = true, leadWords, ':'
	if container {
		f.broken, f.loose = true, 0
	}
	return n
}

// strayCloser reads a closer in prose. One that could be the answer's own shows
// that the answer did not end where it seemed to.
func (f *finder) strayCloser(c byte) {
	if f.loose > 0 {
		f.loose--
		f.broken = f.broken && f.loose > 0
	} else if f.best.ok && f.still[len(f.still)-1] == c {
		f.object(f.best.rank, f.position, "the value goes on after its end")
	}
}

func (f *finder) toggleFence(a *ahead) int {
	ticks := a.skip(0, func(c byte) bool { return c == '`' })
	end := ticks
	if isLetter(a.at(end)) {
		end = a.skip(end, isAlnum)
	}
	json := a.has(ticks, "json")
	if a.starved {
		return 0
	}
	f.skipped(fixFence)
	f.endLine()
	f.loose, f.prev = 0, 0
	switch {
	case f.fence != noFence && !json:
		f.fence, f.stale = noFence, true
		return ticks
	case json || end == ticks:
		f.fence = jsonFence
	default:
		f.fence = codeFence
	}
	f.stale = false
	return end
}

// code skips to the end of another language's fence.
func (f *finder) code(a *ahead) int {
	if n := runWithout(a.text, "`"); n > 0 {
		return n
	}
	if a.has(0, "```") {
		return f.toggleFence(a)
	}
	return 1
}

// runWithout returns the length of the start of text that lacks end's first byte.
func runWithout(text []byte, end string) int {
	if n := bytes.IndexByte(text, end[0]); n >= 0 {
		return n
	}
	return len(text)
}
