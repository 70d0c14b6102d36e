// Package stepdown finds a form of a request that its vendor accepts. Vendors
// differ in the schemas that they take, and say so only by rejecting them; so a
// request is sent as written, and then in ever plainer forms. The answer is
// validated against the original whichever was sent.
package stepdown

import (
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// A Step is a way to send a schema. Each asks less of the vendor than the last.
type Step uint8

// The steps.
const (
	AsWritten Step = iota
	Loosened       // without the keywords that vendors reject
	JSONMode       // in the prompt, with JSON mode on; not for tools
	Prompted       // in the prompt, or in the tool's description
)

// A plan says in which form a request is sent.
type plan struct {
	format, tools Step
	plain         bool // see [dialect.Request]
}

// A Stepper holds a request in the form that is to be tried next.
type Stepper struct {
	Request dialect.Request
	Body    *ordered.Value // Request, encoded
	Wrapped bool           // the model is asked for {"value": <the answer>}

	dialect  *dialect.Dialect
	memory   *Memory
	original dialect.Request
	plan     plan
	learned  bool // plan came from a rejection
}

// New returns a stepper that starts at first, or lower if memory knows better.
func New(d *dialect.Dialect, r dialect.Request, first Step, memory *Memory) *Stepper {
	s := &Stepper{dialect: d, memory: memory, original: portable(r)}
	if !memory.empty() {
		s.plan, _ = memory.recall(s.key())
		s.plan.plain = s.plan.plain || memory.lacks(r.Model, extras)
	}
	s.plan.format = s.usable(max(s.plan.format, first))
	s.apply()
	return s
}

// key names the request's schemas. The names of its other members count too: one
// of them may be what a vendor will not combine with a schema.
func (s *Stepper) key() key {
	r := s.original
	return keyOf(append(slices.Sorted(slices.Values(r.Body.Keys)), r.Model, s.schemas())...)
}

// schemas returns the request's format and tools as one text.
func (s *Stepper) schemas() string {
	var text []byte
	if f := s.original.Format; f != nil {
		text = ordered.NewObject("schema", f.Schema, "mode", f.Mode, "strict", f.Strict).Append(text)
	}
	for _, t := range s.original.Tools {
		text = ordered.NewObject("schema", t.Schema, "strict", t.Strict).Append(text)
	}
	return string(text)
}

// featureAt returns what a model must support for a step.
func (s *Stepper) featureAt(step Step) feature {
	if f := s.original.Format; step == JSONMode || f != nil && f.Mode {
		return jsonMode
	}
	return schemas
}

// usable returns the first step from this one down that the model is not known to lack.
func (s *Stepper) usable(step Step) Step {
	for step < Prompted && (step == JSONMode && !s.dialect.JSONMode || s.memory.lacks(s.original.Model, s.featureAt(step))) {
		step++
	}
	return step
}

// Next changes the request, if that could overcome e. It reports whether it did.
func (s *Stepper) Next(e *dialect.Error) bool {
	rejected := s.Body
	for _, c := range s.causesOf(e) {
		for s.lower(c, e) {
			if s.apply(); !s.Body.Equal(rejected) {
				s.learned = true
				return true
			}
		}
	}
	return false
}

// lower moves the plan one step away from a cause, if there is a step left.
func (s *Stepper) lower(c cause, e *dialect.Error) bool {
	switch {
	case c == badExtras && !s.plan.plain:
		s.plan.plain = true
	case c == badTools && s.plan.tools == AsWritten:
		s.plan.tools = Loosened
	case c == badTools && s.plan.tools == Loosened:
		s.plan.tools = Prompted
	case c == unexplained && (s.plan.format < Prompted || s.plan.tools < Prompted):
		s.plan.format, s.plan.tools = Prompted, Prompted
	case c == badFormat && s.original.Format != nil && s.plan.format < Prompted:
		next := s.plan.format + 1
		if lacksFormat.MatchString(e.Message) {
			next = max(next, JSONMode) // a looser schema would fare no better
			if saysModelLacksFormat(e, s.Body.JSON()) {
				s.memory.noteLack(s.original.Model, s.featureAt(s.plan.format))
			}
		}
		s.plan.format = s.usable(next)
	default:
		return false
	}
	return true
}

// Worked remembers a plan that had to be found.
func (s *Stepper) Worked() {
	if !s.learned {
		return
	}
	s.memory.note(s.key(), s.plan)
	// Extras are dropped for other callers only if this one did not name them.
	if named := s.dialect.Extras.Match; s.plan.plain && !named(s.Body.JSON()) && !named(s.original.Body.JSON()) {
		s.memory.noteLack(s.original.Model, extras)
	}
}

// apply carries out the plan.
func (s *Stepper) apply() {
	s.Request, s.Wrapped = s.original, false
	s.Request.Plain = s.plan.plain
	if s.original.Format != nil && s.plan.format == Loosened && !s.loosenFormat() {
		s.plan.format = s.usable(JSONMode)
	}
	if s.original.Format != nil && s.plan.format >= JSONMode {
		s.promptFormat()
	} else if r := &s.Request; r.Describe && r.Format != nil {
		schema := s.original.Format.Schema
		if s.Wrapped {
			schema, _ = asObject(schema)
		}
		r.Note = askForJSON(schema, r.Format.Description, len(r.Tools) > 0)
	}
	if s.plan.tools != AsWritten {
		s.loosenTools()
	}
	s.Body = s.dialect.Encode(s.Request)
}

// loosenFormat reports false if the schema has no looser form.
func (s *Stepper) loosenFormat() bool {
	format := *s.Request.Format
	written := format.Schema
	if written == nil {
		return false
	}
	schema, wrapped := asObject(written)
	if format.Schema = loosen(schema, s.dialect.ClosedObjects); format.Schema == nil {
		return false
	}
	format.Strict = format.Strict && fitsStrict(format.Schema) && !format.Schema.Equal(written)
	s.Request.Format, s.Wrapped = &format, wrapped
	return true
}

func (s *Stepper) promptFormat() {
	r := &s.Request
	written, schema := r.Format, r.Format.Schema
	if r.Format = nil; s.plan.format == JSONMode {
		r.Format = &dialect.Format{Mode: true}
	}
	if schema != nil && (r.Format != nil || needsObject(schema)) {
		schema, s.Wrapped = asObject(schema)
	}
	r.Note = askForJSON(schema, written.Description, len(r.Tools) > 0)
}

func (s *Stepper) loosenTools() {
	tools, changed := slices.Clone(s.Request.Tools), false
	for i := range tools {
		t, written := &tools[i], tools[i].Schema
		if written == nil {
			continue
		}
		if t.Schema = loosen(written, false); s.plan.tools == Prompted || !isObjectSchema(t.Schema) {
			t.Schema, t.Description = AnyObject, dialect.Paragraph(t.Description, askForArguments(written))
		}
		t.Strict, changed = t.Strict && fitsStrict(t.Schema), changed || !t.Schema.Equal(written)
	}
	for i := range tools {
		tools[i].Strict = tools[i].Strict && changed // or else strictness itself is the likely cause
	}
	s.Request.Tools = tools
}

// AnyObject is the schema of a tool that takes any arguments.
var AnyObject = ordered.NewObject("type", "object", "properties", ordered.NewObject())
