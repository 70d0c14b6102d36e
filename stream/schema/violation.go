package schema

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// A violation is the first place at which a value was bound to fail.
type violation struct {
	path    []string
	read    int      // how far the source had been read
	problem *Problem // worded when first asked for
}

// noteViolation records that the innermost value makes the whole certain to fail.
func (f *Filter) noteViolation() {
	if f.noteFault(); f.violation == nil && !f.keep {
		c := &f.source
		f.violation = &violation{path: f.path(), read: max(c.Pos, c.lookahead.furthest)}
	}
}

// Violation returns the first problem that makes the value certain to fail,
// coerced or not and however it goes on, or nil. Only a repeated key that
// replaces the member at fault can prove it wrong. Call it before the source changes.
func (f *Filter) Violation() *Problem {
	if f.violation == nil || f.doubt > 0 {
		return nil
	}
	if f.violation.problem == nil {
		f.violation.problem = f.describe(f.violation)
	}
	return f.violation.problem
}

// describe has Validate word a violation, so that problems read the same early and late.
func (f *Filter) describe(b *violation) *Problem {
	var w tape.Walker
	source := f.source.text[:b.read]
	w.Skip(source)
	value := slices.Concat(source, w.Closers())
	if f.coerce {
		value, _ = f.schema.Coerce(value)
	}
	problems, _ := f.schema.Validate(value) // on an error, the general message below serves
	path, parent := ordered.Pointer(b.path), ordered.Pointer(b.path[:max(0, len(b.path)-1)])
	for _, concerns := range []func(Problem) bool{
		func(p Problem) bool { return p.Path == parent && p.Keyword == "maxItems" },
		func(p Problem) bool { return p.Path == path },
		func(p Problem) bool { return strings.HasPrefix(p.Path, path+"/") },
	} {
		if i := slices.IndexFunc(problems, concerns); i >= 0 {
			return &problems[i]
		}
	}
	return &Problem{Path: path, Message: "does not fit any alternative that the value so far allows", Keyword: "anyOf"}
}
