package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// MaxProblems is the most problems that one validation reports.
const MaxProblems = 100

// A Problem is one way in which a value fails its schema.
type Problem struct {
	Path    string `json:"path"`    // JSON Pointer of the value at fault; for a missing member, where it belongs
	Message string `json:"message"` // short and exact, for a model or a person
	Keyword string `json:"-"`       // the schema keyword that failed, such as "required"
	Limit   int    `json:"-"`       // for "maxItems", how many there may be
}

// String returns the path and the message.
func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

// Error is String. A caller's own check returns a Problem to say which value is at fault.
func (p Problem) Error() string { return p.String() }

// A report turns the library's tree of failures into problems.
type report struct {
	skip     int // tokens at the front of each location that are no part of the path
	findings []finding
	seen     map[*failure]bool // a remembered failure can be in the tree many times
}

type finding struct {
	path             []string
	keyword, message string
	limit            int
}

// isGroup reports whether f says nothing that its causes do not.
func isGroup(f *failure) bool {
	switch f.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.AnyOf, *kind.Reference:
		return len(f.Causes) > 0
	}
	return false
}

func (r *report) add(f *failure) {
	if f == nil || r.seen[f] {
		return
	}
	if r.seen == nil {
		r.seen = map[*failure]bool{}
	}
	r.seen[f] = true
	if isGroup(f) {
		for _, cause := range f.Causes {
			r.add(cause)
		}
		return
	}
	path := slices.Clip(f.InstanceLocation[r.skip:])
	members := func(names []string, keyword, message string) {
		for _, name := range names {
			r.findings = append(r.findings, finding{path: append(path, name), keyword: keyword, message: message})
		}
	}
	switch k := f.ErrorKind.(type) {
	case *kind.Required:
		members(k.Missing, "required", "is required")
	case *kind.Dependency:
		members(k.Missing, "dependencies", "is required when "+quote(k.Prop)+" is present")
	case *kind.DependentRequired:
		members(k.Missing, "dependentRequired", "is required when "+quote(k.Prop)+" is present")
	case *kind.AdditionalProperties:
		members(k.Properties, "additionalProperties", "is not an allowed property")
	case *kind.PropertyNames:
		why := report{}
		why.add(f.Causes[0])
		members([]string{k.Property}, "propertyNames", "its name "+why.deepest().Message)
	case *kind.FalseSchema:
		if owner, ok := strings.CutSuffix(f.SchemaURL, "/unevaluatedItems"); ok && !strings.HasSuffix(owner, "/properties") && len(path) > 0 {
			r.findings = append(r.findings, finding{path: path[:len(path)-1], keyword: "unevaluatedItems", message: "has more items than are allowed"})
		} else {
			r.findings = append(r.findings, finding{path: path, keyword: "false", message: "is not allowed"})
		}
	case *kind.MaxItems:
		r.findings = append(r.findings, finding{path, "maxItems", mustHave(k.Want, k.Got, "item", "items"), k.Want})
	default:
		keyword, message := describe(f)
		r.findings = append(r.findings, finding{path: path, keyword: keyword, message: message})
	}
}

// problems returns the first findings in order of path, each once.
func (r *report) problems() (problems []Problem) {
	compare := func(a, b finding) int {
		return cmp.Or(slices.CompareFunc(a.path, b.path, compareTokens), cmp.Compare(a.keyword, b.keyword), cmp.Compare(a.message, b.message))
	}
	slices.SortFunc(r.findings, compare)
	r.findings = slices.CompactFunc(r.findings, func(a, b finding) bool { return compare(a, b) == 0 })
	for _, f := range r.findings[:min(len(r.findings), MaxProblems)] {
		problems = append(problems, Problem{ordered.Pointer(f.path), clip(f.message, maxMessage), f.keyword, f.limit})
	}
	return problems
}

// deepest returns the most specific problem.
func (r *report) deepest() Problem {
	return slices.MaxFunc(r.problems(), func(a, b Problem) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
}

// compareTokens puts indexes in numeric order, before names in alphabetical order.
func compareTokens(a, b string) int {
	rank := func(s string) int {
		for i := range len(s) {
			if !isDigit(s[i]) {
				return 1 << 30
			}
		}
		return len(s)
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
}
