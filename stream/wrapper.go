package stream

import (
	"bytes"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// A wrapper hides the {"value": …} in which a model is asked for an answer when its
// vendor takes only objects. The model may have left it out. A nil wrapper changes no value or pointer.
type wrapper struct {
	skipped int // bytes at the start of the parser's tape
}

const wrapperHead = `{"value":`

// strip leaves of a tape what is inside the wrapper.
func (w *wrapper) strip(p *progress) {
	skipped := 0
	if bytes.HasPrefix(p.text, []byte(wrapperHead)) || string(p.text) == "{" {
		skipped = min(len(p.text), len(wrapperHead))
	}
	if skipped != w.skipped {
		p.kept, w.skipped = 0, skipped
	}
	p.text, p.kept, p.settled = p.text[skipped:], max(p.kept-skipped, 0), max(p.settled-skipped, 0)
}

// value returns what is inside the wrapper of a whole answer, or nil if more stands beside that.
func (w *wrapper) value(answer []byte) []byte {
	if w == nil {
		return answer
	}
	switch v := ordered.Outer(answer, 1); {
	case v.Get("value") == nil:
		return answer
	case len(v.Keys) == 1:
		return v.Items[0].JSON()
	}
	return nil
}

// pointer returns a pointer into the answer as one into what is inside the wrapper.
func (w *wrapper) pointer(pointer string) string {
	if w != nil && strings.HasPrefix(pointer+"/", "/value/") {
		return pointer[len("/value"):]
	}
	return pointer
}

// A wrappedGuide guides the reading of an answer that may be inside a wrapper.
type wrappedGuide struct{ partialjson.Guide }

func wrapGuide(g partialjson.Guide) partialjson.Guide {
	if _, wrapped := g.(wrappedGuide); wrapped || g == nil {
		return g
	}
	return wrappedGuide{g}
}

func (g wrappedGuide) Kinds() partialjson.Kinds {
	kinds := g.Guide.Kinds()
	kinds.Object = true
	return kinds
}

func (g wrappedGuide) Member(name string) partialjson.Guide {
	if name == "value" {
		return g.Guide
	}
	return g.Guide.Member(name)
}

func (g wrappedGuide) Fits(answer []byte) bool {
	value := new(wrapper).value(answer)
	return value != nil && g.Guide.Fits(value)
}
