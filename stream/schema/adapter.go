package schema

// The validation library is the final judge of a value, but it cannot be trusted with
// a caller's schema as it is: it takes no budget or context, and it tries every branch
// of a union, so an ordinary recursive oneOf doubles its work at each level. It is
// bounded only through its public API: Schema.Extensions, and the exported fields of its
// compiled schemas. Each device answers one thing that this API lacks:
//
//   - It has no hook before a keyword. So takeOver removes the keywords that can run
//     without bound, and an extension applies them instead (see run.apply).
//   - It tells an extension nothing about the call but the location in the value, and
//     concurrent calls share one compiled schema. So check puts the id of the run in
//     front of every location, and problems leaves it out again.
//   - It cannot be told to stop. So stop panics, and every entry point defers catch.

import (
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
