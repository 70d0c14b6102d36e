package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// commentary is the phase of a message that is not the answer.
const commentary = "commentary"

type reader struct {
	*dialect.Answer
	tools      []string      // their names
	items      map[int]*item // by output_index
	unnumbered indexes
	latest     int              // the index of the last event's item
	waiting    []*ordered.Value // items that the caller must act on, other than function calls
	needsIDs   bool             // there is reasoning that only a stored response holds
	unstored   bool             // the vendor keeps no copy of the response
}

type item struct {
	run      *dialect.Run // where its deltas go
	from     int          // and where in that they start
	begun    bool         // its type is known
	streamed bool         // there has been a delta
	ended    bool
}

func newReader(a *dialect.Answer, r dialect.Request) dialect.Reader {
	own := &reader{Answer: a, items: map[int]*item{}}
	for _, tool := range r.Tools {
		own.tools = append(own.tools, tool.Name)
	}
	return own
}

func (r *reader) Whole(body []byte) bool {
	response := ordered.Trusted(body)
	r.response(response, "completed")
	return response.Get("output").Is(ordered.Array)
}

func (r *reader) Event(data []byte) {
	var event, position, delta, added, response, failure, itemID dialect.Field
	r.Pick(data, "type", "output_index", "delta", "item", "response", "error", "item_id").
		Into(&event, &position, &delta, &added, &response, &failure, &itemID)
	kind, index, fields := event.Text(), position.Index(), r.Tree(added)
	if index < 0 && string(kind) == "response.output_item.added" {
		index = r.unnumbered.add(fields.Str("id"), fields.Str("call_id"))
	} else if index < 0 {
		index = r.unnumbered.of(itemID.String(), fields.Str("id"), fields.Str("call_id"))
	}
	switch r.latest = index; string(kind) {
	case "response.output_text.delta", "response.function_call_arguments.delta":
		if it := r.at(index); it.begun || string(kind) == "response.output_text.delta" {
			it.streamed = it.streamed || !delta.Empty()
			r.Add(it.run, delta.Text())
		}
	case "response.refusal.delta":
		r.at(index).streamed = true
		r.Add(&r.Refusal, delta.Text())
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.Add(&r.Thought, delta.Text())
	case "response.output_item.added":
		delete(r.items, index)
		r.item(index, fields, false)
	case "response.output_item.done":
		r.item(index, fields, true)
	case "response.completed", "response.done":
		r.response(r.Tree(response), "completed")
	case "response.incomplete", "response.failed":
		r.response(r.Tree(response), string(kind[len("response."):]))
	default:
		if string(kind) == "error" || failure.Object() != nil {
			r.Fail(dialect.ReadError(0, data))
		}
	}
}

func (r *reader) at(index int) *item {
	if r.items[index] == nil {
		r.Charge(256)
		r.items[index] = &item{run: &r.Text, from: len(r.Text.Bytes())}
	}
	return r.items[index]
}

// item reads an output item as it begins, or whole.
func (r *reader) item(index int, fields *ordered.Value, whole bool) {
	if !fields.Is(ordered.Object) {
		return
	}
	it := r.at(index)
	if !it.begun {
		r.begin(it, fields)
	}
	if whole && !it.ended {
		r.end(it, fields)
	}
}

func (r *reader) begin(it *item, fields *ordered.Value) {
	switch it.begun = true; {
	case fields.Str("type") == "function_call":
		name := fields.Str("name")
		qualified := fields.Str("namespace") + "." + name
		if slices.Contains(r.tools, qualified) {
			name = qualified
		}
		call := r.BeginCall(cmp.Or(fields.Str("call_id"), fields.Str("id")), name, fields.With("arguments", nil))
		it.run, it.from = &call.Arguments, 0
	case fields.Str("phase") == commentary && !it.streamed:
		it.run, it.from = &dialect.Run{Kind: dialect.Commentary}, 0
	case fields.Str("type") == "message":
		r.Keep(dialect.Text, fields.With("content", ordered.NewArray()))
	}
}

func (r *reader) end(it *item, fields *ordered.Value) {
	it.ended = true
	text := textOf(fields, "output_text", "text")
	switch kind, arguments := fields.Str("type"), fields.Get("arguments"); {
	case kind == "function_call" && arguments.Is(ordered.Object):
		text = string(arguments.JSON())
	case kind == "function_call":
		text = arguments.Str()
	case kind == "reasoning":
		r.Keep(dialect.Reasoning, fields)
		r.needsIDs = r.needsIDs || fields.Str("encrypted_content") == ""
	case kind != "message" || it.run != &r.Text:
		r.Keep(dialect.Vendor, fields)
		r.await(fields)
	}
	if it.streamed {
		r.Confirm(it.run, it.from, text)
	} else {
		r.AddPlain(it.run, text)
		r.AddPlain(&r.Refusal, textOf(fields, "refusal", "refusal"))
	}
}

// textOf joins the text, under key, of a message's content of one type.
func textOf(message *ordered.Value, kind, key string) string {
	var text strings.Builder
	for _, content := range message.List("content") {
		if content.Str("type") == kind {
			text.WriteString(content.Str(key))
		}
	}
	return text.String()
}

// await notes whether an item is for the caller to act on. New types keep coming, so it
// goes by their form: a request, or a call whose output the vendor does not give.
func (r *reader) await(item *ordered.Value) {
	switch kind, id := item.Str("type"), item.Str("call_id"); {
	case strings.HasSuffix(kind, "_request"), strings.HasSuffix(kind, "_call") && id != "" && item.Str("execution") != "server":
		r.waiting = append(r.waiting, item)
	case strings.HasSuffix(kind, "_output") && id != "":
		r.waiting = slices.DeleteFunc(r.waiting, func(call *ordered.Value) bool { return call.Str("call_id") == id })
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
	usage := response.Get("usage")
	r.Count(dialect.Usage{
		Input: usage.Int("input_tokens"), Cached: usage.Int("input_tokens_details", "cached_tokens"),
		Output: usage.Int("output_tokens"), Reasoning: usage.Int("output_tokens_details", "reasoning_tokens"),
	})
	status := cmp.Or(response.Str("incomplete_details", "reason"), response.Str("status"), implied)
	if status == "failed" {
		r.Fail(dialect.ReadError(0, ordered.Merge(ordered.NewObject("message", "the response failed"), response.Get("error")).JSON()))
	}
	if r.End(dialect.FinishOf(status)); r.Finish == dialect.Stop && len(r.waiting) > 0 {
		r.Await(r.waiting[0].Str("type"))
	}
}

// Close notes whether the vendor will know its items again.
func (r *reader) Close() *ordered.Value {
	return ordered.NewObject("reusable", r.Done && (!r.needsIDs || !r.unstored))
}
