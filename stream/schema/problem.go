package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// MaxProblems is the most problems that one validation reports.
const MaxProblems = 100

const (
	maxMessage = 400 // bytes
	maxQuoted  = 200 // bytes of one value or pattern in a message
)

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

func describe(f *failure) (keyword, message string) {
	switch k := f.ErrorKind.(type) {
	case *kind.Type:
		return "type", "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Const:
		return "const", "must be " + quote(k.Want)
	case *kind.Enum:
		return "enum", oneOf(k.Want)
	case *kind.Format:
		if layout := outline.FormatLayout(k.Want); layout != "" {
			return "format", "must be a valid " + layout
		}
		return "format", "must be a valid " + k.Want + ": " + k.Err.Error()
	case *kind.Pattern:
		return "pattern", "must match the pattern " + clip(k.Want, maxMessage)
	case *kind.Minimum:
		return "minimum", "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "maximum", "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "exclusiveMinimum", "must be greater than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "exclusiveMaximum", "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "multipleOf", "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return "minLength", mustHave(k.Want, k.Got, "character", "characters")
	case *kind.MaxLength:
		return "maxLength", mustHave(k.Want, k.Got, "character", "characters")
	case *kind.MinItems:
		return "minItems", mustHave(k.Want, k.Got, "item", "items")
	case *kind.MinProperties:
		return "minProperties", mustHave(k.Want, k.Got, "property", "properties")
	case *kind.MaxProperties:
		return "maxProperties", mustHave(k.Want, k.Got, "property", "properties")
	case *kind.Contains:
		return "contains", `must have an item that fits "contains"`
	case *kind.MinContains:
		return "minContains", mustHave(k.Want, len(k.Got), `item that fits "contains"`, `items that fit "contains"`)
	case *kind.MaxContains:
		return "maxContains", mustHave(k.Want, len(k.Got), `item that fits "contains"`, `items that fit "contains"`)
	case *kind.UniqueItems:
		return "uniqueItems", fmt.Sprintf("must have unique items, but %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	case *kind.Not:
		return "not", `must not fit the schema under "not"`
	case *kind.OneOf:
		return "oneOf", `must fit exactly one alternative of "oneOf"`
	case *kind.RefCycle:
		stop("a dynamic reference leads to itself without end")
	}
	return "", "does not fit the schema"
}

func mustHave(want, got int, one, many string) string {
	bound := "most"
	if got < want {
		bound = "least"
	}
	if want == 1 {
		many = one
	}
	return fmt.Sprintf("must have at %s %d %s, not %d", bound, want, many, got)
}

func oneOf(values []any) string {
	var list []string
	size := 0
	for _, v := range values {
		text := quote(v)
		if size += len(text) + len(", "); size > maxMessage-50 {
			list = append(list, "… (see the schema)")
			break
		}
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	switch len(list) {
	case 0:
		return "is not allowed"
	case 1:
		return "must be " + list[0]
	}
	return "must be one of " + strings.Join(list, ", ")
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
	if a == b {
		return 0
	}
	rank := func(s string) int {
		if strings.Trim(s, "0123456789") == "" {
			return len(s)
		}
		return 1 << 30
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b))
}

// quote returns a value from a schema as JSON, clipped.
func quote(v any) string {
	var text bytes.Buffer
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	_ = e.Encode(v) // it was read from JSON
	return clip(strings.TrimSpace(text.String()), maxQuoted)
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len("…")], "") + "…"
}
