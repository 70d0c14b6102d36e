package schema

import (
	"cmp"
	"math"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A union is an anyOf, or a oneOf if it is exclusive.
type union struct {
	exclusive bool
	branches  []*node
	shapes    []*shape                  // of each branch
	byKind    [ordered.Object + 1][]int // the branches that allow each kind of value
	tag       *tag
}

func (u *union) index(b *shapes) {
	var objects [][]*form
	for i, branch := range u.branches {
		s := b.of(branch)
		u.shapes, objects = append(u.shapes, s), append(objects, s.byKind[ordered.Object])
		for k, forms := range s.byKind {
			if len(forms) > 0 {
				u.byKind[k] = append(u.byKind[k], i)
			}
		}
	}
	u.tag = b.findTag(objects)
}

// choose applies u to v. If no branch fits, it reports only the one that was meant.
func (r *run) choose(ctx *context, u *union, v any, annotated bool) {
	picks := u.byKind[kindOf(v)]
	if len(picks) == 0 {
		r.charge(len(u.branches) / 8)
		u.refuse(ctx, v)
		return
	}
	if object, _ := v.(map[string]any); u.tag != nil {
		if value, ok := object[u.tag.name]; ok {
			if picks = u.tag.groups[string(r.identity(value))]; picks == nil {
				at := append(slices.Clone(ctx.ValueLocation()), u.tag.name)
				ctx.AddErr(&failure{InstanceLocation: at, ErrorKind: &kind.Enum{Want: u.tag.values}})
				return
			}
		}
	}
	var failures []*failure
	fitted := -1
	for _, i := range picks {
		r.charge(1)
		switch f := failed(ctx.Validate(u.branches[i].lib, v, nil)); {
		case f != nil:
			failures = append(failures, f)
		case !u.exclusive && !annotated:
			return
		case u.exclusive && fitted >= 0:
			ctx.AddError(&kind.OneOf{Subschemas: []int{fitted, i}})
			return
		default:
			fitted = i
		}
	}
	if fitted >= 0 {
		return
	}
	if values := choices(failures); values != nil {
		ctx.AddError(&kind.Enum{Want: values})
	} else {
		ctx.AddErr(r.meant(u, picks, failures, v))
	}
}

// refuse reports a value of a kind that no branch allows.
func (u *union) refuse(ctx *context, v any) {
	var types []string
	var values []any
	listed := true
	for _, s := range u.shapes {
		for _, f := range s.forms {
			listed = listed && f.values != nil
			if len(values) < maxMessage { // more would never be shown
				values = append(values, f.list[:min(len(f.list), maxMessage)]...)
			}
			for _, name := range f.typeNames() {
				if !slices.Contains(types, name) {
					types = append(types, name)
				}
			}
		}
	}
	if listed {
		ctx.AddError(&kind.Enum{Want: values})
	} else {
		ctx.AddError(&kind.Type{Got: kindNames[kindOf(v)], Want: types})
	}
}

// choices returns the allowed values, if several branches each failed on a
// const or an enum for the same place.
func choices(failures []*failure) (values []any) {
	for _, f := range failures {
		if len(failures) == 1 || !slices.Equal(f.InstanceLocation, failures[0].InstanceLocation) {
			return nil
		}
		switch k := f.ErrorKind.(type) {
		case *kind.Const:
			values = append(values, k.Want)
		case *kind.Enum:
			values = append(values, k.Want[:min(len(k.Want), maxMessage)]...)
		default:
			return nil
		}
	}
	return values
}

// meant returns the failure of the branch that v resembles most, and among
// equals the one with the fewest problems.
func (r *run) meant(u *union, picks []int, failures []*failure, v any) *failure {
	if len(picks) == 1 {
		return failures[0]
	}
	object, _ := v.(map[string]any)
	best, bestLikeness, bestCount := 0, math.MinInt, 0
	for i, f := range failures {
		likeness := math.MinInt + 1
		for _, form := range u.shapes[picks[i]].byKind[kindOf(v)] {
			likeness = max(likeness, r.likeness(form, object))
		}
		if n := count(f, MaxProblems); cmp.Or(cmp.Compare(likeness, bestLikeness), cmp.Compare(bestCount, n)) > 0 {
			best, bestLikeness, bestCount = i, likeness, n
		}
	}
	return failures[best]
}

// likeness scores how well the members of an object, if it is one, suit f.
func (r *run) likeness(f *form, object map[string]any) int {
	if object == nil {
		return 0
	}
	r.charge(len(object) / 4)
	score := -f.requires
	for name, v := range object {
		r.scratch = ordered.AppendEscaped(r.scratch[:0], name)
		m, named := f.members[string(r.scratch)]
		switch {
		case !named && f.others != nil && f.others.kinds == 0:
			score--
		case !named:
		case m.required:
			score += 3
		default:
			score += 2
		}
		if named && len(m.shape.forms) == 1 && len(m.shape.forms[0].list) == 1 { // a constant says the most
			if _, ok := m.shape.forms[0].values[string(r.identity(v))]; ok {
				score += 8
			} else {
				score -= 8
			}
		}
	}
	return score
}
