package upstream

import (
	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

type chatReader struct {
	*answer
	latest *call

	mold    mold
	piece   []byte // the last that was read
	sink    sink   // and where it went
	effects int    // of the chunk being read, other than those that it is harmless to repeat

	reasoning run              // DeepSeek's reasoning_content
	details   []*detail        // OpenRouter's reasoning_details
	extra     *ordered.Value   // Gemini's signature for the message
	byID      map[string]*call // calls by the ID that the vendor gave
}

// A sink is the arguments of a call, a hidden run, or else the answer's text.
type sink struct {
	call   *call
	hidden *run
}

// A detail is one entry of reasoning_details, joined from its fragments.
type detail struct {
	fields *ordered.Value
	key    string // the member that grows, if any
	text   []byte
}

func (r *chatReader) whole(body []byte) bool {
	r.chunk(body)
	return ordered.Trusted(body).At("choices", "0", "message") != nil
}

func (r *chatReader) event(data []byte) {
	if piece, ok := r.mold.match(data); ok {
		r.pour(piece, r.sink)
		return
	}
	r.mold.clear()
	r.piece, r.effects = nil, 0
	if r.chunk(data); r.effects == 1 && r.piece != nil {
		r.mold.cast(data, r.piece)
	}
}

// pour adds an escaped piece of text to a sink.
func (r *chatReader) pour(piece []byte, to sink) {
	if len(piece) == 0 {
		return
	}
	r.piece, r.sink = piece, to
	r.effects++
	switch {
	case to.call != nil:
		r.addArguments(to.call, field{piece, jsonparser.String})
	case to.hidden != nil:
		r.hide(to.hidden, piece)
	default:
		r.addText(piece)
	}
}

func (r *chatReader) chunk(data []byte) {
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
			r.pour(value.text(), sink{})
			r.elements(value, func(part field) { // Mistral
				if string(part.get("type").text()) == "text" {
					r.pour(part.get("text").text(), sink{})
				}
			})
		case "refusal":
			r.pour(value.text(), sink{hidden: &r.refusal})
		case "reasoning_content":
			r.pour(value.text(), sink{hidden: &r.reasoning})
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

func (r *chatReader) detail(fragment field) {
	r.effects++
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
