package format

import (
	"bytes"
	"time"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// Every patch repeats pointers, so a deep document with long keys could cost
// more than the upstream sent. Pointers of ordinary length are free and never
// delay a patch. The excess is a debt, which the growth of the value and the
// passing of time pay off before the next patch goes.
const (
	freePointer   = 48                // bytes
	creditPerByte = 6                 // bytes of debt that one byte of the journal pays
	timePerByte   = time.Second / 256 // the time that pays one byte of debt
	rootSlack     = 4096              // by how much replacing the root must be smaller
)

func excess(pointerLength int) int { return max(0, pointerLength-freePointer) }

// patches sends the changes since the last event.
type patches struct{ native }

func (p *patches) show() time.Duration {
	p.data = append(p.data[:0], `{"ops":[`...)
	debt, whole := p.appendChanges(tape.AppendStrings)
	if whole {
		p.data = tape.Change{Op: "replace", Value: p.doc.Snapshot()}.Append(p.data)
	}
	p.data = append(p.data, ']')
	p.sendValue("patch")
	return time.Duration(debt+p.reach) * timePerByte
}

// credit returns how much of the pause the edits since the last patch have paid.
func (p *patches) credit() time.Duration {
	return time.Duration(p.earned*creditPerByte) * timePerByte
}

func (p *patches) done(rest []byte) {
	p.flush()
	p.native.done(rest)
}

// appendChanges appends the changes since the last call to the event being
// built, and returns their debt. If their pointers outweigh the value, it appends
// nothing and reports that the whole value should be sent instead.
func (v *View) appendChanges(mode tape.Strings) (debt int, whole bool) {
	text := v.doc.Tape()
	start, limit := len(v.data), len(text)+rootSlack
	// Even to list the changes would take too long if many may share a long pointer.
	if v.reach > 0 && v.reach*bytes.Count(text[min(v.kept, len(text)):], []byte(",")) > limit {
		v.doc.Restart()
		debt = limit + 1
	}
	v.doc.Changes(mode, func(c tape.Change) {
		if debt += excess(len(c.Path)); debt > limit {
			return
		}
		if len(v.data) > start {
			v.data = append(v.data, ',')
		}
		v.data = c.Append(v.data)
	})
	v.reach = excess(len(v.doc.AppendOpen(v.data[len(v.data):])) - len(`""`))
	if debt > limit {
		v.data = v.data[:start]
		return limit, true
	}
	return debt, false
}
