package tape

import "bytes"

// A Doc is a copy of a tape. It gives the value as a snapshot, or as the changes
// since it was last asked. The zero value is empty.
type Doc struct {
	text []byte
	head Walker // follows the end of text, on demand
	patcher
}

// Edit keeps the first kept bytes of the tape and appends more.
func (d *Doc) Edit(kept int, more []byte) {
	if kept < len(d.text) {
		d.head.Keep(kept)
		d.keep(d.text, kept)
	}
	d.text = append(d.text[:kept], more...)
}

// Set makes text the tape.
func (d *Doc) Set(text []byte) {
	kept := 0
	if d.Leads(text) {
		kept = len(d.text)
	}
	d.Edit(kept, text[kept:])
}

// Leads reports whether the tape can become text by growing.
func (d *Doc) Leads(text []byte) bool {
	n := len(d.text)
	if !bytes.HasPrefix(text, d.text) {
		return false
	}
	if n == 0 || n == len(text) {
		return true
	}
	// A number on a tape is whole: 1 does not lead to 12.
	d.head.Skip(d.text)
	return d.head.quoted || bytes.IndexByte([]byte(`{[`), text[n-1]) >= 0 || bytes.IndexByte([]byte(`,]}`), text[n]) >= 0
}

// Tape returns the tape. It is valid until the next edit.
func (d *Doc) Tape() []byte { return d.text }

// Snapshot returns the tape with its closers, or nil if it is empty. It is
// valid until the next edit.
func (d *Doc) Snapshot() []byte {
	if len(d.text) == 0 {
		return nil
	}
	d.head.Skip(d.text)
	closed := append(d.text, d.head.Closers()...)
	d.text = closed[:len(d.text)]
	return closed
}

// Open returns the JSON Pointer of the innermost value still growing, if any.
func (d *Doc) Open() (pointer string, ok bool) {
	d.head.Skip(d.text)
	return d.head.Open(d.text)
}

// AppendOpen appends [Doc.Open] as JSON: a string, or null.
func (d *Doc) AppendOpen(dst []byte) []byte {
	w := &d.seen // saves a second walk for readers of changes
	if w.Pos != len(d.text) {
		w = &d.head
		w.Skip(d.text)
	}
	if w.Depth() == 0 {
		return append(dst, "null"...)
	}
	return append(w.AppendPointer(append(dst, '"'), d.text, w.Depth()-1), '"')
}
