package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// rules are what an answer has to satisfy. Each run has a copy, with its own account.
type rules struct {
	Options
	question  upstream.Request
	schema    *schema.Schema            // nil allows any JSON
	source    json.RawMessage           // that schema as written
	tools     map[string]*schema.Schema // those that may be called; nil if the request has none
	toolNames []string
	check     func(json.RawMessage) error
	memory    *account
}

func newRules(r upstream.Request, o Options, check func(json.RawMessage) error) (_ *rules, err error) {
	if o.Attempts < 0 {
		return nil, errors.New("attempts must be at least 1")
	}
	c := &rules{Options: o.withDefaults(), question: r, source: r.Schema, check: check, memory: newAccount(o.Host)}
	defer func() {
		if err != nil {
			c.memory.releaseTo(0)
		}
	}()
	if len(r.Schema) > 0 {
		if c.schema, err = c.compile(r.Schema); err != nil {
			return nil, err
		}
	}
	if len(r.Tools) > 0 {
		c.tools = make(map[string]*schema.Schema, len(r.Tools))
	}
	for _, tool := range r.Tools {
		if len(tool.Schema) == 0 {
			tool.Schema = json.RawMessage(`{"type":"object"}`)
		}
		if c.tools[tool.Name], err = c.compile(tool.Schema); err != nil {
			return nil, fmt.Errorf("tool %q: %w", tool.Name, err)
		}
		c.toolNames = append(c.toolNames, tool.Name)
	}
	if r.NoCalls {
		clear(c.tools)
	}
	return c, nil
}

func (c *rules) compile(doc json.RawMessage) (*schema.Schema, error) {
	if len(doc) > c.Limits.Schema {
		return nil, fmt.Errorf("the schema is %w: the limit is %d bytes", ErrTooLarge, c.Limits.Schema)
	}
	s, err := schema.Compiler{NoFormats: c.NoFormats, Reserve: c.memory.reserver()}.Compile(doc)
	if err != nil && c.memory != nil && c.memory.refused {
		return nil, fmt.Errorf("schema: %w", errNoMemory)
	}
	return s, err
}

// An outcome is what came of one attempt.
type outcome struct {
	code     Code // empty for a value that passed
	message  string
	problems []schema.Problem
	err      error
	final    bool // asking again cannot help

	value    []byte // the whole answer, if it parsed
	fixes    []partialjson.Fix
	fixCount int
	reply    upstream.Message
	wrapped  bool // the model was asked for {"value": …}
	inPlace  bool // value is the last one, changed only where it was wrong
	partial  bool // value is only the start of an answer
}

// fixed records fixes to the value at path, which are the first of count.
func (o *outcome) fixed(path string, fixes []partialjson.Fix, count int) {
	o.fixCount += count
	for _, fix := range fixes[:min(len(fixes), partialjson.MaxFixes-len(o.fixes))] {
		fix.Path = path + fix.Path
		o.fixes = append(o.fixes, fix)
	}
}

// reject records problems of the value at path. The first cause stays the cause.
func (o *outcome) reject(code Code, path string, problems ...schema.Problem) {
	for _, problem := range problems[:min(len(problems), schema.MaxProblems-len(o.problems))] {
		problem.Path = path + problem.Path
		o.problems = append(o.problems, problem)
		if o.code == "" {
			o.code, o.message = code, problem.String()
		}
	}
}

// abort makes err the end of the stream.
func (o *outcome) abort(code Code, err error) {
	o.code, o.message, o.err, o.final = code, err.Error(), err, true
}

// judge coerces and validates o.value.
func (c *rules) judge(o *outcome) {
	switch {
	case c.tools != nil:
		o.value = c.judgeParts(o)
	case c.copiesSchema(o.value):
		o.reject(Invalid, "", schema.Problem{Message: "this is the schema itself, not data that fits it"})
	default:
		o.value = c.judgeValue(o, "", c.schema, o.value)
	}
	if !c.memory.ranOut(o) && o.code == "" && c.check != nil {
		if o.err = c.check(o.value); o.err != nil {
			o.reject(Invalid, "", problemOf(o.err))
		}
	}
}

// problemOf returns a check's error as a problem, at the place that it names if any.
func problemOf(err error) schema.Problem {
	if problem, ok := errors.AsType[schema.Problem](err); ok && (problem.Path == "" || problem.Path[0] == '/') {
		return schema.Problem{Path: problem.Path, Message: problem.Message}
	}
	return schema.Problem{Message: err.Error()}
}

// copiesSchema reports whether the model answered with the schema, which passes if it
// requires nothing.
func (c *rules) copiesSchema(value []byte) bool {
	if len(value) > len(c.source) || !bytes.Contains(value, []byte(`"properties":`)) {
		return false
	}
	if !c.memory.reserve(ordered.TreeBytes(c.source) + ordered.TreeBytes(value)) {
		return false
	}
	source, _ := ordered.Parse(c.source)
	return ordered.Trusted(value).Equal(source)
}

func (c *rules) judgeValue(o *outcome, path string, s *schema.Schema, value []byte) []byte {
	if s == nil {
		return value
	}
	verdict, err := c.memory.charge(s).Judge(value, !c.NoCoercion)
	if o.fixed(path, verdict.Fixes, verdict.FixCount); err != nil {
		o.abort(TooLarge, err)
	}
	o.reject(Invalid, path, verdict.Problems...)
	return verdict.Value
}

// partLevels is how many levels of a list of parts lie around its calls' arguments and its answer.
const partLevels = 2

func (c *rules) judgeParts(o *outcome) []byte {
	parts := ordered.Outer(o.value, partLevels)
	called, answered := len(c.question.Forced) == 0, false
	for i, part := range parts.Items {
		path, member, s := "/"+strconv.Itoa(i), "value", c.schema
		switch name := part.Get("name"); {
		case name != nil:
			called = called || slices.Contains(c.question.Forced, name.Text)
			if member, s = "arguments", c.tools[name.Text]; s == nil {
				o.reject(Invalid, path, c.unknownTool(name.Text))
			}
		case part.Get(member) == nil:
			continue
		case answered:
			o.reject(Invalid, path, schema.Problem{Message: "there may be only one JSON answer"})
		default:
			answered = true
		}
		part.Set(member, ordered.Outer(c.judgeValue(o, path+"/"+member, s, part.Get(member).JSON()), 0))
		if arguments := part.Get("arguments"); arguments != nil && arguments.Kind != ordered.Object && o.code == "" {
			o.reject(Invalid, path, schema.Problem{Path: "/arguments", Message: "must be an object"})
		}
	}
	if !answered && c.schema != nil && !slices.ContainsFunc(parts.Items, func(p *ordered.Value) bool { return p.Get("name") != nil }) {
		o.reject(NoJSON, "", schema.Problem{Message: "the answer holds no JSON"})
	}
	if !called {
		o.reject(Invalid, "", schema.Problem{Message: "a tool must be called: " + strings.Join(c.question.Forced, " or ")})
	}
	return parts.JSON()
}

// toolSource returns a tool's schema as it was written.
func (c *rules) toolSource(name string) json.RawMessage {
	if i := slices.Index(c.toolNames, name); i >= 0 {
		return c.question.Tools[i].Schema
	}
	return nil
}

// unknownTool returns the problem of a call that c.tools lacks.
func (c *rules) unknownTool(name string) schema.Problem {
	if c.question.NoCalls {
		return schema.Problem{Path: "/name", Message: "no tool may be called in this turn"}
	}
	return schema.Problem{
		Path:    "/name",
		Message: fmt.Sprintf("there is no tool named %.80q; the tools are %s", name, strings.Join(c.toolNames, ", ")),
	}
}
