package upstream

import (
	"bytes"
	"encoding/json"

	"github.com/buger/jsonparser"
)

func (r *chatReader) toolCall(fragment field, whole bool) {
	var index, id, function, extra field
	r.members(fragment.object(), func(key []byte, value field) {
		switch string(key) {
		case "index":
			index = value
		case "id":
			id = value
		case "function":
			function = value
		case "extra_content":
			extra = value
		}
	})
	c := r.function(index.integer(), id.text(), function, whole)
	if c != nil && extra.kind == jsonparser.Object && r.charge(len(extra.data)) {
		c.extra = r.tree(extra)
	}
}

// function reads a fragment of a call, and returns that call. Index is -1 if
// the vendor gave none.
func (r *chatReader) function(index int, id []byte, function field, whole bool) *call {
	var name []byte
	var arguments field
	r.members(function.object(), func(key []byte, value field) {
		switch string(key) {
		case "name":
			name = value.text()
		case "arguments":
			arguments = value
		}
	})
	c := r.continued(index, id)
	if c == nil || whole || c.precedes(name, arguments.data) {
		if len(id) == 0 && len(name) == 0 && arguments.empty() {
			return nil
		}
		c = r.newCall(index)
		r.effects++
	}
	r.latest = c
	if len(id) > 0 && c.vendorID == "" {
		c.vendorID = unescaped(id)
		if r.byID == nil {
			r.byID = map[string]*call{}
		}
		r.byID[c.vendorID] = c
	}
	if len(name) > 0 && !c.started && c.name != unescaped(name) && r.charge(len(name)) {
		c.name += unescaped(name)
	}
	if arguments.kind == jsonparser.String {
		r.pour(arguments.data, sink{call: c})
	} else {
		r.addArguments(c, arguments)
	}
	if whole || len(id)+len(name) > 0 || len(arguments.text()) == 0 {
		r.effects++ // the same fields could mean another call next time
	}
	return c
}

// continued returns the call that a fragment continues. A new index, or a
// different ID, starts a call; anything else continues the call at that index,
// or the latest.
func (r *chatReader) continued(index int, id []byte) *call {
	c := r.latest
	if index >= 0 {
		c = r.byIndex[index]
	}
	if c == nil || len(id) == 0 || c.vendorID == string(id) || c.vendorID == "" && !c.started {
		return c
	}
	return r.byID[unescaped(id)]
}

// precedes reports whether a fragment with neither an index nor an ID of its own
// begins the call after c: it has another name, or c's arguments are complete
// and it opens new ones.
func (c *call) precedes(name, arguments []byte) bool {
	if len(name) == 0 || !c.started {
		return false
	}
	old := bytes.TrimSpace(c.arguments.text)
	return c.name != unescaped(name) ||
		bytes.HasPrefix(arguments, []byte("{")) && bytes.HasSuffix(old, []byte("}")) && json.Valid(old)
}
