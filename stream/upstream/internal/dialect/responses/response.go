package responses

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect"
)

type reader struct {
	*dialect.Answer
	items    map[int]*item // by output_index
	needsIDs bool          // there is reasoning that only a stored response holds
	unstored bool          // the vendor keeps no copy of the response
}

type item struct {
	known    bool // it has been given its place among the answer's parts
	call     *dialect.ToolCall
	streamed bool // its content has been read, from deltas or whole
}

func newReader(a *dialect.Answer, _ dialect.Request) dialect.Reader {
	return &reader{Answer: a, items: map[int]*item{}}
}

func (r *reader) Whole(body []byte) bool {
	response := ordered.Trusted(body)
	r.response(response, "completed")
	return response.Get("output").Is(ordered.Array)
}

func (r *reader) Event(data []byte) {
	f := r.Pick(data, "type", "output_index", "delta", "item", "response", "error")
	switch kind, index, delta := f[0].Text(), f[1].Index(), f[2]; string(kind) {
	case "response.output_text.delta":
		r.at(index).streamed = true
		r.Add(&r.Text, delta.Text())
	case "response.refusal.delta":
		r.at(index).streamed = true
		r.Add(&r.Refusal, delta.Text())
	case "response.function_call_arguments.delta":
		if it := r.at(index); it.call != nil && !delta.Empty() {
			it.streamed = true
			r.AddArguments(it.call, delta)
		}
	case "response.output_item.added":
		delete(r.items, index)
		r.item(index, r.Tree(f[3]), false)
	case "response.output_item.done":
		r.item(index, r.Tree(f[3]), true)
	case "response.completed", "response.done":
		r.response(r.Tree(f[4]), "completed")
	case "response.incomplete", "response.failed":
		r.response(r.Tree(f[4]), string(kind[len("response."):]))
	default:
		if string(kind) == "error" || f[5].Object() != nil {
			r.Fail(dialect.ReadError(0, data))
		}
	}
}

func (r *reader) at(index int) *item {
	if r.items[index] == nil {
		r.Charge(256)
		r.items[index] = &item{}
	}
	return r.items[index]
}

// item reads an output item as it begins, or whole.
func (r *reader) item(index int, fields *ordered.Value, whole bool) {
	if !fields.Is(ordered.Object) {
		return
	}
	it := r.at(index)
	switch kind := fields.Str("type"); {
	case it.known:
	case kind == "function_call":
		it.call = r.BeginCall(cmp.Or(fields.Str("call_id"), fields.Str("id")), fields.Str("name"), fields.With("arguments", nil))
	case kind == "message":
		r.Keep(dialect.Text, fields.With("content", ordered.NewArray()))
	case !whole:
		return
	case kind == "reasoning":
		r.Keep(dialect.Reasoning, fields)
		r.needsIDs = r.needsIDs || fields.Str("encrypted_content") == ""
	default:
		r.Keep(dialect.Vendor, fields)
	}
	if it.known = true; !whole || it.streamed {
		return
	}
	it.streamed = true
	if arguments := fields.Get("arguments"); it.call != nil && arguments.Is(ordered.Object) {
		r.AddPlain(&it.call.Arguments, string(arguments.JSON()))
	} else if it.call != nil {
		r.AddPlain(&it.call.Arguments, arguments.Str())
	}
	for _, content := range fields.List("content") {
		switch content.Str("type") {
		case "output_text":
			r.AddPlain(&r.Text, content.Str("text"))
		case "refusal":
			r.AddPlain(&r.Refusal, content.Str("refusal"))
		}
	}
}

// response reads the finished response, whose status is implied if it has none.
func (r *reader) response(response *ordered.Value, implied string) {
	if r.Flush(); !r.Output && len(r.Refusal.Bytes()) == 0 { // nothing was streamed
		for i, fields := range response.List("output") {
			r.item(i, fields, true)
		}
	}
	r.Done, r.unstored = true, response.Get("store").IsBool(false)
	r.Count(dialect.Usage{InputTokens: response.Int("usage", "input_tokens"), OutputTokens: response.Int("usage", "output_tokens")})
	status := cmp.Or(response.Str("incomplete_details", "reason"), response.Str("status"), implied)
	if status == "failed" {
		r.Fail(dialect.ReadError(0, ordered.Merge(ordered.NewObject("message", "the response failed"), response.Get("error")).JSON()))
	}
	r.End(dialect.FinishOf(status))
}

// Close notes whether the vendor will know its items again.
func (r *reader) Close() *ordered.Value {
	return ordered.NewObject("reusable", r.Done && (!r.needsIDs || !r.unstored))
}
