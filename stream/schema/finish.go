package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// finishHeld writes a scalar, or a string that was held back, coerced if need be. It
// leaves v without forms if the value is bad. For an object or array in quotes
// it writes nothing, and returns that value as a tape.
func (f *Filter) finishHeld(text []byte) (inner []byte) {
	parent, v := f.innermost()
	if s := v.shape; s != nil && s.valueIndex != nil && !s.valueIndex.open.has(v.kind) {
		v.pick(s.forms, s.valueIndex, text)
	}
	f.meter.charge(len(v.forms) / 16)
	v.retain(func(_ int, form *form) bool { return f.schema.allows(&f.meter, form, text) })
	fits := func(form *form) bool { return form.fitsLength(text) }
	if f.coerce && v.kind == ordered.String && !slices.ContainsFunc(v.forms, fits) {
		if coerced, forms := f.coerceString(f.union(nil, parent.next, anyKind), text); coerced != nil {
			f.noteFix()
			if ordered.KindAt(coerced[0]) >= ordered.Array {
				return coerced
			}
			text, v.forms = coerced, forms
		}
	}
	if len(v.forms) > 0 {
		f.out = append(f.out, text...)
	}
	f.prefer(v, fits)
	return nil
}

// unwrap reads inner in place of the string that held it, the innermost value.
func (f *Filter) unwrap(inner []byte) {
	parent, v := f.innermost()
	c := &cursor{text: inner}
	c.token = c.Next(inner)
	v.kind, v.start = ordered.KindAt(inner[0]), 0
	f.findForms(parent, v)
	f.open(v, inner[0])
	for f.step(c) { // it is all there, so no step has to wait
	}
}

// finishShown checks a value that was written as it arrived, and reports whether it stays.
func (f *Filter) finishShown(v *frame) bool {
	text := f.out[v.at:]
	f.meter.charge(len(v.forms) / 16)
	v.retain(func(_ int, form *form) bool {
		return form.free() && form.judges == nil || f.schema.allows(&f.meter, form, text)
	})
	f.prefer(v, func(form *form) bool {
		return v.kind == ordered.Object && form.required&^v.seen == 0 ||
			v.kind == ordered.Array && form.items.has(v.count) ||
			v.kind == ordered.String && form.fitsLength(text)
	})
	return len(v.forms) > 0
}

// prefer keeps the forms of v that pass a test. If none does, the value is bound
// to fail, but they all stay: that is no reason to hide it.
func (f *Filter) prefer(v *frame, passes func(*form) bool) {
	if !slices.ContainsFunc(v.forms, passes) {
		f.noteViolation()
	} else if len(v.forms) > 1 {
		v.retain(func(_ int, form *form) bool { return passes(form) })
	}
}
