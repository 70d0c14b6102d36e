package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"weak"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/stepdown"
)

// A Request is what to ask a model, in any dialect. The other fields are laid
// over Body, so either may be used alone.
type Request struct {
	// Body is a request in the upstream's own dialect, or part of one, such as
	// {"temperature":0}. Unknown fields pass through.
	Body json.RawMessage

	Model    string          // replaces Body's
	System   string          // added to Body's system prompt
	Messages []Message       // follow Body's
	Schema   json.RawMessage // the JSON Schema of the answer; replaces Body's
	Tools    []Tool          // replace Body's
	NoTools  bool            // offers the model no tools, whatever Body and Tools say
	Unforced bool            // lets the model answer without a call, though Body demands one
	Describe bool            // also puts Schema in the prompt, since an engine may ignore or hide it
	Aside    bool            // keeps it out of what the vendor stores, as a repair must be
	Retries  int             // the most requests to make beyond the first

	// NoRateLimitRetry returns a 429 at once, for a caller that does the waiting itself.
	NoRateLimitRetry bool

	// Decode sets these from Body's choice of tools.
	Forced  []string // one of these must be called
	Allowed []string // if any, no other may be
	NoCalls bool     // the tools are shown, but none may be called

	dialect   *dialect.Dialect // in which it was last decoded
	decoded   weak.Pointer[decoded]
	impatient bool // a fallback is next, so a failure that may pass is not waited out
}

// A Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // the JSON Schema of its arguments; nil allows any object
}

// A Decoder is a [Model] that knows the dialect of a request's Body.
type Decoder interface {
	// Decode checks r, and returns it with Model, Schema and Tools filled in from Body
	// where they were empty. An error is the request's fault.
	Decode(r Request) (Request, error)
}

// Decode is [Decoder.Decode] for any model. One that is no Decoder takes no Body,
// since a schema in it would go unchecked.
func Decode(m Model, r Request) (Request, error) {
	if d, ok := m.(Decoder); ok {
		return d.Decode(r)
	}
	if len(r.Body) > 0 {
		return r, errors.New("a request's Body needs an upstream that says in which dialect it is")
	}
	return r, cmp.Or(checkMessages(r.Messages), checkNames(r.Tools))
}

// decoded holds the trees of a request, so that later calls parse only what has
// changed. It is shared by copies of the Request, and never changed. They hold it weakly:
// a stream lasts long, the trees are many times the request's size, and most streams
// make no second call.
type decoded struct {
	body     []byte
	unforced bool
	written  dialect.Request // body alone

	schema  json.RawMessage
	tools   []Tool
	request dialect.Request // written, with schema and tools laid over it
}

// Decode implements [Decoder]. As long as Schema and Tools stay as it leaves them,
// Body's own are sent as they were written.
func (u *Upstream) Decode(r Request) (Request, error) {
	_, err := u.decode(&r)
	return r, err
}

// decode is [Upstream.Decode] in place. It returns the request's trees.
func (u *Upstream) decode(r *Request) (*decoded, error) {
	d, err := u.dialect()
	if err != nil {
		return nil, err
	}
	var c decoded
	if old := r.decoded.Value(); old != nil && r.dialect == d && old.unforced == r.Unforced && bytes.Equal(old.body, r.Body) {
		c = *old
	} else if c, err = decodeBody(d, r.Body, r.Unforced); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.setSchema(r.Schema), c.setTools(r.Tools), checkNames(c.tools), checkMessages(r.Messages)); err != nil {
		return nil, err
	}
	r.Model, r.Schema, r.Tools = cmp.Or(r.Model, strings.Clone(c.written.Model)), c.schema, c.tools
	r.dialect, r.decoded = d, weak.Make(&c)
	r.setChoice(&c.request)
	switch format := c.request.Format; {
	case r.Model == "":
		err = errors.New("the request names no model")
	case format != nil && format.Schema == nil && !format.Mode:
		err = errors.New("the response format asks for a schema, but has no schema")
	case c.written.Missing != "" && len(r.Messages) == 0:
		err = fmt.Errorf("the request has no %s", c.written.Missing)
	}
	return &c, err
}

func decodeBody(d *dialect.Dialect, text []byte, unforced bool) (c decoded, err error) {
	body := ordered.NewObject()
	if len(text) > 0 {
		if body, err = parse(text, "the request"); err != nil {
			return c, err
		}
	}
	if body.Kind != ordered.Object {
		return c, errors.New("the request must be a JSON object")
	}
	r, err := d.Decode(body)
	if unforced && err == nil {
		r, err = d.Decode(d.Unforce(r.Body))
	}
	r.Written = r.Format
	c = decoded{body: text, unforced: unforced, written: r, request: r}
	return c, cmp.Or(err, c.setSchema(nil), c.setTools(nil))
}

func parse(text []byte, what string) (*ordered.Value, error) {
	v, err := payload.Parse(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", what, err)
	}
	return v, nil
}

func raw(v *ordered.Value) json.RawMessage {
	if v == nil {
		return nil
	}
	return v.JSON()
}

// setSchema lays a schema over the body's, unless it is empty.
func (c *decoded) setSchema(text json.RawMessage) error {
	if len(text) == 0 {
		if c.schema, c.request.Format = nil, c.written.Format; c.written.Format != nil {
			c.schema = raw(c.written.Format.Schema)
		}
		return nil
	}
	if bytes.Equal(text, c.schema) {
		return nil
	}
	schema, err := parse(text, "the schema")
	if err == nil && (c.schema == nil || !bytes.Equal(schema.JSON(), c.schema)) {
		c.request.Format = &dialect.Format{Schema: schema}
	}
	c.schema = text
	return err
}

// setTools lays tools over the body's, unless there are none.
func (c *decoded) setTools(tools []Tool) (err error) {
	same := func(a, b Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	if len(tools) == 0 {
		c.tools, c.request.Tools, c.request.OwnTools = nil, c.written.Tools, false
		for _, t := range c.written.Tools {
			c.tools = append(c.tools, Tool{strings.Clone(t.Name), strings.Clone(t.Description), raw(t.Schema)})
		}
	} else if !slices.EqualFunc(tools, c.tools, same) {
		c.tools, c.request.Tools, c.request.OwnTools = slices.Clone(tools), nil, true
		for _, t := range tools {
			tool := dialect.Tool{Name: t.Name, Description: t.Description, Schema: stepdown.AnyObject}
			if len(t.Schema) > 0 && err == nil {
				tool.Schema, err = parse(t.Schema, fmt.Sprintf("the schema of tool %q", t.Name))
			}
			c.request.Tools = append(c.request.Tools, tool)
		}
	}
	return err
}

func checkNames(tools []Tool) error {
	named := map[string]bool{}
	for _, tool := range tools {
		if tool.Name == "" {
			return errors.New("a tool has no name")
		}
		if named[tool.Name] {
			return fmt.Errorf("two tools are named %q", tool.Name)
		}
		named[tool.Name] = true
	}
	return nil
}

// setChoice notes which of its tools a decoded body lets the model call, and makes it call.
func (r *Request) setChoice(body *dialect.Request) {
	var callable []string
	for _, tool := range r.Tools {
		names := func(name string) bool { return name == tool.Name || strings.HasSuffix(tool.Name, "."+name) } // in a namespace
		if body.Allowed == nil || slices.ContainsFunc(body.Allowed, names) {
			callable = append(callable, tool.Name)
		}
	}
	r.Forced, r.Allowed, r.NoCalls = nil, nil, body.MayNotCall
	if body.Allowed != nil {
		r.Allowed, r.NoCalls = callable, body.MayNotCall || callable == nil
	}
	// A tool that the vendor runs would meet a demand for any, unseen.
	if body.MustCall && (body.Allowed != nil || !body.Hosted || body.OwnTools) {
		r.Forced = callable
	}
}

// forDialect returns all that a decoded request asks, for its dialect to encode.
func (r *Request) forDialect(trees *decoded) dialect.Request {
	request := trees.request
	request.Model, request.System, request.Describe = r.Model, r.System, r.Describe
	request.Aside = r.Aside
	request.Turns = turns(r.Messages, r.Tools, r.dialect)
	if r.NoTools {
		request.Tools, request.OwnTools = nil, true
	}
	return request
}
