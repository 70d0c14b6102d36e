package upstream

import (
	"bytes"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A rung is a way to send a schema. Each asks less of the vendor than the last.
type rung uint8

const (
	asWritten  rung = iota
	loosened        // without the keywords that vendors reject
	jsonObject      // in the prompt, with JSON mode on; not for tools
	prompted        // in the prompt, or in the tool's description
)

var firstRungs = map[string]rung{"": asWritten, "auto": asWritten, "json_object": jsonObject, "prompt": prompted}

// A plan says in which form a request is sent.
type plan struct {
	format, tools rung
	noUsage       bool // without stream_options
}

// A ladder holds the body of a request in the form that is to be tried next, and
// steps down to a plainer one when that is rejected.
type ladder struct {
	dialect dialect
	memory  *memory
	request Request

	model     string
	prefill   string // the start of the answer, which the vendor does not repeat
	shape     key    // names the request's schemas, in memory
	feature   string // the type of the response format as written; empty if it asks for no JSON
	hasTools  bool
	ownsUsage bool // only we speak of stream_options

	plan    plan
	learned bool // plan came from a rejection
	body    []byte
	wrapped bool
}

func (u *Upstream) newLadder(r Request) (*ladder, error) {
	d, _ := u.dialect() // checked with the endpoint
	body, err := compose(d, r)
	if err != nil {
		return nil, err
	}
	format := d.format(body)
	l := &ladder{dialect: d, memory: &u.memory, request: r, model: str(body, "model"), prefill: prefill(d, body), hasTools: len(toolsOf(d, body)) > 0}
	if given(format.Get("schema")) || str(format, "type") == "json_object" {
		l.feature = str(format, "type")
	}
	// The names of the other fields count too: one of them may be what a vendor
	// will not combine with a schema.
	names := slices.Sorted(slices.Values(body.Keys))
	l.shape = keyOf(append(names, l.model, string(raw(format)), string(raw(body.Get("tools"))))...)

	l.plan, _ = l.memory.recall(l.shape)
	l.plan.format = l.usable(max(l.plan.format, firstRungs[u.Schemas]))
	l.plan.noUsage = l.plan.noUsage || l.memory.lacks(l.model, usageOption)
	l.render(body)
	return l, nil
}

// featureAt returns the type of response format that a rung needs.
func (l *ladder) featureAt(r rung) string {
	if r == jsonObject {
		return "json_object"
	}
	return l.feature
}

// usable returns the first rung from r down that the model is not known to lack.
func (l *ladder) usable(r rung) rung {
	for r < prompted && (r == jsonObject && !l.dialect.traits().jsonMode || l.memory.lacks(l.model, l.featureAt(r))) {
		r++
	}
	return r
}

// stepDown changes the body, if that could overcome e. It reports whether it did.
func (l *ladder) stepDown(e *Error) bool {
	rejected := l.body
	for _, cause := range causesOf(e) {
		for l.lower(cause, e) {
			body, _ := compose(l.dialect, l.request) // it passed before
			if l.render(body); !bytes.Equal(l.body, rejected) {
				l.learned = true
				return true
			}
		}
	}
	return false
}

// lower moves the plan one step away from a cause, if there is a step left.
func (l *ladder) lower(c cause, e *Error) bool {
	switch {
	case c == badUsage && !l.plan.noUsage:
		l.plan.noUsage = true
		l.ownsUsage = len(usageWords.FindAllIndex(l.body, 3)) == 2 && !usageWords.Match(l.request.Body)
	case c == badTools && l.hasTools && l.plan.tools == asWritten:
		l.plan.tools = loosened
	case c == badTools && l.hasTools && l.plan.tools == loosened:
		l.plan.tools = prompted
	case c == badFormat && l.feature != "" && l.plan.format < prompted:
		next := l.plan.format + 1
		if lacksFormat.MatchString(e.Message) {
			next = max(next, jsonObject) // a looser schema would fare no better
			if saysModelLacksFormat(e, l.body) {
				l.memory.noteLack(l.model, l.featureAt(l.plan.format))
			}
		}
		l.plan.format = l.usable(next)
	default:
		return false
	}
	return true
}

// worked remembers a plan that had to be found.
func (l *ladder) worked() {
	if l.learned {
		l.memory.note(l.shape, l.plan)
	}
	if l.ownsUsage {
		l.memory.noteLack(l.model, usageOption)
	}
}

// render carries out the plan on a newly composed body.
func (l *ladder) render(body *ordered.Value) {
	l.wrapped = false
	if l.feature != "" && l.plan.format == loosened && !l.loosenFormat(body) {
		l.plan.format = l.usable(jsonObject)
	}
	if l.feature != "" && l.plan.format >= jsonObject {
		l.promptFormat(body)
	}
	if l.plan.tools != asWritten {
		l.loosenTools(body)
	}
	body.Set("stream", boolean(true))
	if l.dialect.complete(body); l.plan.noUsage {
		body.Delete("stream_options")
	}
	l.body = body.JSON()
}

// loosenFormat reports false if the schema has no looser form.
func (l *ladder) loosenFormat(body *ordered.Value) bool {
	format := l.dialect.format(body)
	written := format.Get("schema")
	if !given(written) {
		return false
	}
	schema, wrapped := asObject(written)
	if schema = loosen(schema, l.dialect.traits().closedObjects); schema == nil {
		return false
	}
	format.Set("schema", schema)
	if !fitsStrict(schema) || schema.Equal(written) {
		relax(format)
	}
	l.dialect.setFormat(body, format)
	l.wrapped = wrapped
	return true
}

func (l *ladder) promptFormat(body *ordered.Value) {
	written := l.dialect.format(body)
	schema := written.Get("schema")
	var format *ordered.Value
	if l.plan.format == jsonObject {
		format = object("type", "json_object")
	}
	if given(schema) && (format != nil || isScalar(schema)) { // small models write an object for those anyway
		schema, l.wrapped = asObject(schema)
	}
	note := "Answer with JSON only, with no other text and no code fence."
	if l.hasTools {
		note = "Call tools as you need to. When you answer, do so with JSON only, with no other text and no code fence."
	}
	if description := str(written, "description"); description != "" {
		note += "\n" + description
	}
	if given(schema) {
		note += "\nThe answer must be an instance of this JSON Schema:\n" + string(schema.JSON())
		if layout := sketch(schema); layout != "" {
			note += "\nSo it has this shape, with real values:\n" + layout
		}
	}
	l.dialect.setFormat(body, format)
	l.dialect.addSystem(body, note)
}

func (l *ladder) loosenTools(body *ordered.Value) {
	var functions []*ordered.Value
	changed := false
	for _, tool := range elements(body.Get("tools")) {
		fields, schemaKey := l.dialect.function(tool)
		written := fields.Get(schemaKey)
		if !given(written) {
			continue
		}
		schema := loosen(written, false)
		if l.plan.tools == prompted || !isObjectSchema(schema) {
			schema = anyObject()
			note := "The arguments must be an instance of this JSON Schema:\n" + string(written.JSON())
			fields.Set("description", paragraph(fields.Get("description"), note))
		}
		fields.Set(schemaKey, schema)
		fields.Delete("eager_input_streaming") // some gateways do not know it
		if !fitsStrict(schema) {
			relax(fields)
		}
		functions, changed = append(functions, fields), changed || !schema.Equal(written)
	}
	if !changed { // then strictness itself is the likely cause
		for _, fields := range functions {
			relax(fields)
		}
	}
}

// relax turns off the strict flag of a format or a function.
func relax(fields *ordered.Value) {
	if fields.Get("strict") != nil {
		fields.Set("strict", boolean(false))
	}
}
