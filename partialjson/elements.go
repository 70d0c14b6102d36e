package partialjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// Elements reads r through p, and yields each element of the array at a JSON
// Pointer ("" for the root) as soon as it is whole. Each is decoded by
// json.Unmarshal, and is the caller's to keep.
//
// If the loop ends without an error, it has seen exactly the elements of the final
// value; null has none. An error ends it: one from r, Close or json.Unmarshal, a
// final value with no array there, or [ErrRetracted].
func Elements[T any](p *Parser, r io.Reader, pointer string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if pointer != "" && pointer[0] != '/' {
			yield(*new(T), fmt.Errorf("partialjson: the pointer %q does not start with /", pointer))
			return
		}
		a := array{path: ordered.AppendEscaped(nil, pointer+"/"), depth: len(ordered.Split(pointer))}
		stopped := false
		err := p.pump(r, p.Close, func(text []byte, kept int) bool {
			a.keep(kept)
			for !stopped {
				element, err := a.nextNew(text, p.f.mender.nest.repeats || p.f.chooser.best.repeats)
				if element == nil && err == nil {
					break
				}
				var v T
				if err == nil {
					err = json.Unmarshal(element, &v)
				}
				stopped = !yield(v, err) || err != nil
			}
			return !stopped
		})
		if err = cmp.Or(err, a.check(pointer)); err != nil && !stopped {
			yield(*new(T), err)
		}
	}
}

// An array follows the array at one place in a tape, through resets.
type array struct {
	path  []byte // its pointer and a slash, escaped
	depth int    // the containers around it

	walker  tape.Walker
	onPath  int // how many of the open containers lead to it, or are it
	found   bool
	count   int      // its whole elements
	given   [][]byte // all that nextNew has returned
	scratch []byte
}

func (a *array) keep(kept int) {
	if a.walker.Keep(kept) == tape.ToStart {
		a.onPath, a.found, a.count = 0, false, 0
	}
}

// nextNew returns the next whole element that it has not returned before, if any.
func (a *array) nextNew(text []byte, repeatedKeys bool) ([]byte, error) {
	for element := a.next(text); element != nil; element = a.next(text) {
		if repeatedKeys {
			element = ordered.Trusted(element).JSON()
		}
		if a.count++; a.count > len(a.given) {
			a.given = append(a.given, bytes.Clone(element))
			return element, nil
		}
		if !bytes.Equal(element, a.given[a.count-1]) {
			return nil, ErrRetracted
		}
	}
	return nil, nil
}

func (a *array) next(text []byte) []byte {
	for w := &a.walker; ; {
		depth := w.Depth()
		token := w.Next(text)
		a.onPath = min(a.onPath, w.Depth())
		switch {
		case token == tape.None:
			return nil
		case a.onPath > a.depth:
			if w.Depth() == a.onPath && (token == tape.End || token == tape.Scalar) {
				return text[w.Start:w.Pos]
			}
		case token <= tape.Scalar && depth == a.onPath:
			a.scratch = append(w.AppendPointer(a.scratch[:0], text, depth), '/')
			if bytes.HasPrefix(a.path, a.scratch) {
				a.enter(token, text[w.Start])
			}
		}
	}
}

// enter notes the start of a value on the path. Where a key repeats, that takes
// the place of the last.
func (a *array) enter(token tape.Token, first byte) {
	arrived := a.onPath == a.depth
	a.found, a.count = arrived && (token == tape.Array || first == 'n'), 0
	if token == tape.Array || token == tape.Object && !arrived {
		a.onPath++
	}
}

// check reports whether the final value lacks the array, or some of what was given.
func (a *array) check(pointer string) error {
	switch {
	case a.count < len(a.given):
		return ErrRetracted
	case !a.found:
		return fmt.Errorf("partialjson: the value has no array at %q", pointer)
	}
	return nil
}
