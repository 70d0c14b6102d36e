package dialect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A Request is a caller's body, with the parts that shared code reads or changes
// lifted out of it. Its trees are shared between calls, and never changed.
type Request struct {
	Body  *ordered.Value // as the caller wrote it
	Model string

	System string // to add to Body's
	Note   string // to end the last turn if that is the user's, and otherwise the system prompt
	Turns  []Turn // to follow Body's

	Format   *Format // nil if the request does not ask for JSON
	Written  *Format // Body's own; while Format is this one, it is sent as it stands
	Tools    []Tool  // the functions that the caller runs
	OwnTools bool    // Tools are not Body's, and replace its whole list

	Describe bool // the schema goes in the prompt too
	Aside    bool // the vendor is to keep no record of it
	Relayed  bool // the response goes to the caller, so it is streamed only if Body says so
	Plain    bool // leave out the optional members that some servers do not know

	// The rest describes Body.
	Missing    string // the member that would hold the conversation, if it has none
	Prefill    string // the text of a last turn from which the model goes on
	Detached   bool   // the vendor answers later, to another request
	Hosted     bool   // it has tools that are not among Tools
	MustCall   bool   // the model has to call a tool
	MayNotCall bool
	Allowed    []string // if any, the only tools that it may call
}

// A Format asks for an answer in JSON.
type Format struct {
	Schema      *ordered.Value
	Mode        bool // JSON mode, which needs no schema
	Description string
	Strict      bool
	Source      *ordered.Value // its members in Body, if it is from there
}

// A Tool is a function that the model may call.
type Tool struct {
	Name, Description string
	Schema            *ordered.Value
	Strict            bool
	Source            *ordered.Value // its object in Body, if it is from there
}

// CheckLists refuses a body whose turns or tools, under these keys, are misshapen.
// It sets Missing if there are no turns.
func (r *Request) CheckLists(turns, tools string) error {
	notObject := func(v *ordered.Value) bool { return v.Kind != ordered.Object }
	for _, key := range []string{turns, tools} {
		if list := r.Body.Get(key); list.Given() && (list.Kind != ordered.Array || slices.ContainsFunc(list.Items, notObject)) {
			return fmt.Errorf("%s must be a list of objects", key)
		}
	}
	if len(r.Body.List(turns)) == 0 {
		r.Missing = turns
	}
	return nil
}

// History returns the turns that Body has under key, less a prefill that the
// answer which follows it already holds.
func (r Request) History(key string) []*ordered.Value {
	turns := r.Body.List(key)
	if r.Prefill != "" && len(r.Turns) > 0 && r.Turns[0].Role == "assistant" {
		return slices.Clip(turns[:len(turns)-1])
	}
	return turns
}

// Choose notes what Body demands of the model: a call of any tool, of none, or of the named one.
func (r *Request) Choose(anyTool, none bool, named string) {
	r.MayNotCall = none
	if r.MustCall = anyTool || named != ""; named != "" {
		r.Allowed = []string{named}
	}
}

// Restrict notes a choice of the type allowed_tools, which has a mode and a list of tools.
// The name of a function is at a path in its entry.
func (r *Request) Restrict(choice *ordered.Value, name ...string) {
	others := false // a tool that is no function could meet a demand for a call, unseen
	for _, entry := range choice.List("tools") {
		switch entry.Str("type") {
		case "function":
			r.Allowed = append(r.Allowed, entry.Str(name...))
		case "namespace": // its functions are not listed
			r.Allowed = nil
			return
		default:
			others = true
		}
	}
	r.MayNotCall = r.Allowed == nil
	r.MustCall = choice.Str("mode") == "required" && !others && !r.MayNotCall
}

// PlaceNote returns the encoded turns with Note added to the last by add, and the text for
// the system prompt. A small model heeds best what it has read last.
func (r Request) PlaceNote(turns []*ordered.Value, add func(turn *ordered.Value, text string) *ordered.Value) ([]*ordered.Value, string) {
	last := len(turns) - 1
	if r.Note == "" || last < 0 || turns[last].Str("role") != "user" {
		return turns, Paragraph(r.System, r.Note)
	}
	return append(turns[:last:last], add(turns[last], r.Note)), r.System
}

// NoTools reports whether the model is to be offered no tools at all.
func (r Request) NoTools() bool { return r.OwnTools && len(r.Tools) == 0 }

// EncodeTools returns what takes the place of written, Body's list of tools. Each
// function becomes what declare gives. If they are Body's, that goes where the
// function stood; otherwise list makes a new list of them.
func (r Request) EncodeTools(written *ordered.Value, declare func(Tool) *ordered.Value, list func(...*ordered.Value) *ordered.Value) *ordered.Value {
	var all []*ordered.Value
	bySource := map[*ordered.Value]*ordered.Value{}
	for _, tool := range r.Tools {
		all = append(all, declare(tool))
		bySource[tool.Source] = all[len(all)-1]
	}
	switch {
	case r.NoTools():
		return nil
	case r.OwnTools:
		return list(all...)
	}
	return substitute(written, bySource)
}

// substitute returns a copy of v in which some values are replaced by others.
func substitute(v *ordered.Value, others map[*ordered.Value]*ordered.Value) *ordered.Value {
	if other, ok := others[v]; ok {
		return other
	}
	if v != nil {
		v = v.Copy()
		for i, item := range v.Items {
			v.Items[i] = substitute(item, others)
		}
	}
	return v
}

// isStrict reads the strict flag of a format or a function, given what its absence means.
func isStrict(source *ordered.Value, implied bool) bool {
	return source.Get("strict").IsBool(true) || implied && !source.Get("strict").IsBool(false)
}

// WithStrict returns fields with the strict flag set, unless they already say as much.
func WithStrict(fields *ordered.Value, strict, implied bool) *ordered.Value {
	if isStrict(fields, implied) == strict {
		return fields
	}
	return fields.With("strict", strict)
}

// DecodeTool reads a function that has a name, a description and, under key, a schema.
func DecodeTool(source *ordered.Value, key string, strictImplied bool) Tool {
	t := Tool{Name: source.Str("name"), Description: source.Str("description"), Strict: isStrict(source, strictImplied), Source: source}
	if source.Get(key).Given() {
		t.Schema = source.Get(key)
	}
	return t
}

// Encode is the inverse of [DecodeTool]. It returns a copy of fields that says what t does.
func (t Tool) Encode(fields *ordered.Value, key string, strictImplied bool) *ordered.Value {
	fields = fields.With("name", t.Name, "description", cmp.Or(ordered.Optional(t.Description), fields.Get("description")), key, cmp.Or(t.Schema, fields.Get(key)))
	return WithStrict(fields, t.Strict, strictImplied)
}

// DecodeFormat reads a response format in the flat form that several APIs share:
// a type, and perhaps a schema, a description and strict. It is nil for any
// format that is not JSON.
func DecodeFormat(source *ordered.Value, strictImplied bool) *Format {
	f := &Format{Mode: source.Str("type") == "json_object", Description: source.Str("description"), Strict: isStrict(source, strictImplied), Source: source}
	if source.Get("schema").Given() {
		f.Schema = source.Get("schema")
	} else if !f.Mode && source.Str("type") != "json_schema" {
		return nil
	}
	return f
}
