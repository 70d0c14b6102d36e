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
	types     []string                  // the names of those kinds; nil if every branch lists its values
	listing   *listing
	tag       *tag
}

func (u *union) index(b *shapes) {
	var objects [][]*form
	u.listing = newListing()
	for i, branch := range u.branches {
		s := b.of(branch)
		u.shapes, objects = append(u.shapes, s), append(objects, s.byKind[ordered.Object])
		b.list(u.listing, i, s.forms)
		for k, forms := range s.byKind {
			if len(forms) > 0 {
				u.byKind[k] = append(u.byKind[k], i)
			}
		}
	}
	u.tag = b.findTag(objects)
	listed := true
	for _, s := range u.shapes {
		for _, f := range s.forms {
			listed = listed && f.values != nil
			for _, name := range f.typeNames() {
				if !slices.Contains(u.types, name) {
					u.types = append(u.types, name)
				}
			}
		}
	}
	if listed {
		u.types = nil
	}
}

// candidates returns the branches that v could fit. If there is none, it reports why.
func (r *run) candidates(ctx *context, u *union, v any) []int {
	picks := u.byKind[kindOf(v)]
	l, at := u.listing, ctx.ValueLocation()
	object, _ := v.(map[string]any)
	switch {
	case picks == nil && u.types != nil:
		ctx.AddError(&kind.Type{Got: kindNames[kindOf(v)], Want: u.types})
		return nil
	case u.tag != nil && has(object, u.tag.name):
		l, at, v = u.tag.listing, append(at, u.tag.name), object[u.tag.name]
	case picks != nil && l.open.has(kindOf(v)):
		return picks
	}
	if picks = l.groups[string(r.identity(v))]; picks == nil {
		ctx.AddErr(&failure{InstanceLocation: slices.Clone(at), ErrorKind: &kind.Enum{Want: l.values}})
	}
	return picks
}

func has(object map[string]any, name string) bool {
	_, ok := object[name]
	return ok
}

// choose applies u to v. If no branch fits, it reports only the one that was meant.
func (r *run) choose(ctx *context, u *union, v any, annotated bool) {
	picks := r.candidates(ctx, u, v)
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
	if fitted < 0 && failures != nil {
		ctx.AddErr(r.meant(u, picks, failures, v))
	}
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
	if f.values != nil { // a value that missed a list was more likely meant for another branch
		return math.MinInt + 1
	}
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
