package chat

import (
	"bytes"
	"encoding/json"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// calls tells to which call a fragment belongs. Vendors leave out or repeat both
// indexes and IDs.
type calls struct {
	latest  *call
	byIndex map[int]*call
	byID    map[string]*call
	others  map[int]*ordered.Value // if the answer is relayed: each call's members that we do not know
}

type call struct {
	*dialect.ToolCall
	id string // as the vendor gave it
}

func (r *reader) toolCall(fragment dialect.Field, whole bool) {
	var index, id, function, extra, custom, kind dialect.Field
	r.Pick(fragment.Object(), "index", "id", "function", "extra_content", "custom", "type").
		Into(&index, &id, &function, &extra, &custom, &kind)
	if isOtherTool(kind.String(), custom.Object() != nil) && function.Object() == nil {
		r.Await("call of a custom tool")
		return
	}
	c := r.function(index.Index(), id.String(), function, whole)
	if c != nil && extra.Object() != nil && r.Charge(len(extra.Data)) {
		c.Fields = ordered.NewObject("extra_content", r.Tree(extra)) // Gemini's signature
	}
	if c != nil && r.Relay != nil {
		if others := r.Tree(fragment).With("index", nil, "id", nil, "type", nil, "function", nil); others.OrNil() != nil {
			r.others[c.Index] = ordered.Merge(r.others[c.Index], others)
			r.Charge(len(others.JSON()))
		}
	}
}

// isOtherTool reports whether a call that has no function is of another type of tool.
func isOtherTool(kind string, custom bool) bool { return custom || kind != "" && kind != "function" }

// function reads a fragment of a call, and returns that call. Index is -1 if
// the vendor gave none.
func (r *reader) function(index int, id string, function dialect.Field, whole bool) *call {
	var named, arguments dialect.Field
	r.Pick(function.Object(), "name", "arguments").Into(&named, &arguments)
	name := named.String()
	if id == "" && name == "" && arguments.Empty() {
		return nil
	}
	c := r.continued(index, id)
	if c == nil || whole || c.precedes(name, arguments.Data) {
		if r.byIndex == nil {
			r.byIndex, r.byID = map[int]*call{}, map[string]*call{}
		}
		c = &call{ToolCall: r.NewCall()}
		r.byIndex[index] = c
	}
	r.latest = c
	if id != "" && c.id == "" && r.Charge(len(id)) {
		c.id, c.ID, r.byID[id] = id, id, c
	}
	if name != "" && !c.Started && c.Name != name && r.Charge(len(name)) {
		c.Name += name
	}
	r.AddArguments(c.ToolCall, arguments)
	if whole || id != "" || name != "" {
		r.Changed() // the same fields could mean another call next time
	}
	return c
}

// continued returns the call that a fragment continues. A new index, or a
// different ID, starts a call; anything else continues the call at that index,
// or the latest.
func (s *calls) continued(index int, id string) *call {
	c := s.latest
	if index >= 0 {
		c = s.byIndex[index]
	}
	if c == nil || id == "" || c.id == id || c.id == "" && !c.Started {
		return c
	}
	return s.byID[id]
}

// precedes reports whether a fragment with neither an index nor an ID of its own
// begins the call after c: it has another name, or c's arguments are complete
// and it opens new ones.
func (c *call) precedes(name string, arguments []byte) bool {
	if name == "" || !c.Started {
		return false
	}
	old := bytes.TrimSpace(c.Arguments.Bytes())
	return c.Name != name || bytes.HasPrefix(arguments, []byte("{")) && bytes.HasSuffix(old, []byte("}")) && json.Valid(old)
}
