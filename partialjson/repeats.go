package partialjson

import (
	"fmt"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// dropRepeats leaves each key of the answer only once, with its last value.
func (p *Parser) dropRepeats() error {
	c := &p.f.chooser
	if n := ordered.TreeBytes(c.saved); p.Reserve != nil {
		if !p.Reserve(n) {
			return fmt.Errorf("%w: there is not enough memory", ErrLimit)
		}
		defer p.Reserve(-n)
	}
	r := repeats{Reader: ordered.NewReader(c.saved), from: c.best.from, careful: p.Careful}
	r.fixes = fixLog{c.savedFixes.located(c.saved), c.savedFixes.count}
	once := r.value(false).JSON()
	if r.err == nil && len(once) < len(c.saved) {
		c.saved, c.stable, c.savedFixes = append(c.saved[:0], once...), len(once), r.fixes
		c.changed(0)
	}
	return r.err
}

// repeats reads a value, and if careful judges its repeated keys.
type repeats struct {
	ordered.Reader
	careful bool
	from    position // of the value
	path    []string
	paths   int // bytes of the pointers made so far
	fixes   fixLog
	err     error
}

// value reads the next value. Two objects may have run together if two keys change. In a
// list, where that would lose a row, it is enough that two keys repeat and one changes.
func (r *repeats) value(inList bool) *ordered.Value {
	v := new(ordered.Value)
	v.Kind, v.Text = r.Next()
	var latest *string        // the last key whose repeat counted
	var several, changed bool // that of another key counted too; one has another value
	for v.Kind >= ordered.Array && r.More() {
		if v.Kind == ordered.Array {
			v.Items = append(v.Items, r.child(strconv.Itoa(len(v.Items)), nil, true))
			continue
		}
		key := r.Quoted()
		earlier := v.Get(key)
		later := r.child(key, earlier, false)
		if v.Set(key, later); earlier == nil || !r.careful || r.err != nil {
			continue
		}
		if differs := !earlier.Equal(later); differs || inList {
			several, changed, latest = several || latest != nil && *latest != key, changed || differs, new(key)
		}
		if several && changed {
			r.err = r.from.syntaxError(r.pointer(), "several keys are repeated, as if two objects had run together")
		}
	}
	return v
}

// child reads the next value, which takes the place of earlier if that is not nil.
func (r *repeats) child(token string, earlier *ordered.Value, inList bool) *ordered.Value {
	r.path = append(r.path, token)
	v := r.value(inList)
	switch {
	case earlier == nil || !r.careful || r.err != nil:
	case earlier.Kind >= ordered.Array && !earlier.Equal(v):
		r.err = r.from.syntaxError(r.pointer(), "a key is repeated, which would discard its first list or object")
	default:
		if r.fixes.add(fixRepeatedKey, r.from.offset, -1); r.fixes.count <= MaxFixes && r.paths < maxPaths {
			r.fixes.list[len(r.fixes.list)-1].Path = r.pointer()
		}
	}
	r.path = r.path[:len(r.path)-1]
	return v
}

func (r *repeats) pointer() string {
	pointer := ordered.Pointer(r.path)
	r.paths += len(pointer)
	return pointer
}
