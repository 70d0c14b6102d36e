package extract

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/lossless"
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
	// The model that repairs has not read the document, so it may touch only what is in error.
	rule := lossless.Rule{Problems: j.problems(merged), Surplus: []string{"maxItems", "uniqueItems"}, KeepValues: true}
	var shortened []string // in the last value checked
	check := r.Check
	r.Draft = string(merged.JSON())
	r.Check = func(value json.RawMessage) (err error) {
		shortened, err = rule.Check(merged, ordered.Trusted(value))
		if err == nil && check != nil {
			if err = check(value); err != nil { // it may object to anything, so the root is in error
				rule.Problems = append(rule.Problems, schema.Problem{})
			}
		}
		return err
	}
	result, err := j.call(ctx, r, "the merged value")
	if err == nil && result.Attempts > 1 {
		for _, problem := range rule.Problems {
			j.fixed(partialjson.Fix{Kind: "merge_repaired", Path: problem.Path})
		}
		for _, path := range shortened {
			j.fixed(partialjson.Fix{Kind: "rows_dropped", Path: path})
		}
	}
	return result, err
}
