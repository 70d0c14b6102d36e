package extract

import (
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A member that no part mentioned becomes null, an empty list or no member, whichever the
// schema allows. If it were left for repair, the model would invent a value.

// problems validates v. If that cannot be done, the generation that follows says so.
func (j *job) problems(v *ordered.Value) []schema.Problem {
	problems, _ := j.compiled.Validate(v.JSON())
	return problems
}

// dropBlanks removes each null that is in error, and then each object that is left
// empty and in error.
func (j *job) dropBlanks(merged *ordered.Value) {
	for dropped := true; dropped; {
		dropped = false
		for _, problem := range j.problems(merged) {
			path := ordered.Split(problem.Path)
			if problem.Keyword == "required" && len(path) > 0 {
				path = path[:len(path)-1]
			}
			owner, name := member(merged, path)
			if v := owner.Get(name); v != nil && (v.Kind == ordered.Null || v.Kind == ordered.Object && len(v.Keys) == 0) {
				owner.Delete(name)
				dropped = true
			}
		}
	}
}

// fillBlanks gives each missing member null or an empty list, if it may be that. It takes as
// many rounds as are needed, since one validation lists only so many problems.
func (j *job) fillBlanks(merged *ordered.Value) {
	blanks := []string{"null", "[]"}
	tried := map[string]int{} // by path, how many of the blanks; one more once all have failed
	for {
		changed := map[string]bool{}
		for _, problem := range j.problems(merged) {
			owner, name := member(merged, ordered.Split(problem.Path))
			n := tried[problem.Path]
			if owner == nil || changed[problem.Path] || n == 0 && problem.Keyword != "required" || n > len(blanks) {
				continue
			}
			if n < len(blanks) {
				owner.Set(name, ordered.Trusted([]byte(blanks[n])))
			} else {
				owner.Delete(name)
			}
			tried[problem.Path], changed[problem.Path] = n+1, true
		}
		if len(changed) == 0 {
			return
		}
	}
}

// member returns the object that holds the value at path, or nil, and its name there.
func member(root *ordered.Value, path []string) (owner *ordered.Value, name string) {
	if len(path) == 0 {
		return nil, ""
	}
	if owner = root.At(path[:len(path)-1]...); owner == nil || owner.Kind != ordered.Object {
		return nil, ""
	}
	return owner, path[len(path)-1]
}
