package schema

import (
	"math"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A union is an anyOf, or a oneOf if it is exclusive.
type union struct {
	exclusive  bool
	branches   []*node
	shapes     []*shape                  // of each branch
	byKind     [ordered.Object + 1][]int // the branches that allow each kind of value
	types      []string                  // the names of those kinds; nil if every branch lists its values
	valueIndex *valueIndex
	tag        *tag
}

func (u *union) index(b *shapeBuilder) {
	var objects [][]*form
	u.valueIndex = newValueIndex()
	for i, branch := range u.branches {
		s := b.of(branch)
		u.shapes, objects = append(u.shapes, s), append(objects, s.byKind[ordered.Object])
		b.list(u.valueIndex, i, s.forms)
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
	l, at := u.valueIndex, ctx.ValueLocation()
	object, _ := v.(map[string]any)
	switch {
	case picks == nil && u.types != nil:
		ctx.AddError(&kind.Type{Got: kindNames[kindOf(v)], Want: u.types})
		return nil
	case u.tag != nil && has(object, u.tag.name):
		l, at, v = u.tag.valueIndex, append(at, u.tag.name), object[u.tag.name]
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
	object, _ := v.(map[string]any)
	r.charge(len(picks) / 16)
	var failures map[int]*failure // by branch
	fitted := -1
	for _, i := range picks {
		if object != nil && len(picks) > 1 && r.lacks(object, u.shapes[i]) {
			continue
		}
		switch f := r.try(ctx, u.branches[i], v); {
		case f != nil:
			if failures == nil {
				failures = map[int]*failure{}
			}
			failures[i] = f
		case !u.exclusive && !annotated:
			return
		case u.exclusive && fitted >= 0:
			ctx.AddError(&kind.OneOf{Subschemas: []int{fitted, i}})
			return
		default:
			fitted = i
		}
	}
	if fitted >= 0 || picks == nil {
		return
	}
	var meant *failure
	for _, i := range r.closest(u, picks, v) {
		f := failures[i]
		if f == nil {
			f = r.try(ctx, u.branches[i], v)
		}
		if meant == nil || count(f, MaxProblems) < count(meant, MaxProblems) {
			meant = f
		}
	}
	ctx.AddErr(meant)
}

func (r *run) try(ctx *context, branch *node, v any) *failure {
	r.charge(1)
	return failed(ctx.Validate(branch.lib, v, nil))
}

// lacks reports whether every form of s requires a member that object does not have.
func (r *run) lacks(object map[string]any, s *shape) bool {
	return !slices.ContainsFunc(s.byKind[ordered.Object], func(f *form) bool {
		missing := slices.IndexFunc(f.requires, func(name string) bool { return !has(object, name) })
		r.charge(max(0, missing) / 8)
		return missing < 0
	})
}

// closest returns those of the picked branches that v resembles most.
func (r *run) closest(u *union, picks []int, v any) (best []int) {
	if len(picks) == 1 {
		return picks
	}
	object, _ := v.(map[string]any)
	most := math.MinInt
	for _, i := range picks {
		score := math.MinInt
		for _, form := range u.shapes[i].byKind[kindOf(v)] {
			score = max(score, r.similarity(form, object))
		}
		if score > most {
			best, most = best[:0], score
		}
		if score == most {
			best = append(best, i)
		}
	}
	return best
}

// similarity scores how well the members of an object, if it is one, suit f.
func (r *run) similarity(f *form, object map[string]any) int {
	if f.values != nil { // a value that missed a list was more likely meant for another branch
		return math.MinInt
	}
	if object == nil {
		return 0
	}
	r.charge(len(object) / 4)
	score := -len(f.requires)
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
		if named && len(m.shape.forms) == 1 && m.shape.forms[0].values != nil { // a listed value is the strongest evidence
			if _, ok := m.shape.forms[0].values[string(r.identity(v))]; ok {
				score += 8
			} else if len(m.shape.forms[0].list) == 1 {
				score -= 8
			}
		}
	}
	return score
}
