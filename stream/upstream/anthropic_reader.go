package upstream

import (
	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

type anthropicReader struct {
	*answer
	open map[int]*contentBlock // by index
}

// A contentBlock is a block that has started and not stopped.
type contentBlock struct {
	fields                     *ordered.Value
	call                       *call
	thinking, signature, input run
}

func (r *anthropicReader) whole(body []byte) bool {
	message := ordered.Trusted(body)
	r.message(message)
	return is(message.Get("content"), ordered.Array)
}

// message reads a whole message, or the empty one with which a stream starts.
func (r *anthropicReader) message(message *ordered.Value) {
	for i, fields := range elements(message.Get("content")) {
		r.start(i, fields)
		r.stop(i)
	}
	r.tally(message.Get("usage"))
	r.end(str(message, "stop_reason"))
}

func (r *anthropicReader) tally(usage *ordered.Value) {
	cached := integer(usage, "cache_creation_input_tokens") + integer(usage, "cache_read_input_tokens")
	r.count(integer(usage, "input_tokens")+cached, integer(usage, "output_tokens"))
}

func (r *anthropicReader) event(data []byte) {
	var kind, index, delta, content, usage, failure field
	r.members(data, func(key []byte, value field) {
		switch string(key) {
		case "type":
			kind = value
		case "index":
			index = value
		case "delta":
			delta = value
		case "message", "content_block":
			content = value
		case "usage":
			usage = value
		case "error":
			failure = value
		}
	})
	switch string(kind.text()) {
	case "content_block_delta":
		r.delta(index.integer(), delta)
	case "content_block_start":
		r.start(index.integer(), r.tree(content))
	case "content_block_stop":
		r.stop(index.integer())
	case "message_start":
		r.message(r.tree(content))
	case "message_delta":
		details := r.tree(delta)
		r.tally(r.tree(usage))
		r.end(str(details, "stop_reason"))
		if r.finish == Refused {
			r.hide(&r.refusal, fieldOf(details.At("stop_details", "explanation")).text())
		}
	case "message_stop":
		r.done = true
	default:
		if failure.kind == jsonparser.Object {
			r.fail(vendorError(0, data))
		}
	}
}

func (r *anthropicReader) start(index int, fields *ordered.Value) {
	if !is(fields, ordered.Object) || !r.charge(blockCost) {
		return
	}
	b := &contentBlock{fields: fields}
	r.open[index] = b
	switch str(fields, "type") {
	case "text":
		r.keep(textBlock, fields, nil)
		r.addText(fieldOf(fields.Get("text")).text())
	case "tool_use":
		b.call = r.beginCall(index, str(fields, "id"), str(fields, "name"))
		r.keep(callBlock, fields, b.call)
	}
}

func (r *anthropicReader) delta(index int, delta field) {
	b := r.open[index]
	r.members(delta.object(), func(key []byte, value field) {
		switch {
		case string(key) == "text":
			r.addText(value.text())
		case b == nil:
		case string(key) == "partial_json" && b.call != nil:
			r.addArguments(b.call, value)
		case string(key) == "partial_json":
			r.hide(&b.input, value.text())
		case string(key) == "thinking":
			r.hide(&b.thinking, value.text())
		case string(key) == "signature":
			r.hide(&b.signature, value.text())
		}
	})
}

// stop ends a block. Those of the vendor's own are kept only now, because half
// of one cannot be sent back.
func (r *anthropicReader) stop(index int) {
	b := r.open[index]
	if b == nil {
		return
	}
	delete(r.open, index)
	switch str(b.fields, "type") {
	case "text":
		return
	case "tool_use":
		if input := b.fields.Get("input"); len(b.call.arguments.text) == 0 && given(input) && len(input.Items) > 0 {
			r.addArguments(b.call, fieldOf(input)) // it came whole
		}
		return
	case "thinking":
		b.fields.Set("thinking", ordered.Str(str(b.fields, "thinking")+b.thinking.String()))
		b.fields.Set("signature", ordered.Str(str(b.fields, "signature")+b.signature.String()))
	}
	if input, err := ordered.Parse(b.input.text); err == nil {
		b.fields.Set("input", input)
	}
	r.keep(vendorBlock, b.fields, nil)
}

func (r *anthropicReader) echo() *echo { return r.echoParts(Anthropic) }
