package schema

import (
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
)

// A Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	graph   *graph
	builder *shapeBuilder
	top     *form // of an imaginary array around the root value
	bytes   int   // an estimate of the memory held
}

// Compile returns the schema in doc. Recently used schemas come from a cache.
// The error wraps [ErrTooComplex] if the schema is past a limit.
func Compile(doc []byte) (*Schema, error) { return compileCached(doc, true) }

// CompileWithoutFormats is [Compile] with the keyword format as only an annotation,
// in every draft. It then has no effect on validation, coercion or partials.
func CompileWithoutFormats(doc []byte) (*Schema, error) { return compileCached(doc, false) }

func compileCached(doc []byte, formats bool) (*Schema, error) {
	key := strconv.FormatBool(formats) + string(doc)
	if s := compiled.get(key); s != nil {
		return s, nil
	}
	s, err, _ := compiled.flights.Do(key, func() (any, error) {
		s, err := compile(doc, formats)
		if err == nil {
			compiled.add(key, s)
		}
		return s, err
	})
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return s.(*Schema), nil
}

func compile(doc []byte, formats bool) (_ *Schema, err error) {
	defer catch(&err)
	g, err := newGraph(doc, formats)
	if err != nil {
		return nil, err
	}
	s := &Schema{graph: g, builder: newShapeBuilder(g)}
	s.top = &form{rest: s.builder.of(g.root)}
	if g.dynamic { // a part of it means nothing alone
		s.top.rest.blind, s.top.rest.sureAfter = anyKind, math.MaxInt
	}
	for _, n := range g.nodes {
		for _, u := range n.unions {
			u.index(s.builder)
		}
	}
	s.bytes = 24*len(doc) + 1024*len(g.nodes) + 64*g.instructions + 128*s.builder.reserve()
	return s, nil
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

var compiled = newCache(1024, 128<<20)

// A cache holds the most recently used schemas, within a count and a size.
type cache struct {
	flights singleflight.Group

	mu      sync.Mutex
	schemas *simplelru.LRU[string, *Schema]
	size    int // bytes
	room    int
}

func newCache(entries, bytes int) *cache {
	c := &cache{size: bytes, room: bytes}
	c.schemas, _ = simplelru.NewLRU(entries, func(_ string, s *Schema) { c.room += s.bytes }) // fails only without entries
	return c
}

func (c *cache) get(key string) *Schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, _ := c.schemas.Get(key)
	return s
}

func (c *cache) add(key string, s *Schema) {
	if s.bytes > c.size {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schemas.Remove(key)
	c.schemas.Add(key, s)
	for c.room -= s.bytes; c.room < 0; {
		c.schemas.RemoveOldest()
	}
}
