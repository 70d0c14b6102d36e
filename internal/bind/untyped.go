package bind

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// What goes in an empty interface is always a map[string]any, a []any, a string or a
// scalar, so it is built without reflection.
//
// An interface holds a copy of a string's or a slice's header, and each new copy is an
// allocation. So a value that grows is given to its parent once a read, not once a token.

// A node is an open object, array or string in an untyped value.
type node struct {
	kind   tape.Token
	stale  bool // its parent does not have it as it is now
	object map[string]any
	key    string // of the object's latest member
	array  []any
	room   int // for the array at first: as much as the last one at its depth needed, since rows are alike
	text   string
}

var emptyArray any = []any{} // shared, since it has no room to write in

func (n *node) value() any {
	switch {
	case n.kind == tape.String:
		return n.text
	case n.kind == tape.Object:
		return n.object
	case n.array == nil:
		return emptyArray
	}
	return n.array
}

// setLatest sets the latest member or element.
func (n *node) setLatest(v any) {
	if n.kind == tape.Object {
		n.object[n.key] = v
	} else {
		n.array[len(n.array)-1] = v
	}
}

func (b *binder) beginNode(opener tape.Token) {
	depth := len(b.nodes)
	b.nodes = slices.Grow(b.nodes, 1)[:depth+1]
	n := &b.nodes[depth] // still the last value that ended at this depth
	switch n.kind, n.stale = opener, true; opener {
	case tape.Object:
		n.object = map[string]any{}
	case tape.Array:
		n.array, n.room = nil, max(len(n.array), 2)
	default:
		n.text = b.text.begin()
	}
}

// readNodes steps to the end of text, or of the untyped value that the innermost frame holds.
func (b *binder) readNodes(text []byte) {
	w := &b.walker
	for w.Pos < len(text) && len(b.nodes) > 0 {
		last := len(b.nodes) - 1
		switch n, token := &b.nodes[last], w.Next(text); token {
		case tape.Text:
			n.text, n.stale = b.text.extend(text[w.From:w.Pos]), true
		case tape.End:
			if n.stale {
				b.publishNode(last)
			}
			b.nodes = b.nodes[:last]
		default:
			b.addChild(n, token, text)
		}
	}
	// Only the innermost node gains children, so none outside a current one has changed.
	for i := len(b.nodes) - 1; i >= 0 && b.nodes[i].stale; i-- {
		b.publishNode(i)
	}
}

// addChild gives n the member or element that token starts.
func (b *binder) addChild(n *node, token tape.Token, text []byte) {
	w := &b.walker
	switch {
	case n.kind == tape.Object:
		n.key = b.text.whole(w.Key(text))
	case n.array == nil:
		n.array, n.stale = make([]any, 1, n.room), true
	default:
		n.array, n.stale = append(n.array, nil), true
	}
	if token != tape.Scalar {
		b.beginNode(token)
		return
	}
	v, fits := scalar(text[w.From:w.Pos])
	if n.setLatest(v); !fits {
		b.misfit(text, w.Depth())
	}
}

func (b *binder) publishNode(i int) {
	n := &b.nodes[i]
	if n.stale = false; i > 0 {
		b.nodes[i-1].setLatest(n.value())
	} else {
		b.top().value.Set(reflect.ValueOf(n.value()))
	}
}

// scalar returns a number, boolean or null as an interface holds it, if a float64 can hold the number.
func scalar(text []byte) (v any, fits bool) {
	switch text[0] {
	case 'n':
		return nil, true
	case 't', 'f':
		return text[0] == 't', true
	}
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return nil, false
	}
	return n, true
}
