package schema

// The validation library is the final judge of a value, but it cannot be trusted with
// a caller's schema as it is: it takes no budget or context, and it tries every branch
// of a union, so an ordinary recursive oneOf doubles its work at each level. This file
// holds all that bounds it, through Schema.Extensions and the exported fields of its
// compiled schemas. Each device answers one thing that the library lacks:
//
//   - It has no hook before a keyword. So takeOver removes the keywords that can run
//     without bound, and an extension applies them instead (see run.apply).
//   - It tells an extension nothing about the call but the location in the value. So
//     check puts the id of the run in front of every location.
//   - It cannot be told to stop. So stop panics, and every entry point defers catch.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type (
	context = jsonschema.ValidatorContext
	failure = jsonschema.ValidationError
)

// check has the library apply n to a value.
func (g *graph) check(m *meter, n *node, in instance) *failure {
	if in.depth*g.height > maxNesting {
		stop("the value is nested too deeply for it")
	}
	m.hold(levelBytes * in.depth * g.height)
	if g.annotated { // the library keeps a set of what is not yet evaluated
		m.hold(3 * in.bytes)
	}
	r := &run{meter: m, id: strconv.FormatUint(g.lastRun.Add(1), 36), start: n, dynamic: g.dynamic}
	g.runs.Store(r.id, r)
	defer g.runs.Delete(r.id)
	entry := blank
	entry.Extensions = []jsonschema.SchemaExt{r}
	return failed(entry.Validate(in.value))
}

// Validate begins the run, as the extension of the schema that check starts with.
func (r *run) Validate(ctx *context, v any) {
	ctx.AddErr(ctx.Validate(r.start.lib, v, []string{r.id}))
}

// An extension is how the library calls back for the keywords that a node took over.
type extension struct {
	graph *graph
	node  *node
}

func (e *extension) Validate(ctx *context, v any) {
	r, _ := e.graph.runs.Load(ctx.ValueLocation()[0])
	r.(*run).apply(ctx, e.node, v)
}

// takeOver moves keywords from n.lib to n.
func (g *graph) takeOver(n *node, overlaps *overlaps) {
	s := n.lib
	if s.DraftVersion < 2019 && s.Ref != nil { // its siblings do not count, but the library has compiled these
		s.Const, s.Contains, s.PropertyNames, s.If, s.Then, s.Else = nil, nil, nil, nil, nil, nil
	}
	if n.source["nullable"] == true {
		g.allowNull(n)
	}
	n.ref, n.names, n.unique = g.node(take(&s.Ref)), g.node(take(&s.PropertyNames)), take(&s.UniqueItems)
	n.pattern, _ = take(&s.Pattern).(*pattern)
	for i, branches := range [][]*jsonschema.Schema{take(&s.AnyOf), take(&s.OneOf)} {
		if len(branches) > 0 {
			n.unions = append(n.unions, &union{exclusive: i == 1, branches: g.each(branches)})
		}
	}
	if s.Enum != nil {
		n.enum, n.values = s.Enum.Values, identify(s.Enum.Values)
		if len(n.enum) > maxShortEnum {
			s.Enum = nil
		}
	}
	if f := take(&s.Format); f != nil && g.formats {
		n.format = &format{f.Name, f.Validate, syntaxes()[f.Name]}
		if n.pattern != nil && n.format.syntax != nil && overlaps.disjoint(n.pattern, n.format.syntax) {
			n.format = nil // nothing could pass both, and the pattern is the more specific
		}
	}
	g.takeItems(n)
	g.takeMembers(n)
	s.Contains, s.UnevaluatedItems, s.UnevaluatedProperties = g.metered(s.Contains), g.metered(s.UnevaluatedItems), g.metered(s.UnevaluatedProperties)

	n.weight = 1 + len(g.inPlace(n)) + (len(s.Required)+len(s.Dependencies)+len(s.DependentRequired))/8
	for _, u := range n.unions {
		n.weight -= len(u.branches) // charged as they are tried
	}
	if n.weight > 1 || n.unions != nil || n.rest != nil || n.others != nil || n.names != nil || n.patterned != nil ||
		n.pattern != nil || n.format != nil || n.unique || len(n.enum) > maxShortEnum || s.Properties != nil || n.prefix != nil ||
		s.DynamicRef != nil || s.RecursiveRef != nil { // other nodes have nothing to apply or to meter
		s.Extensions = []jsonschema.SchemaExt{&extension{g, n}}
	}
}

// take returns the value of a keyword, and removes it.
func take[T any](keyword *T) (v T) {
	v, *keyword = *keyword, v
	return v
}

func (g *graph) takeItems(n *node) {
	s := n.lib
	prefix, rest := s.PrefixItems, any(take(&s.Items2020))
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		prefix, rest = tuple, take(&s.AdditionalItems)
	} else if s.Items != nil {
		rest = take(&s.Items)
	}
	if len(prefix) > 0 {
		n.prefix = g.each(prefix)
	}
	n.rest = g.additional(rest)
}

func (g *graph) takeMembers(n *node) {
	s := n.lib
	for _, name := range sortedKeys(s.Properties) {
		g.node(s.Properties[name])
	}
	byPattern := take(&s.PatternProperties)
	byText := func(a, b jsonschema.Regexp) int { return cmp.Compare(a.String(), b.String()) }
	for _, re := range slices.SortedFunc(maps.Keys(byPattern), byText) {
		n.patterned = append(n.patterned, patterned{re.(*pattern), g.node(byPattern[re])})
	}
	if n.others = g.additional(s.AdditionalProperties); !n.closed() {
		s.AdditionalProperties = nil
	}
}

// additional returns the node for a keyword that the library keeps as a schema or a boolean.
func (g *graph) additional(v any) *node {
	if allowed, ok := v.(bool); ok {
		s := blank
		s.Bool = &allowed
		v = &s
	}
	s, _ := v.(*jsonschema.Schema)
	return g.node(s)
}

// allowNull applies OpenAPI's nullable. The keywords that could refuse null become
// one branch of a union, and null the other. The rest concern only other types.
func (g *graph) allowNull(n *node) {
	s, value, null := n.lib, blank, blank
	value.Location, value.Types, value.Const, value.Enum = s.Location, take(&s.Types), take(&s.Const), take(&s.Enum)
	value.Ref, value.RecursiveRef, value.DynamicRef = take(&s.Ref), take(&s.RecursiveRef), take(&s.DynamicRef)
	value.AllOf, value.AnyOf, value.OneOf, value.Not = take(&s.AllOf), take(&s.AnyOf), take(&s.OneOf), take(&s.Not)
	value.If, value.Then, value.Else = take(&s.If), take(&s.Then), take(&s.Else)
	null.Types = new(jsonschema.Types)
	null.Types.Add("null")
	s.AnyOf = []*jsonschema.Schema{&value, &null}
	source := maps.Clone(n.source)
	delete(source, "nullable")
	g.node(&value).source = source
}

// metered returns a reference to s, which the library applies to each member or
// element in a loop of its own. Following the reference charges for each turn.
func (g *graph) metered(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	ref := blank
	ref.Ref = s
	g.node(&ref).inLoop = true
	return &ref
}

// blank is a compiled schema without keywords. The library's schemas have
// private parts, so those made here are copies of it.
var blank = func() jsonschema.Schema {
	lib := jsonschema.NewCompiler()
	_ = lib.AddResource(base, map[string]any{"title": ""}) // the compiler is new and the address is sound
	return *lib.MustCompile(base)
}()

var impossible = &jsonschema.Schema{Bool: new(false)}

// terse reports whether the library wants only a yes or no, as under not and if.
// It shows that only by leaving its failures empty.
func terse(ctx *context) bool { return failed(ctx.Validate(impossible, nil, nil)).ErrorKind == nil }

// failed returns an error of the library's validator as the one type that it can have.
func failed(err error) *failure {
	f, _ := err.(*failure) //nolint:errorlint // never wrapped, and on the hot path
	return f
}

// stop abandons the work in hand with [ErrTooComplex], up to the nearest [catch].
func stop(format string, args ...any) {
	panic(fmt.Errorf("%w: %s", ErrTooComplex, fmt.Sprintf(format, args...)))
}

// catch, when deferred, turns a panic into an error, so that no caller's schema
// can end the process.
func catch(err *error) {
	if p := recover(); p != nil {
		if *err, _ = p.(error); !errors.Is(*err, ErrTooComplex) && !errors.Is(*err, errReread) {
			*err = fmt.Errorf("internal error: %v", p)
		}
	}
}
