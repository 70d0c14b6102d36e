package ordered

import (
	"bytes"
	"slices"
	"strconv"
)

// A tree takes about a hundred bytes for each value, so fifty times the size of a list of
// digits. The trees in this file leave what will not be looked at as text. That is written
// out as it is, and has no members or elements.

// nodeBytes is about the memory that one value takes in a tree, without its text.
const nodeBytes = 128

// TreeBytes estimates the memory of a whole tree of any JSON in text, also inside strings.
func TreeBytes(text []byte) int {
	count := func(c string) int { return bytes.Count(text, []byte(c)) }
	return len(text) + nodeBytes*(1+count(",")+count("[")+2*count("{"))
}

// Outer is [Trusted] for so many levels of objects and arrays. Those beneath stay text.
func Outer(text []byte, levels int) *Value {
	r := Reader{text: text}
	return r.outer(levels)
}

func (r *Reader) outer(levels int) *Value {
	v := &Value{Kind: KindAt(r.peek())}
	if from := r.pos; v.Kind >= Array && levels == 0 {
		r.skip()
		v.Text = r.slice(from, r.pos)
		return v
	}
	for _, v.Text = r.Next(); v.Kind >= Array && r.More(); {
		if v.Kind == Object {
			v.Set(r.Quoted(), r.outer(levels-1))
		} else {
			v.Items = append(v.Items, r.outer(levels-1))
		}
	}
	return v
}

// skip passes over one value.
func (r *Reader) skip() {
	for depth := 0; ; {
		switch r.peek() {
		case '"':
			r.pos = StringEnd(r.text, r.pos+1) + 1
		case '{', '[':
			r.pos, depth = r.pos+1, depth+1
		case '}', ']':
			r.pos, depth = r.pos+1, depth-1
		default:
			r.pos = LiteralEnd(r.text, r.pos)
		}
		if depth == 0 {
			return
		}
	}
}

// Sparse is [Trusted] for changing compact JSON at a few places. It builds all that is at
// or beneath the pointers, and on the way to them. Of any other part of a long list, only
// the length is right. It asks afford for memory as it goes, and is nil if that refuses.
func Sparse(text []byte, pointers []string, afford func(bytes int) bool) *Value {
	root := new(place)
	for _, pointer := range pointers {
		at := root
		for _, token := range Split(pointer) {
			at = at.add(token)
		}
		at.whole = true
	}
	r := sparseReader{Reader: Reader{text: text}, afford: afford}
	if v := r.value(root); !r.refused {
		return v
	}
	return nil
}

// A place is where pointers lead to, or lead through. It is nil where they do neither.
type place struct {
	whole    bool
	children map[string]*place
}

func (p *place) add(token string) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[token] == nil {
		p.children[token] = new(place)
	}
	return p.children[token]
}

func (p *place) child(token string) *place {
	if p == nil || p.whole {
		return p
	}
	return p.children[token]
}

// elided stands for an element whose text is in an earlier one of its list.
var elided = new(Value)

type sparseReader struct {
	Reader
	afford  func(int) bool
	credit  int // bytes that were afforded and are not yet used
	refused bool
}

func (r *sparseReader) spend(bytes int) {
	const step = 64 << 10
	if r.credit -= bytes; r.credit < 0 && !r.refused {
		r.refused, r.credit = !r.afford(step-r.credit), step
	}
}

func (r *sparseReader) value(at *place) *Value {
	const longList = 64
	v := new(Value)
	v.Kind, v.Text = r.Next()
	r.spend(nodeBytes + len(v.Text))
	for v.Kind >= Array && !r.refused && r.More() {
		if v.Kind == Object {
			key := r.Quoted()
			r.spend(nodeBytes/2 + len(key))
			v.Set(key, r.value(at.child(key)))
		} else if inner := at.child(strconv.Itoa(len(v.Items))); inner != nil || len(v.Items) < longList {
			v.Items = append(v.Items, r.value(inner))
		} else {
			r.elide(v, at)
		}
	}
	return v
}

// elide adds to a list, as one text, its elements up to the next that has a place.
func (r *sparseReader) elide(list *Value, at *place) {
	next := len(r.text)
	if at != nil {
		for token := range at.children {
			if i := Index(token); i > len(list.Items) {
				next = min(next, i)
			}
		}
	}
	from, n := r.pos, 0
	for ; len(list.Items)+n < next && r.text[r.pos] != ']'; n++ {
		r.skip()
	}
	const pointerBytes = 8
	if r.spend(r.pos - from + 2*pointerBytes*n); !r.refused {
		list.Items = append(slices.Grow(list.Items, n), &Value{Kind: Array, Text: r.slice(from, r.pos)})
		for range n - 1 {
			list.Items = append(list.Items, elided)
		}
	}
}
