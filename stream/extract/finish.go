package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/internal/repair"
)

// finish validates the merged value against the full schema, and has the model
// repair it if need be.
func (j *job) finish(ctx context.Context, merged *ordered.Value) (*stream.Result, error) {
	r, err := j.requestFor(j.parts[0].text, fmt.Sprintf(repairNote, len(j.parts)))
	if err != nil {
		return nil, err
	}
	j.dropBlanks(merged)
	j.fillBlanks(merged)
	merged = j.inOrder(merged)
	r.Draft = string(merged.JSON())
	check, objected := r.Check, false
	r.Check = func(value json.RawMessage) (err error) {
		if check != nil {
			err = check(value)
		}
		objected = objected || err != nil
		return err
	}
	result, err := j.call(ctx, r, "the merged value")
	if err != nil {
		return nil, err
	}
	for i, fix := range result.Fixes {
		list := ordered.Parent(fix.Path)
		switch {
		case fix.Kind == repair.Rewritten && !objected: // the model saw only one part, so it may change right values only if the caller's check asked
			return nil, &stream.Failure{Code: stream.Invalid, Message: "the merged value: its repair changed " + fix.Path + ", which was right", Partial: merged.JSON()}
		case fix.Kind == repair.Removed && merged.At(ordered.Split(list)...).Is(ordered.Array):
			result.Fixes[i] = partialjson.Fix{Kind: "rows_dropped", Path: list}
		case slices.Contains([]string{repair.Added, repair.Replaced, repair.Removed, repair.Rewritten}, fix.Kind):
			result.Fixes[i].Kind = "merge_repaired"
		}
	}
	// A repair adds members at the end. Nothing but the order may differ from what passed the schema.
	valid := ordered.Trusted(result.Value)
	if value := j.inOrder(valid); value.Equal(valid) {
		result.Value = value.JSON()
	}
	return result, nil
}

// inOrder returns a value with its members in the schema's order.
func (j *job) inOrder(value *ordered.Value) *ordered.Value {
	return new(merger).merge("", outline.Of(j.schema), []finding{{value: value}})
}
