package stream

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/schema"
)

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
	if len(value) > len(c.question.Schema) || !bytes.Contains(value, []byte(`"properties":`)) {
		return false
	}
	if !c.memory.reserve(ordered.TreeBytes(c.question.Schema) + ordered.TreeBytes(value)) {
		return false
	}
	source, _ := ordered.Parse(c.question.Schema)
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
