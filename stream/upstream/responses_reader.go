package upstream

import (
	"cmp"
	"slices"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

type responsesReader struct {
	*answer
	items    map[int]*outputItem // by output_index
	unstored bool                // the vendor keeps no copy of the response
}

type outputItem struct {
	fields   *ordered.Value
	call     *call
	streamed bool // its content has been read, from deltas or whole
}

func (r *responsesReader) whole(body []byte) bool {
	response := ordered.Trusted(body)
	r.response(response, "completed")
	return is(response.Get("output"), ordered.Array)
}

func (r *responsesReader) event(data []byte) {
	var kind, index, delta, item, response, failure field
	r.members(data, func(key []byte, value field) {
		switch string(key) {
		case "type":
			kind = value
		case "output_index":
			index = value
		case "delta":
			delta = value
		case "item":
			item = value
		case "response":
			response = value
		case "error":
			failure = value
		}
	})
	switch string(kind.text()) {
	case "response.output_text.delta":
		r.at(index.integer()).streamed = true
		r.addText(delta.text())
	case "response.refusal.delta":
		r.at(index.integer()).streamed = true
		r.hide(&r.refusal, delta.text())
	case "response.function_call_arguments.delta":
		if it := r.at(index.integer()); it.call != nil && !delta.empty() {
			it.streamed = true
			r.addArguments(it.call, delta)
		}
	case "response.output_item.added":
		delete(r.items, index.integer())
		r.item(index.integer(), r.tree(item), false)
	case "response.output_item.done":
		r.item(index.integer(), r.tree(item), true)
	case "response.completed", "response.done":
		r.response(r.tree(response), "completed")
	case "response.incomplete":
		r.response(r.tree(response), "incomplete")
	case "response.failed":
		r.response(r.tree(response), "failed")
	default:
		if string(kind.text()) == "error" || failure.kind == jsonparser.Object {
			r.fail(vendorError(0, data))
		}
	}
}

func (r *responsesReader) at(index int) *outputItem {
	if r.items[index] == nil {
		r.charge(blockCost)
		r.items[index] = &outputItem{}
	}
	return r.items[index]
}

// item reads an output item as it begins, or whole.
func (r *responsesReader) item(index int, fields *ordered.Value, whole bool) {
	if fields == nil {
		return
	}
	it := r.at(index)
	switch kind := str(fields, "type"); {
	case it.fields != nil:
	case kind == "function_call":
		it.fields, it.call = fields, r.beginCall(index, cmp.Or(str(fields, "call_id"), str(fields, "id")), str(fields, "name"))
		r.keep(callBlock, fields, it.call)
	case kind == "message":
		it.fields = fields
		r.keep(textBlock, fields, nil)
	case whole:
		it.fields = fields
		r.keep(vendorBlock, fields, nil)
	}
	if !whole || it.streamed {
		return
	}
	it.streamed = true
	if it.call != nil {
		r.addArguments(it.call, fieldOf(fields.Get("arguments")))
	}
	for _, content := range elements(fields.Get("content")) {
		switch str(content, "type") {
		case "output_text":
			r.addText(fieldOf(content.Get("text")).text())
		case "refusal":
			r.hide(&r.refusal, fieldOf(content.Get("refusal")).text())
		}
	}
}

// response reads the finished response, whose status is implied if it has none.
func (r *responsesReader) response(response *ordered.Value, implied string) {
	if !r.output && len(r.refusal.text) == 0 { // nothing was streamed
		for i, fields := range elements(response.Get("output")) {
			if is(fields, ordered.Object) {
				r.item(i, fields, true)
			}
		}
	}
	r.done, r.unstored = true, boolean(false).Equal(response.Get("store"))
	r.count(integer(response, "usage", "input_tokens"), integer(response, "usage", "output_tokens"))
	status := cmp.Or(str(response, "incomplete_details", "reason"), str(response, "status"), implied)
	if status == "failed" {
		r.fail(vendorError(0, merged(object("message", "the response failed"), response.Get("error")).JSON()))
	}
	r.end(status)
}

func (r *responsesReader) echo() *echo {
	e := r.echoParts(Responses)
	lost := func(b block) bool { return b.isReasoning() && r.unstored && str(b.fields, "encrypted_content") == "" }
	e.reusable = r.done && !slices.ContainsFunc(e.blocks, lost)
	return e
}
