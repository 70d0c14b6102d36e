package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// Limits on a schema. The library's compiler takes quadratic time in the first three.
const (
	maxSubschemas   = 20_000
	maxIDs          = 1000
	maxSchemaDepth  = 128
	maxInstructions = 500_000  // in all patterns together
	maxLocations    = 64 << 20 // bytes in the addresses of all subschemas
	maxCompileTime  = 10 * time.Second
)

// The memory of a subschema in bytes: what stays of it, and what the library needs on top to compile it.
const (
	subschemaBytes = 1536
	compilingBytes = 2048
)

// base is the address of every schema, and is left out of messages.
const base = "mem://schema/"

// A compiler has the library compile one document, within the limits.
type compiler struct {
	root         *jsonschema.Schema
	objects      []*jsonschema.Schema // every subschema with keywords
	sources      map[*jsonschema.Schema]map[string]any
	patterns     map[string]*pattern
	instructions int
	count, ids   int
	locations    int // bytes
	deadline     time.Time
	memory       *meter
	kept         int // how much of that memory the compiled schema will hold
}

func (c *compiler) compile(doc []byte) error {
	doc = bytes.TrimPrefix(doc, []byte("\ufeff"))
	if err := checkSyntax(doc); err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	in := read(c.memory, doc)
	switch {
	case in.oversize != nil:
		return errors.New(in.oversize[0].String())
	case in.depth > maxSchemaDepth:
		stop("nested more than %d deep", maxSchemaDepth)
	}
	c.sources, c.patterns = map[*jsonschema.Schema]map[string]any{}, map[string]*pattern{}
	c.deadline = time.Now().Add(maxCompileTime)
	c.kept = c.memory.held
	c.keep(3*c.kept + 4096*len(largeExponent.FindAllIndex(doc, -1))) // names and listed values are indexed, with every digit
	c.prepare(in.value, true, len(base))

	lib := jsonschema.NewCompiler()
	lib.UseLoader(jsonschema.SchemeURLLoader{})
	lib.UseRegexpEngine(c.pattern)
	lib.AssertFormat()
	lib.AssertVocabs()
	lib.RegisterVocabulary(&jsonschema.Vocabulary{URL: base + "vocabulary", Compile: c.record})
	err := lib.AddResource(base, in.value)
	if err == nil {
		c.root, err = lib.Compile(base)
	}
	return explain(err)
}

// keep accounts for memory that the compiled schema will hold.
func (c *compiler) keep(bytes int) {
	c.memory.hold(bytes)
	c.kept += bytes
}

// record is the compile hook of a vocabulary without keywords. It is the one way to
// see each subschema that the library compiles, and to stop the library in time.
func (c *compiler) record(ctx *jsonschema.CompilerContext, source map[string]any) (jsonschema.SchemaExt, error) {
	if len(c.objects) > maxSubschemas || time.Now().After(c.deadline) {
		stop("it takes too much work to compile")
	}
	s := ctx.Enqueue(nil)
	if mode, ok := source["x-stream"]; ok && mode != "whole" {
		return nil, fmt.Errorf(`%s/x-stream: must be "whole"`, s.Location)
	}
	c.objects, c.sources[s] = append(c.objects, s), source
	return nil, nil
}

func (c *compiler) pattern(source string) (jsonschema.Regexp, error) {
	if c.patterns[source] == nil {
		p, err := parsePattern(c.memory, source)
		if err != nil {
			return nil, err
		}
		if c.instructions += p.instructions; c.instructions > maxInstructions {
			stop("its patterns are too large")
		}
		if c.keep(p.bytes); p.compile() != nil {
			stop("the pattern %s is too large", quote(source))
		}
		c.patterns[source] = p
	}
	return c.patterns[source], nil
}

// prepare counts the subschemas in v before the library spends time on them. Unless
// they declare an older draft, it also upgrades the keywords that 2020-12 would refuse.
// The address of v has about so many bytes.
func (c *compiler) prepare(v any, latest bool, address int) {
	if list, ok := v.([]any); ok {
		for _, item := range list {
			c.prepare(item, latest, address+len("/0000"))
		}
		return
	}
	s, ok := v.(map[string]any)
	if _, isBool := v.(bool); ok || isBool {
		c.count, c.locations = c.count+1, c.locations+address
		c.keep(subschemaBytes + address)
		c.memory.hold(compilingBytes + 4*address)
	}
	if s["$id"] != nil || s["id"] != nil {
		c.ids++
	}
	if c.count > maxSubschemas || c.ids > maxIDs {
		stop("more than %d subschemas, or %d with an id", maxSubschemas, maxIDs)
	}
	if c.locations > maxLocations {
		stop("its names are too long")
	}
	if id, ok := s["$id"].(string); ok {
		address += len(id)
	}
	if draft, ok := s["$schema"].(string); ok {
		latest = !strings.Contains(draft, "/draft-0") && !strings.Contains(draft, "/2019-09/")
	}
	if latest {
		upgrade(s)
	}
	for keyword, child := range s {
		switch child := child.(type) {
		case json.Number:
			if countLimits.MatchString(keyword) && exact(string(child)).Cmp(big.NewRat(math.MaxInt32, 1)) > 0 {
				s[keyword] = math.MaxInt32 // the library would wrap it round
			}
		case map[string]any, []any:
			if named, ok := child.(map[string]any); ok && outline.Holds(keyword) == outline.NamedSchemas {
				for name, child := range named {
					c.prepare(child, latest, address+len(keyword)+3*len(name)) // escaped at worst
				}
			} else if !slices.Contains(literals, keyword) { // also an unknown keyword, into which a $ref may point
				c.prepare(child, latest, address+3*len(keyword))
			}
		}
	}
}

var (
	countLimits   = regexp.MustCompile(`^(min|max)(Length|Items|Contains|Properties)$`)
	largeExponent = regexp.MustCompile(`[eE][+-]?\d\d+[\s,\]}]`)
	// literals are the keywords whose values may look like schemas, but must stay as written.
	literals = []string{"const", "enum", "default", "examples", "example", "dependentRequired"}
)

// upgrade rewrites a list under items, and boolean exclusive bounds, as 2020-12 has them.
func upgrade(s map[string]any) {
	move := func(from, to string) {
		delete(s, to)
		if v, ok := s[from]; ok {
			s[to] = v
			delete(s, from)
		}
	}
	if _, tuple := s["items"].([]any); tuple && s["prefixItems"] == nil {
		move("items", "prefixItems")
		move("additionalItems", "items")
	}
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		switch s[exclusive] {
		case true:
			move(bound, exclusive)
		case false:
			delete(s, exclusive)
		}
	}
}

// explain shortens an error of the library's compiler.
func explain(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		text = quote(strings.TrimPrefix(load.URL, base)) + " is outside the schema, and other documents are never loaded"
	} else if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		var r report
		invalid, _ := errors.AsType[*jsonschema.ValidationError](meta.Err)
		r.add(invalid)
		p := r.deepest()
		text = meta.URL + p.Path + ": " + p.Message
	}
	return errors.New(clip(strings.ReplaceAll(text, base, ""), maxMessage))
}
