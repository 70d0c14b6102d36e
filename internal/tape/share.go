package tape

// Share is [Doc.Edit] for a tape that is kept elsewhere, so that many docs can follow
// one. The tape becomes text, whose first kept bytes are as they were. The doc never
// writes to text, which must not change until the next Share; do not mix it with Edit.
func (d *Doc) Share(kept int, text []byte) {
	if kept < len(d.text) {
		d.head.Keep(kept)
		d.keep(d.text, kept)
	}
	d.text = text[:len(text):len(text)]
}

// AppendClosers appends what makes the tape valid JSON.
func (d *Doc) AppendClosers(dst []byte) []byte {
	d.head.Skip(d.text)
	return append(dst, d.head.Closers()...)
}

// WouldCompare reports whether keeping only kept bytes would make the doc copy its
// value, to compare it with the next.
func (d *Doc) WouldCompare(kept int) bool {
	w := d.seen // Keep overwrites no frame
	return w.Keep(kept) == ToStart
}

// Compared returns that copy, or nil if the next changes need only read on.
func (d *Doc) Compared() []byte { return d.before }

// Overhead returns the bytes that the doc holds besides its tape.
func (d *Doc) Overhead() int {
	const frameSize = 33 // with its closer
	return cap(d.before) + cap(d.path) + cap(d.value) + frameSize*(cap(d.head.open)+cap(d.seen.open))
}
