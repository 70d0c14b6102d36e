package schema

import "github.com/streamproxy/streamproxy/internal/ordered"

// The pointers of one value may take so many bytes, and so many more for each of its own.
const (
	basePointerBytes    = 16 << 10
	pointerBytesPerByte = 2
)

// faults lists the places at which a value is known to fail.
type faults struct {
	pointers []string
	listed   map[string]bool
	spent    int // bytes
}

// Invalid returns, in the order found and each once, the JSON Pointers of what is known
// to fail: a value that was left out, a required member that is missing, and a value
// that is shown but breaks a rule such as maxLength. Each is listed before the typed
// tape closes the value that has the rule. So a value that is closed, and has no
// pointer at or beneath it, passes its schema.
//
// If the filter stops, because the schema takes too much work or the pointers outgrow
// the value, the last pointer is that of the root, and nothing more is closed.
//
// The list only grows, unless [Filter.Update] keeps nothing.
func (f *Filter) Invalid() []string { return f.faults.pointers }

// Stopped reports whether the typed tape will grow no more, though its source may.
func (f *Filter) Stopped() bool { return f.stopped != nil }

func (l *faults) add(pointer string) {
	if l.listed == nil {
		l.listed = map[string]bool{}
	}
	if !l.listed[pointer] {
		l.pointers, l.listed[pointer] = append(l.pointers, pointer), true
	}
}

func (f *Filter) noteInvalid(pointer string) {
	f.spoiled = true
	if f.faults.spent += len(pointer) + len(`"",`); f.faults.spent > basePointerBytes+pointerBytesPerByte*f.source.Pos {
		stop("too much of the value fails")
	}
	f.meter.hold(entryInMap + len(pointer))
	f.faults.add(pointer)
}

// noteBad records that v, the innermost value, fails as a whole.
func (f *Filter) noteBad(v *frame) {
	if f.noteViolation(); !f.keep {
		f.pauseAt(v.from)
		f.noteInvalid(ordered.Pointer(f.path()))
	}
}

// noteSurplus records that v, the innermost value, is an element that its array cannot have.
func (f *Filter) noteSurplus(array, v *frame) {
	if f.pauseAt(v.from); !f.keep && !array.surplus {
		path := f.path()
		array.surplus = true
		f.noteInvalid(ordered.Pointer(path[:len(path)-1]))
	}
}

// noteLacking records that v, the innermost value, has closed without members or elements that it needs.
func (f *Filter) noteLacking(v *frame) {
	if f.noteViolation(); f.keep {
		return
	}
	f.pauseAt(len(f.out) - 1)
	pointer := ordered.Pointer(f.path())
	if v.kind == ordered.Array {
		f.noteInvalid(pointer)
		return
	}
	var fewest []string
	for _, form := range v.forms {
		f.meter.charge(len(form.requires) / 8)
		var missing []string
		for i, name := range form.requires {
			if !v.seen.has(form.requiredIDs[i]) {
				missing = append(missing, name)
			}
		}
		if fewest == nil || len(missing) < len(fewest) {
			fewest = missing
		}
	}
	for _, name := range fewest {
		f.noteInvalid(ordered.Join(pointer, name))
	}
}
