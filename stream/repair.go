package stream

import (
	"cmp"
	"context"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/internal/repair"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// repair makes one more attempt after o: by value if that can be done, and otherwise
// with a new answer.
func (g *generation) repair(ctx context.Context, o *outcome) *outcome {
	for o.code == Invalid && o.value != nil {
		d := g.document(o)
		if g.memory.ranOut(o) {
			return o
		}
		if fixes := repair.Trim(d); fixes != nil {
			o = g.changed(o, d.Value, fixes)
		} else if plan := repair.NewPlan(d); plan != nil {
			return g.byValue(ctx, o, d.Value, plan)
		} else {
			break
		}
	}
	if o.code == "" || o.final {
		return o
	}
	return g.newAnswer(ctx, o)
}

func (g *generation) document(o *outcome) repair.Document {
	pointers := make([]string, len(o.problems))
	for i, problem := range o.problems {
		pointers[i] = problem.Path
	}
	// Twice the memory is reserved: trimming compares copies of elements, and the value is written out again.
	value := ordered.Sparse(o.value, pointers, func(bytes int) bool { return g.memory.reserve(2 * bytes) })
	g.memory.reserve(2 * len(o.value))
	nodes := map[string]outline.Node{}
	return repair.Document{Value: value, Problems: o.problems, Schema: func(path []string) (outline.Node, int) {
		source, depth := g.question.Schema, 0
		if g.tools != nil {
			if depth = partLevels; len(path) < depth || path[1] != "arguments" && path[1] != "value" {
				return outline.Node{}, -1
			}
			if path[1] == "arguments" {
				source = g.toolSource(value.Str(path[0], "name"))
			}
		}
		if _, ok := nodes[string(source)]; !ok && g.memory.reserve(2*ordered.TreeBytes(source)) {
			nodes[string(source)] = outline.Parse(source)
		}
		return nodes[string(source)], depth
	}}
}

// changed returns the outcome of o's value once we have changed it ourselves.
func (g *generation) changed(o *outcome, value *ordered.Value, fixes []partialjson.Fix) *outcome {
	next := &outcome{value: value.JSON(), fixes: slices.Clone(o.fixes), fixCount: o.fixCount, reply: o.reply, wrapped: o.wrapped, inPlace: true}
	next.fixed("", fixes, len(fixes))
	limits := partialjson.Parser{MaxDepth: g.Limits.Depth, MaxBytes: g.Limits.Answer}
	if _, err := limits.Write(next.value); err != nil {
		next.abort(TooLarge, err)
		return next
	}
	g.judge(next)
	next.reply, g.kept = g.turn(next), next
	return next
}

// inPlaceOfAnswer is the model's turn in a repair by value: turns must alternate, and the
// answer may be long. A small model would copy a mere marker, such as "(my answer)".
const inPlaceOfAnswer = "I have given my answer in JSON. Is anything wrong with it?"

// byValue asks the model for the faulty values of o alone, and puts them in place.
func (g *generation) byValue(ctx context.Context, o *outcome, value *ordered.Value, plan *repair.Plan) *outcome {
	var reply *ordered.Value
	if len(plan.Slots) > 0 {
		r := g.question
		r.Model, r.Schema, r.Describe = cmp.Or(g.RepairModel, r.Model), plan.Schema(), true
		r.Tools, r.Forced, r.Allowed, r.NoTools, r.Aside = nil, nil, nil, true, true
		r.Messages = slices.Concat(r.Messages, []upstream.Message{{Role: "assistant", Text: inPlaceOfAnswer}, {Role: "user", Text: plan.Question(g.repeats(o))}})
		guide, _ := g.compile(r.Schema) // without it, less is mended
		said := g.ask(ctx, g.model, &r, func() answerReader { return g.newValueReader(guide) }, false)
		switch said.code {
		case Upstream, Refused, Cancelled, Timeout:
			if said.final || !g.mayAskAgain() {
				said.problems = o.problems
				return said
			}
		}
		if said.value == nil && len(said.reply.Calls) == 1 { // it called the tool again all the same
			said.value, _ = partialjson.Repair([]byte(said.reply.Calls[0].Arguments))
		}
		if said.value != nil && g.memory.reserve(ordered.TreeBytes(said.value)) {
			reply = ordered.Trusted(g.judgeValue(said, "", guide, said.value))
		}
	}
	fixes, unknown := plan.Apply(reply)
	next := g.changed(o, value, fixes)
	if !next.final && slices.ContainsFunc(next.problems, isRepeat) { // the reply gave another element, and trimming that would lose this one
		next, g.kept = o, o
	}
	next.final = next.final || unknown
	return next
}

func isRepeat(p schema.Problem) bool { return p.Keyword == "uniqueItems" }

// repeats reports whether the model has been told of one of o's problems last time, and remembers them for the next.
func (g *generation) repeats(o *outcome) bool {
	told := g.told
	g.told = o.problems
	return slices.ContainsFunc(o.problems, func(p schema.Problem) bool { return slices.Contains(told, p) })
}

// newAnswer asks for the whole answer again. It is held against the last that was kept:
// it may lose no rows, and all that it changes is listed.
func (g *generation) newAnswer(ctx context.Context, last *outcome) *outcome {
	g.hold()
	g.askAgain(last)
	old := g.kept
	o := g.answer(ctx)
	if old == nil || o.value == nil || o.final {
		return o
	}
	// Two trees, and a fix for each value that differs.
	if !g.memory.reserve(2*ordered.TreeBytes(old.value)+2*ordered.TreeBytes(o.value)+ordered.TreeBytes(g.question.Schema)) && g.memory.ranOut(o) {
		return o
	}
	before, after := ordered.Trusted(old.value), ordered.Trusted(o.value)
	if g.tools != nil {
		before = g.alignParts(before, after, old.problems)
	}
	fixes, lost := repair.Compare(before, after, old.problems, old.partial, g.tools != nil || g.question.Schema == nil || outline.Parse(g.question.Schema).HasLists())
	if lost != nil {
		refused := &outcome{reply: o.reply, wrapped: o.wrapped}
		refused.reject(Invalid, "", *lost)
		refused.reject(Invalid, "", o.problems...)
		g.kept = old
		return refused
	}
	own, count := o.fixes, o.fixCount
	o.fixes, o.fixCount = slices.Clone(old.fixes), old.fixCount
	o.fixed("", own, count)
	o.fixed("", fixes, len(fixes))
	return o
}

// alignParts returns the old list of parts, which had the problems, in the order of the new
// one, so that each call is compared with the one that it repeats or replaces. An old call of
// a known tool that has no such partner goes at the end, where it counts as a lost row.
func (g *generation) alignParts(old, parts *ordered.Value, problems []schema.Problem) *ordered.Value {
	name := func(part *ordered.Value) string { return part.Str("name") }
	known := func(part *ordered.Value) bool { return g.tools[name(part)] != nil }
	forced := func(part *ordered.Value) bool { return slices.Contains(g.question.Forced, name(part)) }
	wrongTools := len(g.question.Forced) > 0 && !slices.ContainsFunc(old.Items, forced)
	atFault := map[int]bool{}
	for _, problem := range problems {
		if path := ordered.Split(problem.Path); len(path) > 0 {
			atFault[ordered.Index(path[0])] = true
		}
	}
	rest, aligned := slices.Clone(old.Items), make([]*ordered.Value, len(parts.Items))
	for _, pairs := range []func(i int, part *ordered.Value) bool{
		func(i int, part *ordered.Value) bool { return name(rest[i]) == name(part) },
		func(i int, _ *ordered.Value) bool { return !known(rest[i]) },
		func(i int, _ *ordered.Value) bool { return wrongTools || atFault[i] },
	} {
		for j, part := range parts.Items {
			for i := 0; i < len(rest) && aligned[j] == nil; i++ {
				if rest[i] != nil && rest[i].Str("type") == part.Str("type") && pairs(i, part) {
					aligned[j], rest[i] = rest[i].With("id", part.Get("id")), nil
				}
			}
		}
	}
	for j := range aligned {
		aligned[j] = cmp.Or(aligned[j], ordered.NewObject())
	}
	return ordered.NewArray(append(aligned, slices.DeleteFunc(rest, func(part *ordered.Value) bool { return !known(part) })...)...)
}
