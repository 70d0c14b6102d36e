package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// finishHeld checks a scalar, or a string that was held back, and reports whether it
// passes as written. It leaves v without forms if the value may not be shown.
func (f *Filter) finishHeld(v *frame, text []byte) bool {
	if s := v.shape; s != nil && s.valueIndex != nil && !s.valueIndex.open.has(v.kind) {
		v.pick(s.forms, s.valueIndex, text)
	}
	f.meter.charge(len(v.forms) / 16)
	v.retain(func(_ int, form *form) bool { return f.schema.allows(&f.meter, form, text) })
	return v.keepAny(func(form *form) bool { return form.fitsLength(text) })
}

// finishShown checks a value that was written as it arrived, and reports whether it stays.
func (f *Filter) finishShown(v *frame) bool {
	text := f.out[v.at:]
	f.meter.charge(len(v.forms) / 16)
	v.retain(func(_ int, form *form) bool {
		return form.free() && form.judges == nil || f.schema.allows(&f.meter, form, text)
	})
	fits := v.keepAny(func(form *form) bool {
		return v.kind == ordered.Object && v.seen.satisfies(form) ||
			v.kind == ordered.Array && form.items.has(v.count) ||
			v.kind == ordered.String && form.fitsLength(text)
	})
	switch {
	case fits:
	case len(v.forms) == 0 || v.kind == ordered.String:
		f.noteBad(v)
	default:
		f.noteLacking(v)
	}
	return len(v.forms) > 0
}

// keepAny keeps the forms of v that pass a test, and reports whether any does. If not,
// the value is bound to fail, but they all stay: that is no reason to hide it.
func (v *frame) keepAny(passes func(*form) bool) bool {
	if !slices.ContainsFunc(v.forms, passes) {
		return false
	}
	if len(v.forms) > 1 {
		v.retain(func(_ int, form *form) bool { return passes(form) })
	}
	return true
}
