package partialjson

// A model that writes JavaScript or Python has bare keys or single quotes on every line.
// Their plainest forms need no lookahead, so skim takes them without a step of the
// finder. Whatever it leaves, [mender.step] reads to the same effect.

// skim consumes plain bare keys, single quotes and the JSON between them, and returns the count.
func (m *mender) skim(text []byte) (n int) {
	for n < len(text) {
		size := m.skimToken(text[n:])
		if size == 0 {
			break
		}
		if m.pos.offset, n = m.pos.offset+size, n+size; n < len(text) {
			n += m.scan(text[n:])
		}
	}
	return n
}

// skimToken consumes a key and its colon or a quote, if one of them is next.
func (m *mender) skimToken(text []byte) int {
	switch c := text[0]; {
	case m.state == inBareKey, m.state == wantKey && isLetter(c):
		return m.plainKey(text)
	case c != '\'':
	case m.state == wantValue, m.state == wantKey:
		m.openString(single)
		return 1
	case m.state == inOddString && len(text) > 1 && !isLetter(text[1]):
		if s := m.odd(); s.family == single && !s.paired {
			m.closeString('\'')
			return 1
		}
	}
	return 0
}

// plainKey reads a short name in ASCII that touches its colon. It holds the name until
// the colon arrives, and consumes nothing if something else does.
func (m *mender) plainKey(text []byte) int {
	held := 0
	if m.state == inBareKey {
		held = m.heldSize
	}
	size := held
	for i, c := range text {
		switch {
		case c == ':':
			m.writeBareKey(m.held[:size], m.pos.offset-held)
			m.out, m.state = append(m.out, ':'), wantValue
			return i + 1
		case size == len(m.held) || !isAlnum(c) && c != '_':
			return 0
		}
		m.held[size] = c
		size++
	}
	m.state, m.heldSize = inBareKey, size
	return len(text)
}
