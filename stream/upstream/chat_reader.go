package upstream

import (
	"bytes"
	"encoding/json"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

type chatReader struct {
	*answer
	latest *call

	reasoning run              // DeepSeek's reasoning_content
	details   []*detail        // OpenRouter's reasoning_details
	extra     *ordered.Value   // Gemini's signature for the message
	byID      map[string]*call // calls by the ID that the vendor gave
}

// A detail is one entry of reasoning_details, joined from its fragments.
type detail struct {
	fields *ordered.Value
	key    string // the member that grows, if any
	text   []byte
}

func (r *chatReader) whole(body []byte) bool {
	r.event(body)
	return ordered.Trusted(body).At("choices", "0", "message") != nil
}

func (r *chatReader) event(data []byte) {
	var choices, usage, failure field
	r.members(data, func(key []byte, value field) {
		switch string(key) {
		case "choices":
			choices = value
		case "usage":
			usage = value
		case "x_groq":
			if usage.kind != jsonparser.Object {
				usage = value.get("usage")
			}
		case "error":
			failure = value
		case "object":
			if string(value.data) == "error" { // vLLM's flat form
				failure = field{data, jsonparser.Object}
			}
		}
	})
	if usage.kind == jsonparser.Object {
		counts := r.tree(usage)
		r.count(integer(counts, "prompt_tokens"), integer(counts, "completion_tokens"))
	}
	r.elements(choices, r.choice)
	if len(failure.data) > len("{}") && failure.kind == jsonparser.Object || len(failure.text()) > 0 {
		r.fail(vendorError(0, data))
	}
}

func (r *chatReader) choice(choice field) {
	var index, delta, message, reason, failure field
	r.members(choice.object(), func(key []byte, value field) {
		switch string(key) {
		case "index":
			index = value
		case "delta":
			delta = value
		case "message":
			message = value
		case "finish_reason":
			reason = value
		case "error":
			failure = value
		}
	})
	if index.integer() > 0 {
		return
	}
	if delta.kind == jsonparser.Object {
		r.delta(delta, false)
	} else {
		r.delta(message, true)
	}
	r.end(string(reason.text()))
	if failure.kind == jsonparser.Object {
		r.fail(vendorError(0, failure.data))
	}
}

// delta reads more of the message, or all of it.
func (r *chatReader) delta(delta field, whole bool) {
	r.members(delta.object(), func(key []byte, value field) {
		switch string(key) {
		case "content":
			r.addText(value.text())
			r.elements(value, func(part field) { // Mistral
				if string(part.get("type").text()) == "text" {
					r.addText(part.get("text").text())
				}
			})
		case "refusal":
			r.hide(&r.refusal, value.text())
		case "reasoning_content":
			r.hide(&r.reasoning, value.text())
		case "reasoning_details":
			r.elements(value, r.detail)
		case "extra_content":
			if value.kind == jsonparser.Object {
				r.extra = r.tree(value)
			}
		case "tool_calls":
			r.elements(value, func(fragment field) { r.toolCall(fragment, whole) })
		case "function_call":
			if value.kind == jsonparser.Object {
				r.function(-1, nil, value, whole)
			}
		}
	})
}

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
	r.addArguments(c, arguments)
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

func (r *chatReader) detail(fragment field) {
	fields := r.tree(fragment)
	if !is(fields, ordered.Object) || !r.charge(len(fragment.data)) {
		return
	}
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[str(fields, "type")]
	n := len(r.details)
	if n == 0 || key == "" || r.details[n-1].key != key || integer(r.details[n-1].fields, "index") != integer(fields, "index") {
		r.details = append(r.details, &detail{fields: fields, key: key})
	}
	d := r.details[len(r.details)-1]
	d.text = append(d.text, str(fields, key)...)
	if signature := str(fields, "signature"); signature != "" {
		d.fields.Set("signature", ordered.Str(signature))
	}
}

func (r *chatReader) echo() *echo {
	e := &echo{
		fields: object("reasoning_content", optional(r.reasoning.String()), "extra_content", r.extra),
		extras: map[string]*ordered.Value{},
	}
	for _, d := range r.details {
		if d.key != "" {
			d.fields.Set(d.key, ordered.Str(string(d.text)))
		}
		push(e.fields, "reasoning_details", d.fields)
	}
	for _, c := range r.calls {
		if c.extra != nil {
			e.extras[c.id] = c.extra
		}
	}
	if len(e.fields.Keys)+len(e.extras) == 0 {
		return nil
	}
	return e
}
