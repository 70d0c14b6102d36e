package tape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Change is an RFC 6902 add, replace or remove, or an append to a string.
type Change struct {
	Op    string
	Path  []byte // a JSON Pointer, escaped as inside a JSON string
	Value []byte // JSON; nil for remove
}

// Append appends the change as a JSON object.
func (c Change) Append(dst []byte) []byte {
	dst = append(append(dst, `{"op":"`...), c.Op...)
	dst = append(append(append(dst, `","path":"`...), c.Path...), '"')
	if c.Value != nil {
		dst = append(append(dst, `,"value":`...), c.Value...)
	}
	return append(dst, '}')
}

// Strings says how [Doc.Changes] reports a string that has grown.
type Strings uint8

// The ways to report it.
const (
	AppendStrings  Strings = iota // an append of what is new
	ReplaceStrings                // a replace with all of it, which is plain RFC 6902
)

// patcher remembers how much of a tape has been reported as changes.
type patcher struct {
	seen        Walker
	reread      bool   // the open string must be replaced
	replaceRoot bool   // the root must be replaced
	before      []byte // the value last reported, if the tape no longer extends it

	path, value []byte
}

func (p *patcher) keep(text []byte, kept int) {
	if kept >= p.seen.Pos {
		return
	}
	before := p.seen // Keep overwrites no frame
	switch p.seen.Keep(kept) {
	case ToString:
		p.reread = true
	case ToStart:
		p.before = slices.Concat(text[:before.Pos], before.Closers())
		p.replaceRoot, p.reread = p.replaceRoot || p.reread, false
	}
}

// Restart makes the next change replace the root, as a reset calls for.
func (d *Doc) Restart() {
	d.replaceRoot = d.replaceRoot || d.seen.Pos > 0 || d.before != nil
	d.seen.Reset()
	d.reread, d.before = false, nil
}

// Changes reports, in order, what turns the value at its last call into the
// value now. A change's bytes are valid until report returns.
func (d *Doc) Changes(mode Strings, report func(Change)) {
	d.ChangesInPlace(mode, func(c Change, before, after []byte) {
		if len(before)+len(after) > 0 {
			d.value = append(append(append(d.value[:0], before...), c.Value...), after...)
			c.Value = d.value
		}
		report(c)
	})
}

// ChangesInPlace is [Doc.Changes] with no copy of the tape: a change's value is before,
// c.Value and after, joined. c.Value stays valid for as long as the tape does.
func (d *Doc) ChangesInPlace(mode Strings, report func(c Change, before, after []byte)) {
	w, text := &d.seen, d.text
	if len(text) == 0 {
		return
	}
	if d.before != nil && !d.replaceRoot {
		diff("", ordered.Trusted(d.before), ordered.Trusted(d.Snapshot()), mode, func(c Change) { report(c, nil, nil) })
		w.Skip(d.text)
		d.before = nil
		return
	}
	if w.quoted {
		d.finishString(mode, report)
	}
	for token := w.Next(text); token != None; token = w.Next(text) {
		if token == End {
			continue
		}
		depth, start, op := w.Depth(), w.Start, "add"
		if token != Scalar {
			depth--
		}
		if d.replaceRoot {
			op, d.replaceRoot, d.before = "replace", false, nil
		}
		d.path = w.AppendPointer(d.path[:0], text, depth)
		for w.Depth() > depth && w.Next(text) != None { // one change carries all of a new value
		}
		report(Change{op, d.path, text[start:w.Pos]}, nil, w.Closers()[:w.Depth()-depth])
	}
}

var quote = []byte{'"'}

// finishString reports the growth of the string that was open at the last call.
func (d *Doc) finishString(mode Strings, report func(c Change, before, after []byte)) {
	w, op, from := &d.seen, "append", d.seen.Pos
	w.Pos = ordered.StringEnd(d.text, from)
	if w.Pos == from && !d.reread {
		return
	}
	if d.reread || mode == ReplaceStrings {
		op, from, d.reread = "replace", w.open[len(w.open)-1].start+1, false
	}
	d.path = w.AppendPointer(d.path[:0], d.text, w.Depth()-1)
	report(Change{op, d.path, d.text[from:w.Pos]}, quote, quote)
}

// Extends reports whether the JSON value after only adds to before.
func Extends(before, after []byte) bool {
	grown := true
	diff("", ordered.Trusted(before), ordered.Trusted(after), AppendStrings, func(c Change) {
		grown = grown && (c.Op == "add" || c.Op == "append")
	})
	return grown
}

// diff reports the changes that turn a, at path, into b. Either may be absent.
func diff(path string, a, b *ordered.Value, mode Strings, report func(Change)) {
	change := func(op string, value []byte) { report(Change{op, ordered.AppendEscaped(nil, path), value}) }
	switch {
	case a == nil:
		change("add", b.JSON())
	case b == nil:
		change("remove", nil)
	case a.Kind == ordered.Object && b.Kind == ordered.Object:
		for i, key := range a.Keys {
			if b.Get(key) == nil {
				diff(ordered.Join(path, key), a.Items[i], nil, mode, report)
			}
		}
		for i, key := range b.Keys {
			diff(ordered.Join(path, key), a.Get(key), b.Items[i], mode, report)
		}
	case a.Kind == ordered.Array && b.Kind == ordered.Array:
		for i := len(a.Items) - 1; i >= len(b.Items); i-- {
			diff(ordered.Join(path, strconv.Itoa(i)), a.Items[i], nil, mode, report)
		}
		for i, item := range b.Items {
			index := strconv.Itoa(i)
			diff(ordered.Join(path, index), a.At(index), item, mode, report)
		}
	case a.Kind == b.Kind && a.Text == b.Text:
	case a.Kind == ordered.String && b.Kind == ordered.String && mode == AppendStrings && strings.HasPrefix(b.Text, a.Text):
		change("append", ordered.AppendQuote(nil, b.Text[len(a.Text):]))
	default:
		change("replace", b.JSON())
	}
}
