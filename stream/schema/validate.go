package schema

import (
	"fmt"
	"slices"
)

// Validate returns the ways in which the JSON text value fails s, ordered by
// path; none if it is valid. It reports at most [MaxProblems]. The error is for
// text that is not JSON, or wraps [ErrTooComplex] if the work was stopped.
func (s *Schema) Validate(value []byte) ([]Problem, error) {
	if err := checkSyntax(value); err != nil {
		return nil, fmt.Errorf("schema: the value is not JSON: %w", err)
	}
	return s.validate(value)
}

// validate is Validate for text that is known to be JSON.
func (s *Schema) validate(value []byte) (_ []Problem, err error) {
	m := &meter{size: len(value), reserve: s.reserve}
	defer func() {
		if m.releaseTo(0); err != nil {
			err = fmt.Errorf("schema: %w", err)
		}
	}()
	defer catch(&err)
	in := read(m, value)
	if in.oversize != nil {
		return in.oversize, nil
	}
	return s.graph.problems(m, s.graph.root, in), nil
}

// problems returns the ways in which a value fails n.
func (g *graph) problems(m *meter, n *node, in instance) []Problem {
	r := report{skip: 1} // the id of the run
	r.add(g.check(m, n, in))
	return r.problems()
}

// passes reports whether a value, as it stands on a tape, passes all the nodes.
func (g *graph) passes(m *meter, text []byte, nodes ...*node) bool {
	defer m.releaseTo(m.held)
	in := read(m, text)
	return in.oversize == nil && !slices.ContainsFunc(nodes, func(n *node) bool { return g.check(m, n, in) != nil })
}
