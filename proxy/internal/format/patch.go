package format

import (
	"bytes"
	"time"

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
	p.data = append(p.data[:0], `{"ops":[`...)
	debt, whole := p.appendChanges(tape.AppendStrings)
	if whole {
		p.data = tape.Change{Op: "replace", Value: p.doc.Snapshot()}.Append(p.data)
	}
	p.data = append(p.data, ']')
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
// built, and returns their debt. If their pointers outweigh the value, it appends
// nothing and reports that the whole value should be sent instead.
func (v *View) appendChanges(mode tape.Strings) (debt int, whole bool) {
	text := v.doc.Tape()
	start, limit := len(v.data), len(text)+rootSlack
	// Each comma may be a change beneath the long open pointer. With many, even listing
	// their pointers would take too long.
	if v.openDebt > 0 && v.openDebt*bytes.Count(text[min(v.kept, len(text)):], []byte(",")) > limit {
		v.doc.Restart()
		debt = limit + 1
	}
	v.doc.Changes(mode, func(c tape.Change) {
		if debt += pointerDebt(len(c.Path)); debt > limit {
			return
		}
		if len(v.data) > start {
			v.data = append(v.data, ',')
		}
		v.data = c.Append(v.data)
	})
	v.openDebt = pointerDebt(len(v.doc.AppendOpen(v.data[len(v.data):])) - len(`""`))
	if debt > limit {
		v.data = v.data[:start]
		return limit, true
	}
	return debt, false
}
