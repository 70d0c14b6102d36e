package chat

import (
	"slices"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A rewriter takes the calls out of the vendor's chunks, whose indexes and IDs SDKs cannot
// rely on, and sends each again in chunks of its own. A call's slot has the index of the
// reader's call.
type rewriter struct {
	*relay.Slots
	reader *reader

	head      []byte      // what a chunk of ours has before its choices
	calls     int         // how many of the reader's have a slot
	positions map[int]int // the client's index of each call, by [functionKey] or the vendor's index
	chosen    bool        // there has been a chunk with a choice
	summed    bool
}

const textIndex = -1

// functionKey tells a function's slot from a call of another type of tool.
func functionKey(s *relay.Slot) int { return -1 - s.Index }

func newRewriter(r dialect.Reader, _ dialect.Request, slots *relay.Slots) relay.Rewriter {
	own := r.(*reader)
	own.others = map[int]*ordered.Value{}
	return &rewriter{Slots: slots, reader: own, positions: map[int]int{}}
}

func choiceOf(chunk *ordered.Value) *ordered.Value {
	for _, choice := range chunk.List("choices") {
		if choice.Is(ordered.Object) && choice.Int("index") <= 0 {
			return choice
		}
	}
	return nil
}

func isText(part *ordered.Value) bool { return part.Str("type") == "text" }

func hasText(message *ordered.Value) bool {
	return message.Str("content") != "" || slices.ContainsFunc(message.List("content"), isText)
}

func isFunction(call *ordered.Value) bool {
	return call.Get("function").Is(ordered.Object) || !isOtherTool(call.Str("type"), call.Get("custom").Is(ordered.Object))
}

func (w *rewriter) Classify(chunk *ordered.Value) (relay.Role, *relay.Slot) {
	choice, role := choiceOf(chunk), relay.Opening
	if choice != nil && (!w.chosen || chunk.Str("id") != "") { // the verdicts of Azure's filter have none
		head := ordered.NewObject()
		for _, key := range []string{"id", "object", "created", "model", "service_tier", "system_fingerprint"} {
			head.Put(key, chunk.Get(key))
		}
		head.Put("choices", ordered.NewArray())
		w.head, w.chosen = head.Append(append(w.head[:0], "data: "...)), true
		w.head = w.head[:len(w.head)-len("]}")]
	}
	for _, message := range []*ordered.Value{choice.Get("delta"), choice.Get("message")} {
		switch {
		case hasText(message) && w.At(textIndex, relay.Text) != nil,
			slices.ContainsFunc(message.List("tool_calls"), isFunction), message.Get("function_call").Given():
			role = relay.Part
		case slices.ContainsFunc(message.With("role", nil).Items, func(v *ordered.Value) bool { return v.Is(ordered.String) && v.Text != "" || len(v.Items) > 0 }):
			role = max(role, relay.Other)
		}
	}
	for ; w.calls < len(w.reader.Calls); w.calls++ {
		w.At(w.calls, relay.Call).Ours = true
	}
	if chunk.Text == "[DONE]" || dialect.FinishOf(choice.Str("finish_reason")) != "" || choice == nil && w.chosen && chunk.Get("usage").Given() {
		role = relay.Ends
	}
	return role, nil
}

func (w *rewriter) Rewrite(chunk *ordered.Value, _ *relay.Slot) []*ordered.Value {
	choice := choiceOf(chunk)
	w.strip(choice.Get("delta"))
	w.strip(choice.Get("message"))
	switch {
	case w.Summary == nil:
	case chunk.Text == "[DONE]" && !w.summed && w.chosen: // the vendor gave no reason for finishing
		last := w.chunk(ordered.NewObject())
		w.Sum(last)
		return []*ordered.Value{last, chunk}
	case chunk.Is(ordered.Object) && (w.summed || choice.Str("finish_reason") != "" || choice == nil && chunk.Get("usage").Given()):
		w.conclude(chunk, choice)
		w.Sum(chunk)
		w.summed = true
	}
	return []*ordered.Value{chunk}
}

// strip removes the text and the functions' calls from a delta.
func (w *rewriter) strip(delta *ordered.Value) {
	if !delta.Is(ordered.Object) {
		return
	}
	if hasText(delta) && w.Holds(relay.Text) {
		delta.Put("content", withText(delta.Get("content"), ""))
	}
	if calls := delta.List("tool_calls"); len(calls) > 0 {
		calls = slices.DeleteFunc(calls, isFunction)
		for _, call := range calls {
			call.Put("index", w.position(max(call.Int("index"), 0)))
		}
		delta.Put("tool_calls", ordered.NewArray(calls...).OrNil())
	}
	if delta.Get("function_call").Given() {
		delta.Delete("function_call")
	}
}

// withText returns content with other text. What is not text in a list of parts stays.
func withText(content *ordered.Value, text string) *ordered.Value {
	parts := slices.DeleteFunc(content.List(), isText)
	if len(parts) == 0 {
		return ordered.Str(text)
	} else if text != "" {
		parts = append(parts, ordered.NewObject("type", "text", "text", text))
	}
	return ordered.NewArray(parts...)
}

func (w *rewriter) position(key int) int {
	if _, ok := w.positions[key]; !ok {
		w.positions[key] = len(w.positions)
	}
	return w.positions[key]
}

// conclude corrects the reason for finishing and the usage, where they stand.
func (w *rewriter) conclude(response, choice *ordered.Value) {
	if reason := choice.Str("finish_reason"); reason != "" {
		choice.Put("finish_reason", w.Reason(reason, "tool_calls", "stop"))
	}
	dialect.AddOpenAIUsage(response.Get("usage"), w.Extra, "prompt_tokens", "completion_tokens")
}

func (w *rewriter) RewriteWhole(body *ordered.Value) {
	choice := choiceOf(body)
	w.conclude(body, choice)
	message := choice.Get("message")
	if !message.Is(ordered.Object) {
		return
	}
	for _, s := range w.Of(relay.Text) {
		if s.Dropped && message.Get("content").Is(ordered.String) {
			message.Put("content", &ordered.Value{})
		} else {
			message.Put("content", withText(message.Get("content"), s.Text))
		}
	}
	kindOf := func(call *ordered.Value) relay.Kind {
		if isFunction(call) {
			return relay.Call
		}
		return relay.None
	}
	calls := w.List(message.List("tool_calls"), kindOf, func(call *ordered.Value, s *relay.Slot) *ordered.Value {
		if s.Kind != relay.Call {
			return nil
		}
		return call.With("id", s.ID, "type", "function", "function", call.Get("function").With("name", s.Name, "arguments", s.Text))
	})
	if calls.OrNil() != nil || len(message.List("tool_calls")) > 0 {
		message.Put("tool_calls", calls.OrNil(), "function_call", nil)
	}
}

func (w *rewriter) AppendPiece(dst []byte, s *relay.Slot, text []byte) []byte {
	dst = append(append(dst, w.head...), `{"index":0,"delta":{`...)
	if s.Kind == relay.Text {
		dst = ordered.AppendQuote(append(dst, `"content":`...), text)
	} else {
		dst = strconv.AppendInt(append(dst, `"tool_calls":[{"index":`...), int64(w.position(functionKey(s))), 10)
		dst = append(ordered.AppendQuote(append(dst, `,"function":{"arguments":`...), text), "}}]"...)
	}
	return append(dst, "},\"finish_reason\":null}]}\n\n"...)
}

// chunk returns a chunk of our own.
func (w *rewriter) chunk(delta *ordered.Value) *ordered.Value {
	choice := ordered.NewObject("index", 0, "delta", delta, "finish_reason", &ordered.Value{})
	return ordered.Trusted(slices.Concat(w.head[len("data: "):], choice.JSON(), []byte("]}")))
}

// fragment returns the chunk of a call, with what else the vendor has said of it since the last.
func (w *rewriter) fragment(s *relay.Slot, members *ordered.Value) []*ordered.Value {
	if s.Streamed {
		members, w.reader.others[s.Index] = ordered.Merge(members, w.reader.others[s.Index]), nil
	}
	if s.Kind != relay.Call || members.OrNil() == nil {
		return nil
	}
	members = ordered.Merge(ordered.NewObject("index", w.position(functionKey(s))), members)
	return []*ordered.Value{w.chunk(ordered.NewObject("tool_calls", ordered.NewArray(members)))}
}

func (w *rewriter) Open(s *relay.Slot) []*ordered.Value {
	id, name := s.ID, s.Name
	if s.Kind == relay.Call && id == "" { // it streams before the answer is valid
		id, name = w.reader.Calls[s.Index].ID, w.reader.Calls[s.Index].Name
	}
	return w.fragment(s, ordered.NewObject("id", id, "type", "function", "function", ordered.NewObject("name", name, "arguments", "")))
}

func (w *rewriter) Close(s *relay.Slot) []*ordered.Value { return w.fragment(s, nil) }

func (*rewriter) Name(*ordered.Value) string { return "" }

func failure(f dialect.Failure, _ bool) (name string, body *ordered.Value) {
	return "", ordered.NewObject("error", f.OpenAI())
}
