package partialjson

import "slices"

// A snapshot is made in place, by writing the closers after the tape. They may overwrite
// output that is not yet shown, such as half a key, which the next write puts back.

// wordSize is how many bytes can be moved at once, without a call.
const wordSize = 8

// covered is the output that a snapshot's closers have overwritten.
type covered struct {
	size  int // zero if there is none
	short [wordSize]byte
	long  []byte // instead, if size is more than wordSize
}

// Snapshot returns the value so far as valid JSON, or nil before one has begun.
// It costs O(depth). The bytes belong to p, and are valid until its next call.
func (p *Parser) Snapshot() []byte {
	m := &p.f.mender
	out, safe, top := m.out, m.safe, m.nest.top
	end := safe + len(m.nest.closers) - top
	if !p.f.chooser.live || safe == 0 || end > safe+wordSize || cap(out) < safe+wordSize {
		return p.anySnapshot()
	}
	at := (*[wordSize]byte)(out[safe : safe+wordSize : safe+wordSize])
	if len(out) > safe && p.covered.size == 0 {
		p.covered.size, p.covered.short = wordSize, *at
	}
	*at = [wordSize]byte(m.nest.closers[top : top+wordSize : top+wordSize])
	return out[:end:end]
}

// anySnapshot is Snapshot for a saved value, a full buffer or many closers.
func (p *Parser) anySnapshot() []byte {
	m, c := &p.f.mender, &p.covered
	switch saved := p.f.chooser.saved; {
	case !p.f.chooser.live && len(saved) > 0:
		return slices.Clip(saved)
	case !p.f.chooser.live || m.safe == 0:
		return nil
	}
	closers := m.nest.closers[m.nest.top:]
	if m.out = slices.Grow(m.out, max(len(closers), wordSize)); len(closers) <= wordSize {
		return p.Snapshot()
	}
	end := m.safe + len(closers)
	if len(m.out) > m.safe && c.size == 0 {
		c.size, c.long = len(closers), append(c.long[:0], m.out[m.safe:end]...)
	}
	copy(m.out[m.safe:end], closers)
	return m.out[:end:end]
}

// uncover puts back what the last snapshot overwrote.
func (p *Parser) uncover() {
	m, c := &p.f.mender, &p.covered
	if c.size == wordSize {
		*(*[wordSize]byte)(m.out[m.safe : m.safe+wordSize : m.safe+wordSize]) = c.short
	} else {
		copy(m.out[m.safe:cap(m.out)], c.long)
	}
	c.size = 0
}
