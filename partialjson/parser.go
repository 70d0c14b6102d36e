package partialjson

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"
)

// Root is a hint of what the answer's outermost value is.
type Root uint8

// The hints. A value of another type is taken only if the text has no better one.
const (
	AnyRoot Root = iota
	ObjectRoot
	ArrayRoot
)

// The default limits.
const (
	DefaultMaxDepth = 1000
	DefaultMaxBytes = 16 << 20
)

// A Parser reads the one JSON value in a text that arrives in pieces. The zero
// value is ready to use. Set its fields before the first write. It is not safe
// for concurrent use, and must not be copied once used.
type Parser struct {
	Root     Root
	Strict   bool // accept only what encoding/json does, and fail at the first fault
	MaxDepth int  // levels of nesting, beyond which comes ErrLimit; zero means DefaultMaxDepth
	MaxBytes int  // bytes of text, likewise; zero means DefaultMaxBytes

	// Guide, if not nil, settles text that has one reading only given a schema. Strict ignores it.
	Guide Guide
	// Careful doubts valid JSON in two cases. A \b or \f that spells a LaTeX command is read
	// as written, unless Strict is set. A repeated key is a fix, or an error if it would
	// discard a different array or object.
	Careful bool
	// Reserve, if not nil, is asked for the n bytes of memory that it takes to remove repeated
	// keys, many times the text, and is given them back with -n. If it refuses, there is ErrLimit.
	Reserve func(n int) bool

	f        finder
	room     int    // bytes that may yet be written
	direct   bool   // a write can go straight to the scanner
	carry    []byte // text that cannot be read until more has arrived
	covered  covered
	started  bool
	closed   bool
	err      error
	view     view
	settling settling
}

// Write reads the next piece of text, which may end anywhere. It does not keep b.
//
// Broken text is reported by Close, since what follows may show that it was only
// a draft. Write fails only past a limit, with a negative one, after Close, or in
// strict mode.
func (p *Parser) Write(b []byte) (int, error) {
	if p.covered.size != 0 {
		p.uncover()
	}
	if !p.direct || len(b) > p.room {
		return p.write(b)
	}
	p.room -= len(b)
	if n := p.f.mender.scan(b); n < len(b) {
		if rest := b[n+p.skim(b[n:]):]; len(rest) > 0 {
			p.read(rest)
		}
		return len(b), p.err
	}
	return len(b), nil
}

// WriteString is Write for a string.
func (p *Parser) WriteString(s string) (int, error) { return p.Write(asBytes(s)) }

// asBytes lets one scanner serve strings and slices. The result is only read.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// write is Write when the text cannot go straight to the scanner.
func (p *Parser) write(b []byte) (int, error) {
	if !p.started {
		p.start()
	}
	if p.err != nil || p.closed {
		return 0, cmp.Or(p.err, errClosed)
	}
	n := min(len(b), p.room)
	p.room -= n
	if p.read(b[:n]); p.err == nil && n < len(b) {
		p.err, p.direct = fmt.Errorf("%w: the text is longer than %d bytes", ErrLimit, cmp.Or(p.MaxBytes, DefaultMaxBytes)), false
	}
	return n, p.err
}

// start takes in the settings.
func (p *Parser) start() {
	if p.MaxDepth < 0 || p.MaxBytes < 0 {
		p.err = errNegative
	}
	m := &p.f.mender
	p.started, p.room, m.nest.maxDepth = true, cmp.Or(p.MaxBytes, DefaultMaxBytes), cmp.Or(p.MaxDepth, DefaultMaxDepth)
	p.f.hint, p.f.strict, m.guide, m.latex = p.Root, p.Strict, p.Guide, p.Careful
	if p.Strict {
		m.guide, m.latex = nil, false
	}
}

// read runs over the text that was waiting and then text, and keeps what has to wait again.
func (p *Parser) read(text []byte) {
	p.carry = p.f.mender.giveBack(p.carry)
	if waiting := len(p.carry); waiting == 0 {
		if !p.inCutEscape(text) {
			text = p.run(text, false)
		}
		if len(text) > 0 {
			p.carry = append(p.carry, text...)
		}
	} else if p.carry = append(p.carry, text...); !p.inCutEscape(p.carry) && window(len(p.carry)) > window(waiting) {
		if rest := p.run(p.carry, false); len(rest) < len(p.carry) {
			p.carry = append(p.carry[:0], rest...)
		}
	}
	p.direct = len(p.carry) == 0 && p.f.zone == inValue && p.err == nil
}

// skim is [mender.skim], unless nothing may be mended.
func (p *Parser) skim(text []byte) int {
	if p.f.strict {
		return 0
	}
	return p.f.mender.skim(text)
}

// inCutEscape reports whether text is an unfinished escape. Checking first is faster
// than a run that would only find it has to wait.
func (p *Parser) inCutEscape(text []byte) bool {
	return p.f.mender.state == inEscape && isCut(text) && p.f.zone == inValue
}

// run alternates between the scanner and the steps that help it on. It returns
// the text that has to wait.
func (p *Parser) run(text []byte, final bool) []byte {
	f, a := &p.f, ahead{final: final}
	for len(text) > 0 && p.err == nil {
		if f.zone == inValue {
			if text = text[f.mender.scan(text):]; !final { // skim may hold text back for the next write
				text = text[p.skim(text):]
			}
			if len(text) == 0 {
				break
			}
		}
		a.moveTo(text)
		zone := f.zone
		n := f.step(&a)
		if a.starved {
			break
		}
		if zone == inProse && f.zone == inProse && len(f.around) > 0 {
			f.leadIn.add(text[:n])
		}
		if f.strict || f.mender.tooDeep {
			p.check()
		}
		f.mender.pos.advance(text[:n])
		text = text[n:]
	}
	return text
}

// check stops the parser if the last step passed a limit or was not strict.
func (p *Parser) check() {
	switch f := &p.f; {
	case f.mender.tooDeep:
		p.err = fmt.Errorf("%w: the value is nested more than %d deep", ErrLimit, f.mender.nest.maxDepth)
	case !p.Strict:
	case f.chooser.best.err != nil:
		p.err = f.chooser.best.err
	case p.FixCount() > 0:
		fix := p.Fixes()[0]
		p.err = f.mender.pos.syntaxError(fix.Path, "not JSON: "+strings.ReplaceAll(fix.Kind, "_", " "))
	}
}

// Close ends the text. It returns nil, [ErrTruncated], [ErrNoJSON], an error that
// wraps [ErrLimit], a [*SyntaxError], or the error for a negative limit. After nil,
// Snapshot is the final value; after an error it is only the last partial.
func (p *Parser) Close() error {
	if p.closed {
		return p.err
	}
	_, _ = p.Write(nil) // starts p if need be, and uncovers its output; an error is in p.err
	p.closed, p.direct = true, false
	f := &p.f
	p.carry = f.mender.giveBack(p.carry)
	if p.run(p.carry, true); p.err == nil {
		f.finish()
		p.check()
	}
	switch {
	case p.err != nil:
	case !f.chooser.best.ok:
		p.err = cmp.Or(f.chooser.best.err, ErrNoJSON)
	case f.chooser.best.repeats:
		p.err = p.dropRepeats()
	}
	return p.err
}

// Reset makes p ready for another text. It keeps its settings and its buffers.
func (p *Parser) Reset() {
	f := &p.f
	if cap(f.chooser.saved) > cap(f.mender.out) {
		f.chooser.saved, f.mender.out = f.mender.out, f.chooser.saved
	}
	f.chooser.restart()
	f.surroundings, f.mender.pos, f.around, f.mender.tooDeep = surroundings{}, position{}, f.around[:0], false
	f.fitsAsked, f.mender.state = 0, idle
	f.leadIn.reset()
	p.carry, p.covered.size, p.view, p.settling = p.carry[:0], 0, view{}, settling{}
	p.direct, p.started, p.closed, p.err = false, false, false, nil
}

// Repair returns the one JSON value in text, as a [Parser] with default settings
// reads it. The result is new memory.
func Repair(text []byte) ([]byte, error) {
	var p Parser
	_, _ = p.Write(text) // Close returns the same error
	if err := p.Close(); err != nil {
		return nil, err
	}
	return p.Snapshot(), nil
}
