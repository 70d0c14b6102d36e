package stream

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An answer turns the deltas of one reply into a typed tape (see package tape)
// and, in the end, a value.
type answer interface {
	add(upstream.Delta)
	// update returns the tape, how much of it is as at the last call, and whether
	// it belongs to another value than it did then.
	update() (text []byte, kept int, reset bool)
	// violation returns what is certain to fail, as of the last update.
	violation() *schema.Problem
	// finish sets o's value and fixes, or says why there is no value.
	finish(o *outcome)
}

// A reading is an answer that is one JSON value.
type reading struct {
	parser  partialjson.Parser
	filter  *schema.Filter // nil without a schema
	wrapper *wrapper
	resets  int
	excused bool // its violation is not certain
}

func (c *contract) newReading(s *schema.Schema) *reading {
	r := &reading{parser: partialjson.Parser{MaxDepth: c.Limits.Depth, MaxBytes: c.Limits.Answer}}
	if s != nil {
		r.parser.Root, r.filter = s.Root(), s.NewFilter(!c.NoCoercion)
	}
	return r
}

func (r *reading) add(d upstream.Delta) {
	switch d.Kind {
	case upstream.Text:
		r.write(d.Text)
	case upstream.Begin:
		if r.wrapper = nil; d.Wrapped {
			r.wrapper, r.parser.Root = new(wrapper), partialjson.AnyRoot
		}
	}
}

func (r *reading) write(text []byte) { _, _ = r.parser.Write(text) } // Close returns the same error

func (r *reading) update() (text []byte, kept int, reset bool) {
	text, kept = r.parser.Stable()
	reset, r.resets = r.resets != r.parser.Resets(), r.parser.Resets()
	r.excused = r.excused && !reset
	text, kept = r.wrapper.tape(text, kept)
	if r.filter != nil {
		text, kept = r.filter.Update(text, kept)
	}
	return text, kept, reset
}

// closed reports whether the value has begun and ended.
func (r *reading) closed() bool {
	_, open := r.parser.Open()
	return !open && r.parser.Snapshot() != nil
}

func (r *reading) has(fix string) bool {
	return slices.ContainsFunc(r.parser.Fixes(), func(f partialjson.Fix) bool { return f.Kind == fix })
}

func (r *reading) violation() *schema.Problem {
	if r.filter == nil {
		return nil
	}
	problem := r.filter.Violation()
	if problem == nil || r.excused {
		return nil
	}
	// A value after prose may be a draft, and a closed one may yet go on.
	if r.excused = r.parser.Tentative() || r.closed() || r.has("prose") && !r.has("fence"); r.excused {
		return nil
	}
	return problem
}

func (r *reading) finish(o *outcome) { o.value = r.close(o, "") }

// close returns the value, which stands at path in the whole, or nil if there is none.
func (r *reading) close(o *outcome, path string) []byte {
	err := r.parser.Close()
	var syntax *partialjson.SyntaxError
	switch {
	case err == nil:
		return r.value(o, path)
	case errors.As(err, &syntax):
		message := fmt.Sprintf("invalid JSON at line %d, column %d: %s", syntax.Line, syntax.Column, syntax.Reason)
		o.reject(Malformed, path, schema.Problem{Path: r.wrapper.pointer(syntax.Pointer), Message: message})
	case errors.Is(err, partialjson.ErrTruncated):
		o.reject(Truncated, path, schema.Problem{Message: "the JSON is not complete"})
	case errors.Is(err, partialjson.ErrNoJSON):
		o.reject(NoJSON, path, schema.Problem{Message: "the answer holds no JSON"})
	default:
		o.abort(TooLarge, err)
	}
	o.err = err
	return nil
}

// value returns the parser's final value, and records its fixes.
func (r *reading) value(o *outcome, path string) []byte {
	fixes := r.parser.Fixes()
	for i := range fixes {
		fixes[i].Path = r.wrapper.pointer(fixes[i].Path)
	}
	o.fixed(path, fixes, r.parser.FixCount())
	value := r.wrapper.value(r.parser.Snapshot())
	if value == nil {
		o.reject(Invalid, path, schema.Problem{Message: `nothing may stand beside "value"`})
	}
	return value
}
