// Package lossless holds the rule that a repair loses nothing. A model that is
// asked to mend a long value tends to abridge it, and the result is often valid.
package lossless

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A Rule says what a repair may do to one value. An array may shrink only if it was
// too long. Anything else may go only if it was in error and holds no array elements.
type Rule struct {
	// Problems are what was wrong with the value. One with no keyword comes from the
	// caller's own check, which blames no member: it lets values change, but not go.
	Problems []schema.Problem

	// Surplus are the keywords by which an array that fails them is too long.
	Surplus []string

	// KeepValues also forbids changing a value or extending an array that was not in
	// error. A null then counts as no value, and may be replaced or removed.
	KeepValues bool
}

// InError reports whether path is at or beneath a value in error.
func (r Rule) InError(path string) bool {
	return slices.ContainsFunc(r.Problems, func(p schema.Problem) bool { return within(path, p.Path) })
}

// TooLong reports whether the array at path has too many elements.
func (r Rule) TooLong(path string) bool {
	return slices.ContainsFunc(r.Problems, func(p schema.Problem) bool { return p.Path == path && slices.Contains(r.Surplus, p.Keyword) })
}

// Check compares a value with its repair, and returns the paths of the arrays that
// were rightly shortened. An error says, in words for the model, what breaks the rule.
func (r Rule) Check(before, after *ordered.Value) (shortened []string, err error) {
	err = r.compare("", before, after, &shortened)
	return shortened, err
}

func (r Rule) compare(path string, before, after *ordered.Value, shortened *[]string) error {
	if before.Equal(after) || r.KeepValues && before.Kind == ordered.Null {
		return nil
	}
	sameKind, arrays := after.Is(before.Kind), before.Is(ordered.Array) && after.Is(ordered.Array)
	frozen := r.KeepValues && !r.InError(path)
	switch {
	case frozen && (!sameKind || before.Text != after.Text):
		return fmt.Errorf("the value at %q was right: keep it as %.200s", path, before.JSON())
	case frozen && arrays && len(after.Items) > len(before.Items):
		return fmt.Errorf("the list at %q was complete: add nothing to it", path)
	case arrays && len(after.Items) < len(before.Items):
		if !r.TooLong(path) {
			return fmt.Errorf("the list at %q had %d items and now has %d: keep them all", path, len(before.Items), len(after.Items))
		}
		*shortened = append(*shortened, path)
		return nil
	case !sameKind && r.discards(path, before, after):
		return fmt.Errorf("the value at %q was dropped: keep all that is right in %.200s", path, before.JSON())
	case !sameKind:
		return nil
	}
	for i, item := range before.Items {
		token := strconv.Itoa(i)
		if before.Kind == ordered.Object {
			token = before.Keys[i]
		}
		if err := r.compare(ordered.Join(path, token), item, after.At(token), shortened); err != nil {
			return err
		}
	}
	return nil
}

// discards reports whether something is lost when before is removed (after is nil)
// or replaced by a value of another kind.
func (r Rule) discards(path string, before, after *ordered.Value) bool {
	if after == nil {
		failsSchema := func(p schema.Problem) bool { return p.Keyword != "" && within(path, p.Path) }
		return HoldsElements(before) || !slices.ContainsFunc(r.Problems, failsSchema)
	}
	shrinks := after.Kind == ordered.Null || after.Kind == ordered.Array && len(after.Items) < len(before.Items)
	return len(before.Items) > 0 && (HoldsElements(before) || shrinks || !r.InError(path))
}

// HoldsElements reports whether v is or contains an array that is not empty.
func HoldsElements(v *ordered.Value) bool {
	return v.Kind == ordered.Array && len(v.Items) > 0 || slices.ContainsFunc(v.Items, HoldsElements)
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '/')
}
