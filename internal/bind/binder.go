package bind

import (
	"reflect"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// A binder is the part of a [Value] that does not depend on its type.
type binder struct {
	walker  tape.Walker
	open    []frame // a holder of the root, then the values that grow; deeper ones wait until whole
	nodes   []node  // the values that grow in the innermost frame, if that is untyped
	next    *plan   // for the latest child of the innermost frame; nil if it has no place
	changed int     // the outermost frame that has changed in this read
	unsure  bool    // the value may differ from json.Unmarshal's
	text    arena

	preview bool
	misfits ordered.Pointers // of a preview
}

// A frame is an object, array or string that is being filled in.
type frame struct {
	plan  *plan
	value reflect.Value
	count int // an array's elements so far; in a struct, the index of the latest field, plus one

	method *plan // in a preview, if set, it decodes the value anew once that is whole

	key, elem reflect.Value // a map's latest entry, which grows here since Go cannot change it in place
}

// outermost is the plan of the frame that holds the root.
var outermost = &plan{kind: reflect.Pointer}

func (b *binder) restart(root reflect.Value) {
	clear(b.open[:cap(b.open)])
	b.open = append(b.open[:0], frame{plan: outermost, value: root})
	clear(b.nodes[:cap(b.nodes)])
	b.nodes, b.unsure, b.text, b.misfits = b.nodes[:0], false, arena{}, nil
}

func (b *binder) top() *frame { return &b.open[len(b.open)-1] }

// read steps to the end of text.
func (b *binder) read(text []byte) {
	b.changed = len(b.open) - 1
	for {
		if len(b.nodes) > 0 {
			if b.readNodes(text); len(b.nodes) > 0 {
				break
			}
			b.end()
		}
		if b.walker.Pos == len(text) || !b.step(text) {
			break
		}
	}
	// A map holds a copy of its latest entry, so that is stored again. The maps outside
	// the slice or map that holds a change see it through their copies as they are.
	for i := len(b.open) - 1; i > 1; i-- {
		holder := &b.open[i-1]
		if holder.store(); i <= b.changed && (holder.plan.kind == reflect.Slice || holder.plan.kind == reflect.Map) {
			break
		}
	}
}

// step reads a token of a typed value, and reports whether there was one.
func (b *binder) step(text []byte) bool {
	w := &b.walker
	around := len(b.open) - 1 // open frames; the walker is deeper in a value that waits
	waiting := w.Depth() > around
	switch token := w.Next(text); {
	case token == tape.None:
		return false
	case waiting:
		if w.Depth() == around && b.next != nil {
			b.setWhole(text)
		}
	case token == tape.Text:
		b.top().value.SetString(b.text.extend(text[w.From:w.Pos]))
	case token == tape.End:
		b.finish(text)
		b.end()
	default:
		switch b.next = b.choose(text); {
		case b.next == nil:
		case token == tape.Scalar:
			b.setWhole(text)
		case b.next.grows(token, b.preview):
			b.begin(token)
		}
	}
	return true
}

// end closes the innermost frame.
func (b *binder) end() {
	b.open = b.open[:len(b.open)-1]
	b.top().store()
	b.changed = min(b.changed, len(b.open)-1)
}

// choose returns the plan for the next child of the innermost frame, or nil if
// that has no place for it.
func (b *binder) choose(text []byte) *plan {
	f, key := b.top(), b.walker.Key(text)
	switch f.plan.kind {
	case reflect.Pointer:
		return planFor(f.value.Type())
	case reflect.Struct:
		i := f.plan.fields.find(key, f.count)
		if i < 0 {
			return nil
		}
		f.count = i + 1
		if !b.vacate(f.plan.fields[i].in(f.value)) {
			return nil
		}
		return f.plan.fields[i].plan
	case reflect.Map:
		if !b.setKey(f, key) {
			b.misfit(text, len(b.open)-1)
			return nil
		}
	case reflect.Array:
		if f.count++; f.count > f.value.Len() {
			return nil
		}
	}
	return f.plan.elem
}

// misfit notes that the latest value with depth containers around it did not fit.
func (b *binder) misfit(text []byte, depth int) {
	if b.unsure = true; b.preview {
		b.misfits.Add(b.walker.Pointer(text, depth))
	}
}

// finish gives the innermost frame, which has ended, to its method if it has one. In a
// recursive type only the outermost does so, which keeps the cost that of encoding/json.
func (b *binder) finish(text []byte) {
	f, last := b.top(), len(b.open)-1
	if f.method == nil || slices.ContainsFunc(b.open[:last], func(outer frame) bool { return outer.method == f.method }) {
		return
	}
	if f.value.SetZero(); decode(text[b.walker.Start:b.walker.Pos], f.value) != nil {
		b.misfit(text, last-1)
	}
}

// vacate makes a field zero, and reports whether it can be set. It is not zero already if two
// keys name it. How encoding/json would merge their values is left to the end.
func (b *binder) vacate(field reflect.Value) (ok bool) {
	if ok = field.CanSet(); !ok {
		b.unsure = true
	} else if !field.IsZero() {
		b.unsure = true
		field.SetZero()
	}
	return ok
}

// slot returns the zero variable for the child that was chosen last.
func (f *frame) slot() reflect.Value {
	switch f.plan.kind {
	case reflect.Struct:
		return f.plan.fields[f.count-1].in(f.value)
	case reflect.Map:
		f.elem.SetZero()
		return f.elem
	case reflect.Array:
		return f.value.Index(f.count - 1)
	case reflect.Slice:
		if f.count == f.value.Cap() {
			f.value.Grow(max(f.count, 2))
		}
		f.count++
		f.value.SetLen(f.count)
		return f.value.Index(f.count - 1)
	}
	return f.value
}

// begin opens a frame for the chosen child.
func (b *binder) begin(opener tape.Token) {
	p, value := b.next.follow(b.top().slot())
	if n := len(b.open); n < cap(b.open) {
		b.open = b.open[:n+1] // keeps its variables
	} else {
		b.open = append(b.open, frame{})
	}
	f := b.top()
	f.count, f.method = 0, nil
	if p.plain != nil {
		f.method, p = p, p.plain
	}
	switch f.plan, f.value = p, value; {
	case p.untyped:
		b.beginNode(opener)
	case p.kind == reflect.String:
		value.SetString(b.text.begin())
	case p.kind == reflect.Slice:
		value.Set(p.empty)
	case p.kind == reflect.Map:
		value.Set(reflect.MakeMap(p.typ))
		variable(&f.key, p.typ.Key())
		variable(&f.elem, p.elem.typ)
	}
}

// variable makes *v a variable of type t, unless it is one.
func variable(v *reflect.Value, t reflect.Type) {
	if !v.IsValid() || v.Type() != t {
		*v = reflect.New(t).Elem()
	}
}

// store puts a map's latest entry in it.
func (f *frame) store() {
	if f.plan.kind == reflect.Map {
		f.value.SetMapIndex(f.key, f.elem)
	}
}

// rereadString empties the open string, if it has a place.
func (b *binder) rereadString() {
	if len(b.nodes) > 0 {
		n := &b.nodes[len(b.nodes)-1]
		n.text, n.stale = b.text.begin(), true
	} else if f := b.top(); f.plan.kind == reflect.String {
		f.value.SetString(b.text.begin())
	}
}
