package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// This file applies the keywords that were taken over from the library (see adapter.go).

const (
	maxNesting = 100_000 // bounds the library's recursion, which would overflow the stack
	maxCopied  = 8 << 20 // tokens in the locations of failures, beyond the first few of each
	fewTokens  = 32
)

// The memory of a validation, in bytes.
const (
	levelBytes   = 3 << 10 // of stack, for each subschema that is applied within another
	entryInMap   = 96
	failureBytes = 320 // without its location
)

// A run is the state of one validation.
type run struct {
	*meter
	id      string // see [graph.check]
	start   *node
	dynamic bool
	memo    map[visit]verdict
	copied  int // tokens counted against maxCopied
	scratch []byte
}

// A visit is a node applied to one object or array.
type visit struct {
	node  *node
	value uintptr
}

type verdict struct {
	failure *failure
	terse   bool // reached under not or if, where the library gives no details
}

// apply checks v against the keywords that n took over from the library. The library
// still judges their subschemas, but the work is metered, a union tries only the
// branches that could fit, and no reference is followed twice for one value.
func (r *run) apply(ctx *context, n *node, v any) {
	r.charge(n.weight)
	if len(n.enum) > maxShortEnum {
		if _, ok := n.values[string(r.identity(v))]; !ok {
			ctx.AddError(&kind.Enum{Got: v, Want: n.enum})
		}
	}
	switch v := v.(type) {
	case string:
		if fault := n.checkText(r.meter, v); fault != nil {
			ctx.AddError(fault)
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

// identity returns the text that [appendIdentity] gives for v, valid until the next call.
func (r *run) identity(v any) []byte {
	r.scratch = appendIdentity(r.scratch[:0], v)
	r.charge(len(r.scratch) / 16)
	return r.scratch
}

// follow applies n's reference, or repeats its verdict on the same object or array.
// It asks again if the library now needs annotations or details that were not kept.
func (r *run) follow(ctx *context, n *node, v any) {
	key := visit{node: n.ref}
	if array, _ := v.([]any); len(array) > 0 || kindOf(v) == ordered.Object {
		key.value = reflect.ValueOf(v).Pointer() // Go has no other identity for a map
	}
	known, ok := r.memo[key]
	if !ok || known.failure == nil && n.annotated || known.terse && !terse(ctx) {
		known.failure = failed(ctx.Validate(n.ref.lib, v, nil))
		if known.failure != nil {
			r.chargeFailure(n, len(ctx.ValueLocation()))
		}
		if key.value != 0 && !r.dynamic {
			if r.memo == nil {
				r.memo = map[visit]verdict{}
			}
			r.hold(entryInMap)
			r.memo[key] = verdict{known.failure, known.failure != nil && terse(ctx)}
		}
	}
	if known.failure != nil {
		ctx.AddErr(known.failure)
	}
}

// chargeFailure meters a failure behind a reference. The library copies its location,
// so many failures deep in a value cost quadratic time and memory.
func (r *run) chargeFailure(n *node, depth int) {
	if r.hold(failureBytes + boxBytes*depth); n.inLoop {
		r.charge(2 * depth)
	}
	if r.copied += max(0, depth-fewTokens); r.copied > maxCopied {
		stop("too much fails too deep in this value")
	}
}

// checkText returns the first of n's format and pattern that s fails, or nil.
func (n *node) checkText(m *meter, s string) jsonschema.ErrorKind {
	m.charge(len(s) / 256)
	if n.format != nil {
		if err := n.format.check(m, s); err != nil {
			return &kind.Format{Want: n.format.name, Err: err}
		}
	}
	if n.pattern != nil && !n.pattern.match(m, s) {
		return &kind.Pattern{Want: n.pattern.source}
	}
	return nil
}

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
	defer r.releaseTo(r.held)
	r.hold(entryInMap / 2 * len(array))
	seen := make(map[string]int, len(array))
	for i, item := range array {
		id := string(r.identity(item))
		if first, ok := seen[id]; ok {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		r.hold(len(id))
		seen[id] = i
	}
}

func (r *run) members(ctx *context, n *node, object map[string]any) {
	r.charge(min(len(object), len(n.lib.Properties)) + len(object)/8)
	if n.closed() {
		r.hold(failureBytes * max(0, len(object)-len(n.lib.Properties)))
		return
	}
	var names []string
	if everyName := n.patterned != nil || n.names != nil; everyName || n.others != nil {
		for name := range object {
			if everyName || n.lib.Properties[name] == nil {
				names = append(names, name)
			}
		}
	}
	r.charge(len(names))
	r.hold(2 * boxBytes * len(names))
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
	switch k := f.ErrorKind.(type) {
	case *kind.Required:
		return len(k.Missing)
	case *kind.AdditionalProperties:
		return len(k.Properties)
	}
	if !isGroup(f) {
		return 1
	}
	n := 0
	for i := 0; i < len(f.Causes) && n < limit; i++ {
		n += count(f.Causes[i], limit-n)
	}
	return n
}
