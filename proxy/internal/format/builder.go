package format

// longText is the length from which text is sent from where it lies, without a copy.
const longText = 256

// A builder makes the data of one event at a time. Short text is appended to data.
type builder struct {
	data  []byte
	gaps  []gap
	parts [][]byte
}

// A gap is long text that belongs at an offset of data.
type gap struct {
	at   int
	text []byte
}

// begin starts an event with text.
func (b *builder) begin(text string) {
	b.truncate(0)
	b.data = append(b.data, text...)
}

// truncate drops all that was added since data had n bytes.
func (b *builder) truncate(n int) {
	b.data = b.data[:n]
	for last := len(b.gaps) - 1; last >= 0 && b.gaps[last].at >= n; last-- {
		b.gaps[last], b.gaps = gap{}, b.gaps[:last]
	}
}

// add appends text, which must not change until the event has been sent.
func (b *builder) add(text []byte) {
	if len(text) < longText {
		b.data = append(b.data, text...)
	} else {
		b.gaps = append(b.gaps, gap{len(b.data), text})
	}
}

// event returns e with the data that has been built.
func (b *builder) event(e Event) Event {
	from := 0
	b.parts = b.parts[:0]
	for _, g := range b.gaps {
		b.parts, from = append(b.parts, b.data[from:g.at], g.text), g.at
	}
	b.parts = append(b.parts, b.data[from:])
	e.Data, e.More = b.parts[0], b.parts[1:]
	return e
}

// size returns the length of the event's data.
func (b *builder) size() int {
	size := len(b.data)
	for _, g := range b.gaps {
		size += len(g.text)
	}
	return size
}

// overhead returns the bytes that the builder itself holds.
func (b *builder) overhead() int { return cap(b.data) + 32*cap(b.gaps) + 24*cap(b.parts) }

// shrink lets go of what a large event needed.
func (b *builder) shrink() {
	b.truncate(0)
	if clear(b.parts); b.overhead() > 2<<10 {
		*b = builder{}
	}
}
