package stepdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// Inlining the references of an allOf can grow a schema without end, so each
// costs its size, and at least minInlined, of maxInlined bytes.
const (
	maxInlined = 4 << 20
	minInlined = 4 << 10
)

// loosen returns schema in the keywords that all vendors know, in the same order.
// What the others said moves to descriptions, where the model still reads it.
// All that schema allows stays allowed, except that with closed, objects have no
// unlisted properties. It returns nil if that would forbid what schema asks for.
func loosen(schema *ordered.Value, closed bool) *ordered.Value {
	l := loosener{root: schema, closed: closed}
	if loose := l.schema(schema); !l.failed {
		return loose
	}
	return nil
}

type loosener struct {
	root    *ordered.Value
	closed  bool
	inlined int
	failed  bool
}

func (l *loosener) schema(s *ordered.Value) *ordered.Value {
	if s.Kind != ordered.Object || l.failed {
		return s
	}
	s = l.flatten(s)
	if s.Get("$ref") != nil { // strict modes allow nothing beside it
		l.failed = l.failed || l.closed && s.Get("properties") != nil
		s = ordered.NewObject("$ref", s.Get("$ref"), "$defs", s.Get("$defs"), "definitions", s.Get("definitions"))
	}
	loose, notes := ordered.NewObject(), ordered.NewObject()
	for i, keyword := range s.Keys {
		if !l.keyword(loose, s, keyword, s.Items[i]) && worthSaying(keyword, s.Items[i]) {
			notes.Set(keyword, s.Items[i])
		}
	}
	if loose.Get("anyOf") != nil && s.Get("properties") == nil {
		loose.Delete("type") // the branches have it, and Anthropic refuses both
	}
	if l.closed && (outline.HasType(loose, "object") || loose.Get("properties") != nil) {
		l.failed = l.failed || !closable(s)
		loose.Put("additionalProperties", false)
	}
	if l.closed && cmp.Or(loose.Get("type"), loose.Get("enum"), loose.Get("anyOf"), loose.Get("$ref"), loose.Get("properties")) == nil {
		l.failed = true // any value includes any object
	}
	if len(notes.Keys) > 0 {
		loose.Put("description", dialect.Paragraph(loose.Str("description"), "Must also satisfy: "+string(notes.JSON())))
	}
	return loose
}

// keyword sets in loose what stands for one keyword of s. It reports false if
// some of the meaning is lost.
func (l *loosener) keyword(loose, s *ordered.Value, keyword string, value *ordered.Value) bool {
	switch keyword {
	case "type", "title", "description", "enum", "required", "$ref":
		loose.Set(keyword, value)
	case "const":
		loose.Set("enum", ordered.NewArray(value))
		if s.Get("type") == nil && value.Kind == ordered.String {
			loose.Set("type", ordered.Str("string"))
		}
	case "format":
		if !slices.Contains(commonFormats, value.Str()) {
			return false
		}
		loose.Set(keyword, value)
	case "properties", "$defs", "definitions":
		members := ordered.NewObject()
		for i, name := range value.Keys {
			members.Set(name, l.schema(value.Items[i]))
		}
		loose.Set(keyword, members)
	case "additionalProperties":
		if s.Get("patternProperties") != nil {
			return false
		}
		loose.Set(keyword, l.schema(value))
	case "anyOf", "oneOf":
		if s.Get("type") != nil && (s.Get("properties") != nil || slices.ContainsFunc(value.Items, untyped)) {
			return false // the union only refines what is beside it
		}
		loose.Set("anyOf", l.schemas(value.Items))
	case "items", "prefixItems":
		if loose.Get("items") == nil {
			loose.Set("items", l.items(s))
		}
		return value.Kind != ordered.Array
	default:
		return false
	}
	return true
}

// items returns the schema of every element of s. For a tuple that is any of its kinds.
func (l *loosener) items(s *ordered.Value) *ordered.Value {
	kinds, rest := s.List("prefixItems"), s.Get("items")
	if rest.Is(ordered.Array) { // a tuple before draft 2020-12
		kinds, rest = rest.Items, s.Get("additionalItems")
	}
	switch {
	case len(kinds) == 0 && rest != nil:
		return l.schema(rest)
	case rest.Is(ordered.Object):
		kinds = append(slices.Clip(kinds), rest)
	case !rest.IsBool(false) && s.Int("maxItems") != len(kinds), len(kinds) == 0:
		return ordered.NewObject()
	}
	return ordered.NewObject("anyOf", l.schemas(kinds))
}

func (l *loosener) schemas(list []*ordered.Value) *ordered.Value {
	loose := ordered.NewArray()
	for _, s := range list {
		loose.Items = append(loose.Items, l.schema(s))
	}
	return loose
}

func untyped(s *ordered.Value) bool { return s.Get("type") == nil && s.Get("$ref") == nil }

// worthSaying leaves out annotations for tools, and the bounds that Zod puts on
// every integer.
func worthSaying(keyword string, value *ordered.Value) bool {
	return !strings.HasPrefix(keyword, "$") && !strings.HasPrefix(keyword, "x-") && keyword != "discriminator" &&
		strings.TrimPrefix(value.Text, "-") != "9007199254740991"
}

// closable reports whether an object's properties are all that it is meant to have.
func closable(s *ordered.Value) bool {
	if s.Get("patternProperties") != nil {
		return false
	}
	if isClosed(s) {
		return true
	}
	properties, others := s.Get("properties"), s.Get("additionalProperties")
	unlisted := func(name *ordered.Value) bool { return properties.Get(name.Text) == nil }
	return properties != nil && len(properties.Keys) > 0 && (others == nil || len(others.Keys) == 0) &&
		!slices.ContainsFunc(s.List("required"), unlisted) &&
		cmp.Or(s.Get("anyOf"), s.Get("oneOf"), s.Get("if"), s.Get("dependentSchemas"), s.Get("dependencies")) == nil
}

// flatten merges the branches of an allOf into the schema that has it. Where two
// say different things the first wins, which allows no less than both did.
func (l *loosener) flatten(s *ordered.Value) *ordered.Value {
	branches := s.List("allOf")
	if branches == nil {
		return s
	}
	flat := s.With("allOf", nil)
	if len(branches) == 1 && flat.Get("properties") == nil && branches[0].Get("allOf") == nil {
		return ordered.Merge(flat, branches[0], flat)
	}
	for _, branch := range branches {
		if branch = l.inline(branch); l.failed {
			break
		}
		branch = l.flatten(branch).With("$defs", nil, "definitions", nil)
		properties := ordered.Merge(flat.Get("properties"), branch.Get("properties"), flat.Get("properties"))
		required := ordered.NewObject()
		for _, name := range slices.Concat(flat.List("required"), branch.List("required")) {
			required.Set(name.Text, name)
		}
		flat = ordered.Merge(flat, branch, flat)
		if len(properties.Keys) > 0 {
			flat.Set("properties", properties)
		}
		if len(required.Keys) > 0 {
			flat.Set("required", ordered.NewArray(required.Items...))
		}
		l.spend(len(properties.Keys) + len(required.Keys) + len(flat.Keys))
	}
	return flat
}

// inline returns the schema to which s refers, or s.
func (l *loosener) inline(s *ordered.Value) *ordered.Value {
	for s.Get("$ref") != nil && !l.failed {
		target := outline.Resolve(l.root, s.Str("$ref"))
		if target == nil {
			l.failed = true
			break
		}
		l.spend(max(len(target.JSON()), minInlined))
		if siblings := s.With("$ref", nil); len(siblings.Keys) > 0 {
			return ordered.NewObject("allOf", ordered.NewArray(target, siblings))
		}
		s = target
	}
	return s
}

func (l *loosener) spend(n int) {
	l.inlined += n
	l.failed = l.failed || l.inlined > maxInlined
}
