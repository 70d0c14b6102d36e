package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// finish validates the merged value against the full schema, and has the model
// repair it if need be.
func (j *job) finish(ctx context.Context, merged *ordered.Value) (*stream.Result, error) {
	r, err := j.ask(j.parts[0].text, fmt.Sprintf(repairNote, len(j.parts)))
	if err != nil {
		return nil, err
	}
	j.dropBlanks(merged)
	j.fillBlanks(merged)
	merged = new(merger).merge("", outline.Of(j.schema), []finding{{value: merged}}) // in the schema's order again
	g := guard{problems: j.problems(merged)}
	check := r.Check
	r.Draft = string(merged.JSON())
	r.Check = func(value json.RawMessage) error {
		g.dropped = nil
		err := g.compare("", merged, ordered.Trusted(value), false)
		if err == nil && check != nil {
			if err = check(value); err != nil { // it may object to anything
				g.problems = append(g.problems, schema.Problem{})
			}
		}
		return err
	}
	result, err := j.call(ctx, r, "the merged value")
	if err == nil && result.Attempts > 1 {
		for _, problem := range g.problems {
			j.fixed(partialjson.Fix{Kind: "merge_repaired", Path: problem.Path})
		}
		j.fixed(g.dropped...)
	}
	return result, err
}

// A guard keeps a repair from losing what the parts found. The model that
// repairs has not read the document, and a long list invites it to abridge.
type guard struct {
	problems []schema.Problem  // of the merged value
	dropped  []partialjson.Fix // the arrays that the last value compared shortened
}

func (g *guard) faulted(path string, keywords ...string) bool {
	return slices.ContainsFunc(g.problems, func(p schema.Problem) bool {
		return p.Path == path && (keywords == nil || slices.Contains(keywords, p.Keyword))
	})
}

// compare says how after departs from before without cause. A value may change
// only at or beneath one in error, and an array may shrink only if it was too long.
func (g *guard) compare(path string, before, after *ordered.Value, free bool) error {
	free = free || g.faulted(path)
	if before.Kind == ordered.Null || before.Equal(after) {
		return nil
	}
	if after == nil {
		after = new(ordered.Value)
	}
	if before.Kind == ordered.Array && len(after.Items) < len(before.Items) {
		if !g.faulted(path, "maxItems", "uniqueItems") {
			return fmt.Errorf("the list at %q had %d items and now has %d: keep them all", path, len(before.Items), len(after.Items))
		}
		g.dropped = append(g.dropped, partialjson.Fix{Kind: "rows_dropped", Path: path})
		return nil
	}
	if !free && (before.Kind != after.Kind || before.Text != after.Text) {
		return fmt.Errorf("the value at %q was right: keep it as %.200s", path, before.JSON())
	}
	if !free && before.Kind == ordered.Array && len(after.Items) > len(before.Items) {
		return fmt.Errorf("the list at %q was complete: add nothing to it", path)
	}
	for i, item := range before.Items {
		token := strconv.Itoa(i)
		if before.Kind == ordered.Object {
			token = before.Keys[i]
		}
		if err := g.compare(ordered.Join(path, token), item, after.At(token), free); err != nil {
			return err
		}
	}
	return nil
}
