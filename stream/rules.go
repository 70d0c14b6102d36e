package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// rules are what an answer has to satisfy. Each run has a copy, with its own account.
type rules struct {
	Options
	question  upstream.Request
	schema    *schema.Schema            // nil allows any JSON
	tools     map[string]*schema.Schema // those that may be called; nil if the request has none
	toolNames []string
	check     func(json.RawMessage) error
	memory    *account
}

func newRules(r upstream.Request, o Options, check func(json.RawMessage) error) (_ *rules, err error) {
	if o.Attempts < 0 {
		return nil, errors.New("attempts must be at least 1")
	}
	c := &rules{Options: o.withDefaults(), question: r, check: check, memory: newAccount(o.Host)}
	c.Settle = c.Settle && check == nil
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
	maps.DeleteFunc(c.tools, func(name string, _ *schema.Schema) bool {
		return r.NoCalls || r.Allowed != nil && !slices.Contains(r.Allowed, name)
	})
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

// declares reports whether the request has the tool, even if it may not be called now.
func (c *rules) declares(name string) bool { return slices.Contains(c.toolNames, name) }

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
	if allowed := c.question.Allowed; allowed != nil {
		return schema.Problem{Path: "/name", Message: "the tools that may be called are " + strings.Join(allowed, ", ")}
	}
	return schema.Problem{
		Path:    "/name",
		Message: fmt.Sprintf("there is no tool named %.80q; the tools are %s", name, strings.Join(c.toolNames, ", ")),
	}
}
