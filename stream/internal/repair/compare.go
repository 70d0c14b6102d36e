package repair

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// Compare lists how a new answer differs from the old, which had the problems. If it has
// lost rows, the problem says so in words for the model: one that is asked to mend a long
// answer tends to abridge it, and the result is often valid.
//
// With partial, the old answer is only the start of one, so what the new one adds is no
// difference. Without lists, the schema has no place for rows at all.
func Compare(old, answer *ordered.Value, problems []schema.Problem, partial, lists bool) ([]partialjson.Fix, *schema.Problem) {
	c := comparison{faulty: map[string]bool{}, partial: partial}
	for _, p := range problems {
		c.faulty[p.Path] = c.faulty[p.Path] || p.Keyword != "" || p.Path != "" // a check that names no place blames none
	}
	c.compare("", old, answer)
	// Rows that were in the wrong place have to turn up in another.
	if c.lost == nil && lists && c.oldRows > c.newRows {
		c.lost = &schema.Problem{Message: fmt.Sprintf("the earlier answer had a list of %d items: keep them all", c.oldRows)}
	}
	return c.fixes, c.lost
}

type comparison struct {
	faulty           map[string]bool
	partial          bool
	fixes            []partialjson.Fix
	lost             *schema.Problem
	oldRows, newRows int // the rows of lists that only the old answer has, and only the new one
}

func (c *comparison) compare(path string, old, answer *ordered.Value) {
	switch {
	case old == nil && c.partial, old.Equal(answer):
		c.newRows += countElements(answer) - countElements(old)
	case old == nil || !answer.Is(old.Kind) || old.Kind < ordered.Array:
		if holdsRows(old) || old.Is(ordered.Array) && !c.faulty[path] {
			c.oldRows += countElements(old)
		}
		c.newRows += countElements(answer)
		c.changed(path, old, answer)
	case old.Kind == ordered.Array && len(answer.Items) < len(old.Items):
		if c.lost == nil {
			c.lost = &schema.Problem{Path: path, Message: fmt.Sprintf("had %d items and now has %d: keep them all", len(old.Items), len(answer.Items))}
		}
	case old.Kind == ordered.Array:
		for i, item := range answer.Items {
			token := strconv.Itoa(i)
			inner := ordered.Join(path, token)
			c.faulty[inner] = c.faulty[inner] || i >= len(old.Items) && c.faulty[path] // as when it was too short
			c.compare(inner, old.At(token), item)
		}
	default:
		added := slices.DeleteFunc(slices.Clone(answer.Keys), func(name string) bool { return old.Get(name) != nil })
		for _, name := range slices.Concat(old.Keys, added) {
			c.compare(ordered.Join(path, name), old.Get(name), answer.Get(name))
		}
	}
}

func (c *comparison) changed(path string, old, answer *ordered.Value) {
	kind := Replaced
	switch {
	case c.partial && old.Is(ordered.String) && answer.Is(ordered.String) && len(old.Text) < len(answer.Text) && answer.Text[:len(old.Text)] == old.Text:
		return // it was still being written
	case !c.faulty[path]:
		kind = Rewritten
	case old == nil:
		kind = Added
	case answer == nil:
		kind = Removed
	}
	c.fixes = append(c.fixes, partialjson.Fix{Kind: kind, Path: path})
}

// countElements returns how many elements the outermost lists in v have.
func countElements(v *ordered.Value) (n int) {
	if v.Is(ordered.Array) {
		return len(v.Items)
	}
	if v != nil {
		for _, item := range v.Items {
			n += countElements(item)
		}
	}
	return n
}
