package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const (
	maxNesting = 100_000 // bounds the library's recursion, which would overflow the stack
	maxCopied  = 8 << 20 // tokens in the locations of failures, beyond the first few of each
	fewTokens  = 32
)

// Validate returns the ways in which the JSON text value fails s, ordered by
// path; none if it is valid. It reports at most [MaxProblems]. The error is for
// text that is not JSON, or wraps [ErrTooComplex] if the work was stopped.
func (s *Schema) Validate(value []byte) ([]Problem, error) {
	in, err := parse(value)
	if err != nil {
		return nil, fmt.Errorf("schema: the value is not JSON: %w", err)
	}
	if in.oversize != nil {
		return in.oversize, nil
	}
	problems, err := s.problems(in, len(value))
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return problems, nil
}

func (s *Schema) problems(in instance, size int) (_ []Problem, err error) {
	defer catch(&err)
	r := report{skip: 1}
	r.add(s.check(&meter{size: size}, s.graph.root, in))
	return r.problems(), nil
}

type (
	context = jsonschema.ValidatorContext
	failure = jsonschema.ValidationError
)

// A run is one validation. The library hands its extensions nothing of the
// caller's but the location in the value, so a run puts a ticket at the front of
// every location, by which the nodes find it.
type run struct {
	*meter
	ticket  string
	start   *node
	dynamic bool
	memo    map[visit]verdict
	copied  int
	scratch []byte
}

var (
	runs    sync.Map // by ticket
	tickets atomic.Uint64
)

// A visit is a node applied to one object or array.
type visit struct {
	node  *node
	value uintptr
}

type verdict struct {
	failure *failure
	terse   bool // reached under not or if, where the library gives no details
}

// check applies n to a value.
func (s *Schema) check(m *meter, n *node, in instance) *failure {
	if in.depth*s.graph.height > maxNesting {
		stop("the value is nested too deeply for it")
	}
	r := &run{meter: m, ticket: strconv.FormatUint(tickets.Add(1), 36), start: n, dynamic: s.graph.dynamic}
	runs.Store(r.ticket, r)
	defer runs.Delete(r.ticket)
	entry := blank
	entry.Extensions = []jsonschema.SchemaExt{r}
	return failed(entry.Validate(in.value))
}

// Validate begins the run.
func (r *run) Validate(ctx *context, v any) {
	ctx.AddErr(ctx.Validate(r.start.lib, v, []string{r.ticket}))
}

// Validate applies the keywords that were moved from n.lib. Each still has the
// library check its subschemas, but the work is metered, a union tries only the
// branches that could fit, and no reference is followed twice for one value.
func (n *node) Validate(ctx *context, v any) {
	found, _ := runs.Load(ctx.ValueLocation()[0])
	r := found.(*run)
	r.charge(n.weight)
	if len(n.enum) > maxShortEnum {
		if _, ok := n.values[string(r.identity(v))]; !ok {
			ctx.AddError(&kind.Enum{Got: v, Want: n.enum})
		}
	}
	switch v := v.(type) {
	case string:
		r.charge(len(v) / 256)
		if n.pattern != nil && !n.pattern.match(r.meter, v) {
			ctx.AddError(&kind.Pattern{Want: n.pattern.source})
		}
	case []any:
		r.elements(ctx, n, v)
	case map[string]any:
		r.members(ctx, n, v)
	}
	if n.ref != nil {
		r.follow(ctx, n, v)
	}
	for _, u := range n.unions {
		r.choose(ctx, u, v, n.annotated)
	}
}

// identity returns that of v, valid until the next call.
func (r *run) identity(v any) []byte {
	r.scratch = appendIdentity(r.scratch[:0], v)
	r.charge(len(r.scratch) / 16)
	return r.scratch
}

func (r *run) follow(ctx *context, n *node, v any) {
	key := visit{node: n.ref}
	if array, _ := v.([]any); len(array) > 0 {
		key.value = reflect.ValueOf(&array[0]).Pointer()
	} else if object, ok := v.(map[string]any); ok {
		key.value = reflect.ValueOf(object).Pointer()
	}
	known, ok := r.memo[key]
	if !ok || known.failure == nil && n.annotated || known.terse && !terse(ctx) {
		known.failure = failed(ctx.Validate(n.ref.lib, v, nil))
		if known.failure != nil {
			r.weigh(n, len(ctx.ValueLocation()))
		}
		if key.value != 0 && !r.dynamic {
			if r.memo == nil {
				r.memo = map[visit]verdict{}
			}
			r.memo[key] = verdict{known.failure, known.failure != nil && terse(ctx)}
		}
	}
	if known.failure != nil {
		ctx.AddErr(known.failure)
	}
}

// weigh accounts for a failure behind a reference, which is kept to the end with
// a copy of its location.
func (r *run) weigh(n *node, depth int) {
	if n.toll {
		r.charge(2 * depth)
	}
	if r.copied += max(0, depth-fewTokens); r.copied > maxCopied {
		stop("too much fails too deep in this value")
	}
}

var impossible = &jsonschema.Schema{Bool: new(false)}

// terse reports whether the library is after a bare yes or no.
func terse(ctx *context) bool { return failed(ctx.Validate(impossible, nil, nil)).ErrorKind == nil }

func (r *run) elements(ctx *context, n *node, array []any) {
	r.charge(min(len(array), len(n.prefix)))
	if n.unique {
		r.unique(ctx, array)
	}
	if n.rest == nil || len(array) <= len(n.prefix) {
		return
	}
	if n.rest.never() {
		ctx.AddError(&kind.MaxItems{Got: len(array), Want: len(n.prefix)})
		return
	}
	for i, found := len(n.prefix), 0; i < len(array) && found < MaxProblems; i++ {
		found += r.child(ctx, n.rest, array[i], strconv.Itoa(i))
	}
}

func (r *run) unique(ctx *context, array []any) {
	r.charge(len(array))
	seen := make(map[string]int, len(array))
	for i, item := range array {
		id := string(r.identity(item))
		if first, ok := seen[id]; ok {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[id] = i
	}
}

func (r *run) members(ctx *context, n *node, object map[string]any) {
	r.charge(min(len(object), len(n.lib.Properties)) + len(object)/8)
	var names []string
	if everyName := n.patterned != nil || n.names != nil; everyName || n.others != nil {
		for name := range object {
			if everyName || n.lib.Properties[name] == nil {
				names = append(names, name)
			}
		}
	}
	r.charge(len(names))
	slices.SortFunc(names, compareTokens) // so that stopping early leaves the same problems every time
	var nodes []*node
	for i, found := 0, 0; i < len(names) && found < MaxProblems; i++ {
		name := names[i]
		if n.names != nil {
			if f := failed(ctx.Validate(n.names.lib, name, []string{name})); f != nil {
				ctx.AddErrors([]*failure{f}, &kind.PropertyNames{Property: name})
				found++
			}
		}
		nodes = n.unnamed(nodes[:0], r.meter, name)
		for _, child := range nodes {
			if child.never() {
				ctx.AddError(&kind.AdditionalProperties{Properties: []string{name}})
				found++
			} else {
				found += r.child(ctx, child, object[name], name)
			}
			ctx.EvaluatedProp(name)
		}
	}
}

// child applies n to a member or element, and returns how many problems it has.
func (r *run) child(ctx *context, n *node, v any, token string) int {
	r.charge(1)
	f := failed(ctx.Validate(n.lib, v, []string{token}))
	if f == nil {
		return 0
	}
	ctx.AddErr(f)
	return count(f, MaxProblems)
}

// count returns how many problems f stands for, up to limit.
func count(f *failure, limit int) int {
	if !isGroup(f) {
		return 1
	}
	n := 0
	for i := 0; i < len(f.Causes) && n < limit; i++ {
		n += count(f.Causes[i], limit-n)
	}
	return n
}

// failed returns the library's error as what it always is.
func failed(err error) *failure {
	f, _ := err.(*failure) //nolint:errorlint // never wrapped, and on the hot path
	return f
}
