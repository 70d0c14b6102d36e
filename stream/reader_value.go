package stream

import (
	"errors"
	"fmt"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A valueReader reads an answer that is one JSON value.
type valueReader struct {
	parser   partialjson.Parser
	filter   *schema.Filter // nil without a schema
	wrapper  *wrapper
	settles  bool
	resets   int
	read     int  // bytes of the parser's tape at the last update
	doubtful bool // the filter has found a violation, but in a value that may not be the answer
	progress
}

func (c *rules) newValueReader(s *schema.Schema) *valueReader {
	r := &valueReader{parser: partialjson.Parser{Strict: c.Strict, Careful: true, MaxDepth: c.Limits.Depth, MaxBytes: c.Limits.Answer}}
	r.parser.Reserve, r.settles = c.memory.reserver(), c.Settle
	if s = c.memory.charge(s); s != nil {
		r.parser.Root, r.parser.Guide, r.filter = s.Root(), s.Guide(!c.NoCoercion), s.NewFilter(!c.NoCoercion)
	}
	return r
}

func (r *valueReader) add(d upstream.Delta) {
	if d.Kind != upstream.Begin {
		return
	}
	if r.wrapper = nil; d.Wrapped {
		r.wrapper, r.parser.Root = new(wrapper), partialjson.AnyRoot
		r.parser.Guide = wrapGuide(r.parser.Guide)
	}
}

func (r *valueReader) write(text []byte) { _, _ = r.parser.Write(text) } // Close returns the same error

func (r *valueReader) update() *progress {
	p := &r.progress
	text, kept := r.parser.Stable()
	if kept == len(text) && kept == r.read && r.resets == r.parser.Resets() { // as within a key
		p.kept, p.reset = len(p.text), false
		return p
	}
	p.text, p.kept, r.read = text, kept, len(text)
	if p.reset = r.resets != r.parser.Resets(); p.reset {
		r.resets, r.doubtful = r.parser.Resets(), false
	}
	if r.settles {
		p.settled = r.parser.Settled()
	}
	if r.wrapper != nil {
		r.wrapper.strip(p)
	}
	if r.filter != nil {
		rereads := r.filter.Resets()
		p.text, p.kept = r.filter.Update(p.text, p.kept)
		p.reset = p.reset || r.filter.Resets() != rereads || p.kept == 0 && p.invalid != nil
		if p.invalid = r.filter.Invalid(); r.settles {
			p.settled = r.filter.Settled(p.settled)
		}
	}
	return p
}

// closed reports whether the value had begun and ended at the last update, and its tape shows that.
func (r *valueReader) closed() bool {
	return r.read > 0 && len(r.parser.Snapshot()) == r.read && !r.stopped()
}

func (r *valueReader) stopped() bool {
	return r.filter != nil && r.filter.Stopped()
}

func (r *valueReader) violation() *schema.Problem {
	if r.filter == nil {
		return nil
	}
	problem := r.filter.Violation()
	if problem == nil || r.doubtful {
		return nil
	}
	// A value after prose may be a draft, and a closed one may yet go on.
	if r.doubtful = !r.parser.Certain() || r.closed(); r.doubtful {
		return nil
	}
	return problem
}

func (r *valueReader) finish(o *outcome) { o.value = r.close(o, "") }

// close returns the value, which stands at path in the whole, or nil if there is none.
func (r *valueReader) close(o *outcome, path string) []byte {
	err := r.parser.Close()
	var syntax *partialjson.SyntaxError
	switch {
	case err == nil:
		return r.value(o, path)
	case errors.As(err, &syntax):
		message := fmt.Sprintf("invalid JSON at line %d, column %d: %s", syntax.Line, syntax.Character, syntax.Reason)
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
func (r *valueReader) value(o *outcome, path string) []byte {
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
