package partialjson

import (
	"bytes"
	"slices"
)

// Settled returns how many bytes of [Parser.Stable] the final value is expected to
// start with, for a reader that cannot take bytes back. It never covers the root's
// closer, and falls only with a reset.
//
// It is zero for a value that may be a draft or an illustration. It stops for good at a
// repeated key, and lags behind the last few bytes while mending could still change them.
// Later text can prove it wrong all the same, as by giving a key a second value.
func (p *Parser) Settled() int {
	f, s := &p.f, &p.settling
	if s.resets != f.chooser.resets {
		*s = settling{resets: f.chooser.resets}
	}
	switch m, best := &f.mender, &f.chooser.best; {
	case !f.chooser.live:
		if best.ok && best.sure && !best.repeats {
			s.settled = f.chooser.stable - 1
		}
	case !f.candidate.sure || mayBeProse(m.out[:m.safe]) || m.nest.findRepeats(m.out[:m.safe]):
	case m.state == idle:
		s.settled = m.safe - 1
	case p.Strict:
		s.settled = m.safe
	default:
		s.settled = max(s.settled, s.beyondMending(m))
	}
	return s.settled
}

// mayBeProse reports whether a tape may yet be a citation or a remark in brackets.
func mayBeProse(tape []byte) bool {
	return len(tape) <= maxSlight+len("[]") && !bytes.ContainsAny(tape, `"{`)
}

// settling is what Settled remembers between calls.
type settling struct {
	resets, settled int

	// Of the open string:
	start int  // its place in the output
	read  int  // where it is yet to be looked at
	noKey bool // it cannot turn out to be a key
	path  bool // as in oddString
	stray bool // the escape at read may turn out to be a backslash and a letter
}

// beyondMending returns how much of the tape none of the mender's rules would take back.
func (s *settling) beyondMending(m *mender) int {
	if m.nest.top < len(m.nest.closers) && m.nest.closers[m.nest.top] == '"' {
		return s.inString(m)
	}
	if m.guide != nil && m.state == wantKey && !m.spaced && len(m.out) == m.safe+1 && isDigit(m.out[m.safe-1]) {
		return m.start // the number before the comma may be the 8 of 8,300
	}
	if m.state == afterValue && m.out[m.start] == '"' && m.mayBeKey(m.start+1, m.safe-1) {
		return m.start - 1
	}
	return m.safe
}

func (s *settling) inString(m *mender) int {
	if s.start != m.start {
		s.start, s.read, s.noKey, s.path, s.stray = m.start, m.start+1, false, false, false
	}
	if s.noKey = s.noKey || !m.mayBeKey(s.read, m.safe); !s.noKey {
		s.read = m.safe
		return m.start - 1
	}
	if m.str.start == m.start && m.str.literal { // its escapes have been judged again, which happens only once
		s.read = m.safe
	}
	tape, read := m.out[:m.safe], s.read
	for read < len(tape) && tape[read] != '\\' {
		read++
	}
	if s.read = read; read < len(tape) {
		s.readEscapes(tape)
	}
	end := s.read
	for end > s.read-maxAhead && tape[end-1] == ' ' {
		end--
	}
	if tape[end-1] == ',' { // the string may have lost its quote before the comma
		return end - 1
	}
	return s.read
}

// readEscapes moves on to the first escape that [mender.reread] might read otherwise.
func (s *settling) readEscapes(tape []byte) {
	for ; s.read < len(tape) && !s.stray; s.read++ {
		if tape[s.read] != '\\' {
			continue
		}
		if rest := tape[s.read+1:]; (rest[0] == 'n' || rest[0] == 't') && (len(rest) == 1 || !isNameByte(rest[1])) {
			if len(rest) == 1 {
				return
			}
			s.read, s.path = s.read+1, false // it begins no name
			continue
		}
		var a ahead
		a.moveTo(tape[s.read+1:])
		before := tape[s.start+1 : s.read]
		path := s.path || startsPath(before)
		reading := readBackslash(&a, before, true, path)
		if s.stray = !a.starved && reading == asWritten; a.starved || s.stray {
			return
		}
		s.read++
		s.path = path && tape[s.read] == '\\'
	}
}

// mayBeKey reports whether the latest string, which is one word up to from and goes on
// to end, may yet turn out to be a key after a list that was not closed; see [mender.keyInList].
func (m *mender) mayBeKey(from, end int) bool {
	const longest = 64
	return m.guide != nil && len(m.nest.frames) > 1 && m.out[m.start-1] == ',' && end-m.start <= longest &&
		!slices.ContainsFunc(m.out[from:end], func(c byte) bool { return !isNameByte(c) })
}
