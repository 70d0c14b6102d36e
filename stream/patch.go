package stream

import (
	"context"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// minPatched is the size in bytes up to which a new answer is as cheap as a patch.
const minPatched = 2 << 10

// patchable reports whether o is worth a patch. Of a list of parts, only the
// insides of arguments and values can be patched.
func (g *generation) patchable(o *outcome) bool {
	outside := func(p schema.Problem) bool { return g.tools != nil && strings.Count(p.Path, "/") < 3 }
	return o.code == Invalid && len(o.value) > minPatched && len(o.problems) < schema.MaxProblems &&
		!slices.ContainsFunc(o.problems, outside) && !faults(o.problems).misplaceRows(ordered.Trusted(o.value))
}

// patch asks the model to mend last.value. If its reply is unusable, the outcome
// is last again.
func (g *generation) patch(ctx context.Context, last *outcome) *outcome {
	reply := g.ask(ctx, g.model, g.patchRequest(last), func() answerReader { return g.newValueReader(nil) }, false)
	switch reply.code {
	case "":
	case Upstream, Refused, Cancelled, Timeout:
		if reply.code == Upstream && g.mayAskAgain() { // the fault may be this request's alone
			return last
		}
		reply.problems = last.problems
		return reply
	default:
		return last
	}

	before, said := ordered.Trusted(last.value), ordered.Trusted(reply.value)
	after, f, o := said, faults(last.problems), reply
	if operations := operationsIn(said, before); operations != nil {
		o = &outcome{fixes: slices.Clone(last.fixes), fixCount: last.fixCount, reply: last.reply, wrapped: last.wrapped, patched: true}
		after = before.Clone()
		for _, op := range operations.Items {
			if after = f.apply(after, op); after == nil {
				return last
			}
			o.fixed("", []partialjson.Fix{{Kind: "patch_" + op.Get("op").Text, Path: op.Get("path").Text}}, 1)
		}
	} else if g.tools != nil || len(o.value) < len(last.value)/2 {
		return last // a fragment is no whole document, and no document stands for calls
	}
	_, lost := f.rule().Check(before, after)
	if o.value = after.JSON(); lost != nil || !g.withinLimits(o.value) || g.cutsTooMuch(f, before, after) {
		return last
	}
	g.judge(o)
	o.reply = g.turn(o) // what the next request's errors are about
	return o
}

// cutsTooMuch reports whether an array that was too long now has room for one more.
func (c *rules) cutsTooMuch(f faults, before, after *ordered.Value) bool {
	fuller, blind := after.Clone(), *c
	var cut []string
	for _, p := range f {
		was, is := before.At(ordered.Split(p.Path)...), fuller.At(ordered.Split(p.Path)...)
		if f.tooLong(p.Path) && is != nil && is.Kind == ordered.Array && len(is.Items) < len(was.Items) && !slices.Contains(cut, p.Path) {
			is.Items, cut = append(is.Items, was.Items[len(is.Items)]), append(cut, p.Path)
		}
	}
	if cut == nil {
		return false
	}
	o := outcome{value: fuller.JSON()}
	blind.check = nil // the caller's check sees only real answers
	blind.judge(&o)
	return slices.ContainsFunc(cut, func(path string) bool { return !faults(o.problems).tooLong(path) })
}

func (c *rules) withinLimits(value []byte) bool {
	p := partialjson.Parser{MaxDepth: c.Limits.Depth, MaxBytes: c.Limits.Answer}
	_, err := p.Write(value)
	return err == nil
}

// operationsIn returns the list of operations, if the reply is meant as a patch to doc.
func operationsIn(reply, doc *ordered.Value) *ordered.Value {
	if patch := reply.Get("patch"); patch != nil && (len(reply.Keys) == 1 || doc.Get("patch") == nil) {
		return patch
	}
	if reply.At("0", "op") != nil && doc.At("0", "op") == nil {
		return reply
	}
	return nil
}
