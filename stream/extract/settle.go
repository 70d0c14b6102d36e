package extract

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// The model is shown so many bytes on each side of a disputed value: the most,
// unless the passages together would be longer than a part.
const leastMargin, mostMargin = 40, 400

// settle has the model fill the slot of each conflict.
func (j *job) settle(ctx context.Context, conflicts []conflict) error {
	var disputes strings.Builder
	var disputed []finding
	for _, c := range conflicts {
		fmt.Fprintf(&disputes, "%s\n", c.name())
		for _, f := range c.findings {
			fmt.Fprintf(&disputes, "- part %d: %s\n", f.part+1, f.value.JSON())
		}
		disputed = append(disputed, c.findings...)
	}
	r, err := j.ask(j.excerpts(disputed), fmt.Sprintf(settleNote, len(j.parts), disputes.String()))
	if err != nil {
		return err
	}
	r.Schema, r.Check = choiceSchema(j.schema, conflicts), nil
	result, err := j.call(ctx, r, "settling the parts' conflicts")
	if err != nil {
		return err
	}
	choices := ordered.Trusted(result.Value)
	for _, c := range conflicts {
		*c.slot = *choices.Get(c.name())
		j.fixed(partialjson.Fix{Kind: "conflict_settled", Path: c.path})
	}
	return nil
}

// excerpts returns the text around the findings that stand in their parts word for word.
func (j *job) excerpts(findings []finding) string {
	slices.SortStableFunc(findings, func(a, b finding) int { return a.part - b.part })
	margin := min(max(j.size/len(findings)/2, leastMargin), mostMargin)
	var passages []string
	for _, f := range findings {
		text, value := j.parts[f.part].text, f.value.Text
		if at := strings.Index(text, value); at >= 0 && value != "" {
			text = strings.ToValidUTF8(text[max(at-margin, 0):min(at+len(value)+margin, len(text))], "")
			passages = append(passages, fmt.Sprintf("[from part %d]\n%s\n", f.part+1, strings.TrimSpace(text)))
		}
	}
	return strings.Join(slices.Compact(passages), "") + "[end of excerpts]"
}
