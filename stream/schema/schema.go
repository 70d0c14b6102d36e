package schema

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// A Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	graph   *graph
	builder *shapeBuilder
	top     *form // of an imaginary array around the root value
	bytes   int   // an estimate of the memory held
	cached  bool  // that memory is the cache's
	reserve func(int) bool
}

// Compile returns the schema in doc. Recently used schemas come from a cache.
// The error wraps [ErrTooComplex] if the schema is past a limit.
func Compile(doc []byte) (*Schema, error) { return Compiler{}.Compile(doc) }

// A Compiler is [Compile] with settings.
type Compiler struct {
	// NoFormats makes the keyword format only an annotation, in every draft. It then has
	// no effect on validation, coercion or partials.
	NoFormats bool

	// Reserve, if set, is asked for n bytes of memory before they are used, and is given them
	// back with a negative n. If it refuses, the error wraps [ErrTooComplex]. The memory of a
	// schema that is not kept in the cache stays reserved.
	Reserve func(n int) bool
}

// Compile returns the schema in doc.
func (c Compiler) Compile(doc []byte) (*Schema, error) {
	key := strconv.FormatBool(c.NoFormats) + string(doc)
	if s := compiled.get(key); s != nil {
		return s, nil
	}
	own := false
	compile := func() (any, error) {
		own = true
		return c.compile(key, doc)
	}
	s, err, _ := compiled.flights.Do(key, compile)
	if !own && errors.Is(err, errNoMemory) { // that was another caller's
		s, err = compile()
	}
	if err == nil && !s.(*Schema).cached && c.Reserve != nil && !c.Reserve(s.(*Schema).bytes) {
		err = errNoMemory
	}
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return s.(*Schema), nil
}

func (c Compiler) compile(key string, doc []byte) (_ *Schema, err error) {
	m := &meter{reserve: c.Reserve}
	defer m.releaseTo(0)
	defer catch(&err)
	g, err := newGraph(m, doc, !c.NoFormats)
	if err != nil {
		return nil, err
	}
	s := &Schema{graph: g, builder: newShapeBuilder(g, m)}
	s.top = &form{rest: s.builder.of(g.root)}
	if g.dynamic { // a part of it means nothing alone
		s.top.rest.blind, s.top.rest.sureAfter = anyKind, math.MaxInt
	}
	for _, n := range g.nodes {
		for _, u := range n.unions {
			u.index(s.builder)
		}
	}
	s.bytes = g.bytes + entryBytes*s.builder.reserve()
	room := maxCachedBytes
	if c.Reserve != nil {
		room = maxAccountedBytes
	}
	if s.cached = true; !compiled.add(key, s, room) {
		s.cached = false
	}
	return s, nil
}

// Reserving returns a copy of s that accounts for the memory of its work on values, as a
// [Compiler] does. Only a [Filter] keeps any reserved after a call; that is its owner's to release.
func (s *Schema) Reserving(reserve func(n int) bool) *Schema {
	accounted := *s
	accounted.reserve = reserve
	return &accounted
}

// Root tells a parser what to look for: an object or an array, if the schema
// allows nothing else.
func (s *Schema) Root() partialjson.Root {
	switch s.top.rest.kinds {
	case 1 << ordered.Object:
		return partialjson.ObjectRoot
	case 1 << ordered.Array:
		return partialjson.ArrayRoot
	}
	return partialjson.AnyRoot
}
