package bind

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// A plan is what the binder needs to know of a Go type.
type plan struct {
	typ    reflect.Type
	kind   reflect.Kind  // Invalid for a type that only encoding/json may fill
	elem   *plan         // of a pointer, slice, array or map
	fields fields        // of a struct
	empty  reflect.Value // of a slice
	plain  *plan         // for a struct, slice or map with an UnmarshalJSON method, as if it had none

	untyped bool // an empty interface, a map[string]any or a []any; see untyped.go

	// For a map with unusual keys, a map of the same keys to nothing; for a field
	// with the string option, a struct of that one field. encoding/json fills it.
	proxy reflect.Type
}

var plans sync.Map // by the root's type

func planFor(root reflect.Type) *plan {
	if p, ok := plans.Load(root); ok {
		return p.(*plan)
	}
	p := planner{}.plan(root)
	if root.Name() == "" && unmarshals(reflect.PointerTo(root)) { // encoding/json calls an unnamed struct's promoted method only at the root
		p = &plan{typ: root}
	}
	plans.Store(root, p)
	return p
}

// A planner remembers the plans that it has begun, since types may be recursive.
type planner map[reflect.Type]*plan

func (begun planner) plan(t reflect.Type) *plan {
	if p := begun[t]; p != nil {
		return p
	}
	p := &plan{typ: t}
	if begun[t] = p; !unusual(t) {
		begun.byKind(p)
	} else if previewable(t) {
		p.plain = &plan{typ: t}
		begun.byKind(p.plain)
	}
	return p
}

func (begun planner) byKind(p *plan) {
	t := p.typ
	p.untyped = t.Kind() == reflect.Interface || t == reflect.TypeFor[map[string]any]() || t == reflect.TypeFor[[]any]()
	switch p.kind = t.Kind(); p.kind {
	case reflect.Struct:
		p.fields = begun.fields(t)
	case reflect.Map:
		if key := t.Key(); key.Kind() != reflect.String || unusual(key) {
			p.proxy = reflect.MapOf(key, reflect.TypeFor[struct{}]())
		}
		p.elem = begun.plan(t.Elem())
	case reflect.Slice:
		p.empty = reflect.MakeSlice(t, 0, 0)
		p.elem = begun.plan(t.Elem())
	case reflect.Array, reflect.Pointer:
		p.elem = begun.plan(t.Elem())
	}
}

// previewable reports whether an unusual t is a container with an UnmarshalJSON method.
func previewable(t reflect.Type) bool {
	container := t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
	return container && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// unusual reports whether encoding/json reads t by more than its kind.
func unusual(t reflect.Type) bool {
	if t.Name() != "" && unmarshals(reflect.PointerTo(t)) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer:
		return t.Name() != "" || unmarshals(t) && (t.Elem().Name() == "" || !previewable(t.Elem()))
	case reflect.Interface:
		return t.NumMethod() > 0
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	case reflect.Map: // with keys of a type that is refused
		return json.Unmarshal([]byte("{}"), reflect.New(t).Interface()) != nil
	}
	return t == reflect.TypeFor[json.Number]()
}

func unmarshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Unmarshaler]()) || t.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// grows reports whether the value that opener begins can be shown unfinished.
func (p *plan) grows(opener tape.Token, preview bool) bool {
	switch p.kind {
	case reflect.Invalid:
		return preview && p.plain != nil && p.plain.grows(opener, preview)
	case reflect.Pointer:
		return p.elem.grows(opener, preview)
	case reflect.String:
		return opener == tape.String
	case reflect.Slice, reflect.Array:
		return opener == tape.Array
	case reflect.Struct, reflect.Map:
		return opener == tape.Object
	}
	return p.kind == reflect.Interface
}

// follow makes the pointers of slot, and returns what they lead to.
func (p *plan) follow(slot reflect.Value) (*plan, reflect.Value) {
	for ; p.kind == reflect.Pointer; p, slot = p.elem, slot.Elem() {
		slot.Set(reflect.New(p.elem.typ))
	}
	return p, slot
}
