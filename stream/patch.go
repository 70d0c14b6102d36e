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
func (g *generation) patchable(o outcome) bool {
	outside := func(p schema.Problem) bool { return g.tools != nil && strings.Count(p.Path, "/") < 3 }
	return o.code == Invalid && len(o.value) > minPatched && len(o.problems) < schema.MaxProblems &&
		!slices.ContainsFunc(o.problems, outside)
}

// patch asks the model to mend last.value. If its reply is unusable, the outcome
// is last again.
func (g *generation) patch(ctx context.Context, last outcome) outcome {
	reply := g.listen(ctx, g.model, g.patchRequest(last), g.newReading(nil), false)
	switch reply.code {
	case "":
	case Refused, Cancelled, Timeout:
		reply.problems = last.problems
		return reply
	default:
		return last
	}

	before, said := ordered.Trusted(last.value), ordered.Trusted(reply.value)
	o := outcome{fixes: slices.Clone(last.fixes), fixCount: last.fixCount, reply: last.reply}
	after, f := said, faults(last.problems)
	if operations := operationsIn(said); operations != nil {
		after = before.Clone()
		for _, op := range operations {
			if after = f.apply(after, op); after == nil {
				return last
			}
			o.fixed("", []partialjson.Fix{{Kind: "patch_" + op.Get("op").Text, Path: op.Get("path").Text}}, 1)
		}
	} else if o = reply; g.tools != nil || len(o.value) < len(last.value)/2 {
		return last // a fragment is no whole document, and no document stands for calls
	}
	if o.value = after.JSON(); f.loses("", before, after) || !g.withinLimits(o.value) {
		return last
	}
	g.judge(&o)
	return o
}

func (c *contract) withinLimits(value []byte) bool {
	p := partialjson.Parser{MaxDepth: c.Limits.Depth, MaxBytes: c.Limits.Answer}
	_, err := p.Write(value)
	return err == nil
}

// operationsIn returns the operations of a reply that is meant as a patch.
func operationsIn(reply *ordered.Value) []*ordered.Value {
	if patch := reply.Get("patch"); patch != nil && len(reply.Keys) == 1 {
		reply = patch
	}
	if reply.Kind == ordered.Array && len(reply.Items) > 0 && reply.Items[0].Get("op") != nil {
		return reply.Items
	}
	return nil
}
