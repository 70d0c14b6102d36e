package schema

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// Guide returns what tells a parser how s reads text that is not JSON. With coerce,
// a value fits if it passes s after [Schema.Coerce].
func (s *Schema) Guide(coerce bool) partialjson.Guide {
	return &guide{s, coerce, s.top.rest.forms}
}

// maxGuideForms bounds the work of one question. A place with more forms has no guide.
const maxGuideForms = 64

// A guide answers for one place in a value, from all the forms that it may have.
type guide struct {
	schema *Schema
	coerce bool
	forms  []*form
}

func (g *guide) Kinds() (k partialjson.Kinds) {
	for _, f := range g.forms {
		text, number := f.kinds.has(ordered.String), f.kinds.has(ordered.Number)
		k.Text, k.Choice = k.Text || text && f.values == nil, k.Choice || text && f.values != nil
		k.Number, k.Fraction = k.Number || number, k.Fraction || number && !f.integer
		k.Array, k.Object = k.Array || f.kinds.has(ordered.Array), k.Object || f.kinds.has(ordered.Object)
	}
	return k
}

func (g *guide) Member(name string) partialjson.Guide {
	key := string(ordered.AppendEscaped(nil, name))
	return g.child(func(f *form) *shape {
		if m, declared := f.members[key]; declared {
			return m.shape
		}
		if f.others != nil && f.others.kinds != anyKind { // the values of a map
			return f.others
		}
		return nil
	})
}

func (g *guide) Element() partialjson.Guide {
	if slices.ContainsFunc(g.forms, func(f *form) bool { return len(f.prefix) > 0 }) {
		return nil
	}
	return g.child(func(f *form) *shape { return f.rest })
}

// child returns the guide of the shapes that pick takes from g's forms, or nil if they allow nothing.
func (g *guide) child(pick func(*form) *shape) partialjson.Guide {
	var forms []*form
	for _, parent := range g.forms {
		s := pick(parent)
		for i := 0; s != nil && i < len(s.forms); i++ {
			if !slices.Contains(forms, s.forms[i]) {
				forms = append(forms, s.forms[i])
			}
			if len(forms) > maxGuideForms {
				return nil
			}
		}
	}
	if forms == nil {
		return nil
	}
	return &guide{g.schema, g.coerce, forms}
}

func (g *guide) Fits(value []byte) bool {
	problems, err := g.schema.Validate(value)
	if len(problems) > 0 && g.coerce {
		coerced, _ := g.schema.Coerce(value)
		if value[0] == '[' && coerced[0] == '{' { // any citation would fit an object with one list
			return false
		}
		problems, err = g.schema.Validate(coerced)
	}
	return len(problems) == 0 && err == nil
}
