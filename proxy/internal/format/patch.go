package format

import (
	"bytes"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// Every operation repeats its JSON Pointer, so the patches of a deep document with
// long keys could be far larger than what the upstream sent. To bound that, each
// byte of a pointer beyond freePointer counts as debt, and the next patch waits
// until the debt is paid: by time, or by the growth of the value. Ordinary pointers
// are shorter than that, and never delay a patch.
const (
	freePointer   = 48                // bytes
	creditPerByte = 6                 // bytes of debt that one byte of edits pays
	timePerByte   = time.Second / 256 // the time that pays one byte of debt
	rootSlack     = 4096              // bytes by which the debt may exceed the value before the value is sent instead
)

func pointerDebt(length int) int { return max(0, length-freePointer) }

// patches sends the changes since the last event.
type patches struct{ native }

func (p patches) show() time.Duration {
	p.out.begin(`{"ops":[`)
	debt, whole := p.appendChanges(tape.AppendStrings)
	if whole {
		p.out.data = append(p.out.data, `{"op":"replace","path":"","value":`...)
		p.addSnapshot()
		p.out.data = append(p.out.data, '}')
	}
	p.out.data = append(p.out.data, ']')
	p.sendValue("patch")
	return time.Duration(debt+p.openDebt) * timePerByte
}

func (p patches) credit() time.Duration {
	return time.Duration(p.edited*creditPerByte) * timePerByte
}

func (p patches) done(rest []byte) {
	p.flush()
	p.native.done(rest)
}

// appendChanges appends the changes since the last call to the event being
// built, and returns their debt. If their pointers outweigh the value, or there is no
// memory for them, it appends nothing and reports that the whole value should be sent
// instead.
func (v *View) appendChanges(mode tape.Strings) (debt int, whole bool) {
	out, limit := &v.out, len(v.text)+rootSlack
	start, room := len(out.data), cap(out.data)
	// Each comma may be a change beneath the long open pointer. With many, even listing
	// their pointers would take too long.
	if v.openDebt > 0 && v.openDebt*bytes.Count(v.text[min(v.kept, len(v.text)):], []byte(",")) > limit {
		v.doc.Restart()
		debt, whole = limit, true
	}
	compared := v.doc.Compared() != nil
	if compared && !v.hold(ordered.TreeBytes(v.doc.Compared())+2*ordered.TreeBytes(v.text), true) {
		v.doc.Restart()
		compared = false
	}
	v.doc.ChangesInPlace(mode, func(c tape.Change, before, after []byte) {
		if debt += pointerDebt(len(c.Path)); cap(out.data) > room && !whole && !compared {
			room, whole = cap(out.data), !v.hold(0, true)
		}
		if whole = whole || debt > limit; whole {
			return
		}
		if len(out.data) > start {
			out.data = append(out.data, ',')
		}
		value := c.Value
		c.Value = value[:0] // the members before it, and a closing brace
		out.data = c.Append(out.data)
		out.data = append(out.data[:len(out.data)-1], before...)
		if compared { // the value is not on the tape
			out.data = append(out.data, value...)
		} else {
			out.add(value)
		}
		out.data = append(append(out.data, after...), '}')
	})
	v.doc.Share(len(v.text), v.text) // a comparison leaves it with a copy
	v.openDebt = pointerDebt(len(v.doc.AppendOpen(out.data[len(out.data):])) - len(`""`))
	if whole {
		out.truncate(start)
		out.data = bytes.Clone(out.data)
	}
	return min(debt, limit), whole
}
