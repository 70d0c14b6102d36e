package extract

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// The bounds on the bytes that the model is shown on each side of a disputed value. It gets
// the maximum, unless the passages together would be longer than a part.
const minMargin, maxMargin = 40, 400

// settle fills the slot of each conflict with one of the values that the parts gave. If
// only one of those stands in its part word for word, that is it; otherwise the model chooses.
func (j *job) settle(ctx context.Context, conflicts []conflict) error {
	var disputes strings.Builder
	var disputed []finding
	var asked []conflict
	choices, required := ordered.NewObject(), ordered.NewArray()
	for _, c := range conflicts {
		j.addFixes(1, partialjson.Fix{Kind: "conflict_settled", Path: c.path})
		if quoted := slices.DeleteFunc(slices.Clone(c.findings), func(f finding) bool { return j.locate(f) == nil }); len(quoted) > 0 && c.isText() {
			c.findings = quoted
		}
		values := c.values()
		if len(values.Items) == 1 {
			*c.slot = *values.Items[0]
			continue
		}
		fmt.Fprintf(&disputes, "%s\n", c.name())
		for _, f := range c.findings {
			fmt.Fprintf(&disputes, "- part %d: %s\n", f.part+1, f.value.JSON())
		}
		choices.Set(c.name(), ordered.NewObject("enum", values))
		asked, disputed, required.Items = append(asked, c), append(disputed, c.findings...), append(required.Items, ordered.Str(c.name()))
	}
	if asked == nil {
		return nil
	}
	r, err := j.requestFor(j.excerpts(disputed), fmt.Sprintf(settleNote, len(j.parts), disputes.String()))
	if err != nil {
		return err
	}
	r.Schema, r.Check = ordered.NewObject("type", "object", "properties", choices, "required", required, "additionalProperties", false).JSON(), nil
	result, err := j.call(ctx, r, "settling the parts' conflicts")
	if err != nil {
		return err
	}
	chosen := ordered.Trusted(result.Value)
	for _, c := range asked {
		*c.slot = *chosen.Get(c.name())
	}
	return nil
}

// isText reports whether the values of a conflict are ones that a document would hold as
// they are. A date, a number or a choice may rightly be written otherwise there.
func (c conflict) isText() bool {
	return c.node.IsFreeText() && !slices.ContainsFunc(c.findings, func(f finding) bool { return f.value.Kind != ordered.String })
}

// values returns what the parts gave, each once.
func (c conflict) values() *ordered.Value {
	var given []*ordered.Value
	for _, f := range c.findings {
		given = append(given, f.value)
	}
	return ordered.NewArray(distinct(given)...)
}

// locate returns the start and end of a finding where it stands in its part word for word, or
// nil. Letter case and line breaks do not count, since a model rightly changes those.
func (j *job) locate(f finding) []int {
	words := strings.Fields(regexp.QuoteMeta(f.value.Text))
	pattern, err := regexp.Compile(`(?i)` + strings.Join(words, `[\s\pZ]+`))
	if err != nil || len(words) == 0 {
		return nil
	}
	return pattern.FindStringIndex(j.parts[f.part].text)
}

// excerpts returns the text around the findings that stand in their parts word for word.
func (j *job) excerpts(findings []finding) string {
	slices.SortStableFunc(findings, func(a, b finding) int { return a.part - b.part })
	margin := min(max(j.size/len(findings)/2, minMargin), maxMargin)
	var passages []string
	for _, f := range findings {
		if at := j.locate(f); at != nil {
			text := j.parts[f.part].text
			text = strings.ToValidUTF8(text[max(at[0]-margin, 0):min(at[1]+margin, len(text))], "")
			passages = append(passages, fmt.Sprintf("[from part %d]\n%s\n", f.part+1, strings.TrimSpace(text)))
		}
	}
	return strings.Join(slices.Compact(passages), "") + "[end of excerpts]"
}
