package format

import "github.com/streamproxy/streamproxy/proxy/internal/journal"

// This file has how a view gets at the tape, and accounts for what it holds besides.

// hold asks for the memory that the view has, and extra bytes.
func (v *View) hold(extra int, optional bool) bool {
	const few = 4 << 10 // which are part of what any reader costs
	size := extra + v.out.overhead() + v.doc.Overhead() + v.renderer.overhead() + cap(v.invalid)
	if v.own {
		size += cap(v.text)
	}
	switch size = max(size-few, 0); {
	case v.starved:
		return false
	case size == v.held || v.options.Hold == nil || v.options.Hold(size, optional):
		v.held = size
		return true
	}
	v.starved = !optional
	return false
}

// settle gives back what was needed only for a while.
func (v *View) settle() {
	v.out.shrink()
	v.shared = tapeSpan{}
	v.hold(0, false)
}

// rewind prepares the doc for a tape that keeps only the first kept bytes.
func (v *View) rewind(kept int) {
	if kept < len(v.text) {
		if v.doc.WouldCompare(kept) && !v.hold(2*len(v.text), true) {
			v.doc.Restart() // or it would keep the old value to compare with
		}
		v.doc.Share(kept, v.text[:kept])
	}
}

func (v *View) edit(r journal.Record) {
	v.rewind(r.Kept)
	switch size := r.Kept + len(r.Data); {
	case v.shared.from <= v.next && v.next <= v.shared.to:
		v.text, v.own = v.shared.text[:size], false
	case !v.hold(max(size-cap(v.text), 0), false) || !v.own && !v.hold(size, false):
		return
	case v.own:
		v.text = append(v.text[:r.Kept], r.Data...)
	default:
		v.text, v.own = append(v.text[:r.Kept:r.Kept], r.Data...), len(r.Data) > 0
	}
	v.doc.Share(r.Kept, v.text)
}

// setFinal makes the tape a value that lies in the journal.
func (v *View) setFinal(value []byte) {
	kept := len(v.text)
	if !v.doc.Leads(value) {
		kept = 0
	}
	v.rewind(kept)
	v.text, v.own = value, false
	v.doc.Share(kept, value)
}
