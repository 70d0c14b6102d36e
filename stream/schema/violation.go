package schema

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/tape"
)

// A breach is the first place at which a value was bound to fail.
type breach struct {
	path    []string
	source  []byte   // the tape as far as it had been read
	problem *Problem // worded when first asked for
}

// violate notes that the innermost value dooms the whole.
func (f *Filter) violate() {
	if f.breach == nil && !f.keep {
		c := &f.source
		f.breach = &breach{path: f.path(), source: slices.Clone(c.text[:max(c.Pos, c.scout.furthest)])}
	}
}

// Violation returns the first problem that makes the value certain to fail,
// coerced or not and however it goes on, or nil. Only a repeated key that
// replaces the member at fault can prove it wrong.
func (f *Filter) Violation() *Problem {
	if f.breach == nil {
		return nil
	}
	if f.breach.problem == nil {
		f.breach.problem = f.word(f.breach)
	}
	return f.breach.problem
}

// word has Validate describe a breach, so that problems read the same early and late.
func (f *Filter) word(b *breach) *Problem {
	var w tape.Walker
	w.Skip(b.source)
	value := w.AppendClosers(b.source, b.source)
	if f.coerce {
		value, _ = f.schema.Coerce(value)
	}
	problems, _ := f.schema.Validate(value) // without any, the last resort serves
	path, parent := pointer(b.path), pointer(b.path[:max(0, len(b.path)-1)])
	for _, concerns := range []func(Problem) bool{
		func(p Problem) bool { return p.Path == parent && p.Keyword == "maxItems" },
		func(p Problem) bool { return p.Path == path },
		func(p Problem) bool { return strings.HasPrefix(p.Path, path+"/") },
	} {
		if i := slices.IndexFunc(problems, concerns); i >= 0 {
			return &problems[i]
		}
	}
	return &Problem{path, "does not fit any alternative that the value so far allows", "anyOf"}
}
