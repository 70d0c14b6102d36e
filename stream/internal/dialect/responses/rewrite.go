package responses

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A rewriter has a slot for each message that is the answer and each function call. The
// closing events repeat a slot's text up to four times, and SDKs trust them over the deltas.
type rewriter struct {
	*relay.Slots
	reader    *reader
	functions map[string]function // those in a namespace, by each name that they may go by
	places    map[*relay.Slot]*place
	remark    map[int]bool // the indexes of messages that are commentary
	next      int          // the least sequence number that has not been sent
}

type function struct{ namespace, name string }

// A place is what the events of a slot name it by.
type place struct {
	id      string // of its item
	content int    // the index of the part that has a message's text; -1 until there is one
}

func newRewriter(own dialect.Reader, r dialect.Request, slots *relay.Slots) relay.Rewriter {
	w := &rewriter{Slots: slots, reader: own.(*reader), functions: map[string]function{}, places: map[*relay.Slot]*place{}, remark: map[int]bool{}}
	entries := r.Body.List("tools")
	for _, entry := range entries {
		for _, tool := range entry.List("tools") {
			f := function{entry.Str("name"), tool.Str("name")}
			w.functions[f.name], w.functions[f.namespace+"."+f.name] = f, f
		}
	}
	for _, entry := range entries {
		if entry.Str("type") == "function" {
			delete(w.functions, entry.Str("name"))
		}
	}
	return w
}

func kindOf(item *ordered.Value) relay.Kind {
	switch kind := item.Str("type"); {
	case kind == "message" && item.Str("phase") != commentary:
		return relay.Text
	case kind == "function_call":
		return relay.Call
	}
	return relay.None
}

func isText(part *ordered.Value) bool { return part.Str("type") == "output_text" }

func ends(event *ordered.Value) bool {
	return slices.Contains([]string{"response.completed", "response.done", "response.incomplete", "response.failed"}, event.Str("type"))
}

func (w *rewriter) place(s *relay.Slot) *place {
	if w.places[s] == nil {
		w.places[s] = &place{id: map[relay.Kind]string{relay.Text: "msg_", relay.Call: "fc_"}[s.Kind] + strings.ToLower(rand.Text()), content: -1}
	}
	return w.places[s]
}

func (w *rewriter) Classify(event *ordered.Value) (relay.Role, *relay.Slot) {
	name, index, item := strings.TrimPrefix(event.Str("type"), "response."), w.reader.latest, event.Get("item")
	kind := kindOf(item)
	if name == "output_item.added" {
		w.Free(index)
		delete(w.remark, index)
	}
	switch {
	case name == "created", name == "queued", name == "in_progress", name == "keepalive":
		return relay.Opening, nil
	case ends(event):
		return relay.Ends, nil
	case item.Str("phase") == commentary:
		w.remark[index] = true
	case strings.HasPrefix(name, "output_text.") && !w.remark[index]:
		kind = relay.Text
	case strings.HasPrefix(name, "function_call_arguments."):
		kind = relay.Call
	case item == nil && event.Get("output_index") == nil && event.Get("item_id") == nil:
		return relay.Other, nil
	}
	s := w.At(index, kind)
	if s == nil {
		return relay.Other, nil
	}
	p := w.place(s)
	p.id = cmp.Or(item.Str("id"), event.Str("item_id"), p.id)
	if p.content < 0 && (isText(event.Get("part")) || strings.HasPrefix(name, "output_text.")) {
		p.content = event.Int("content_index")
	}
	if strings.HasSuffix(name, ".done") {
		return relay.Closes, s
	}
	return relay.Part, s
}

func (w *rewriter) Rewrite(event *ordered.Value, s *relay.Slot) []*ordered.Value {
	if event.Get("output_index").Given() {
		event.Put("output_index", w.Position(event.Int("output_index")))
	}
	if event.Get("sequence_number").Given() {
		w.next = max(w.next, event.Int("sequence_number"))
		w.number(event)
	}
	if response := event.Get("response"); s != nil {
		w.rewritePart(event, s)
	} else if ends(event) && response.Is(ordered.Object) && w.Summary != nil {
		w.RewriteWhole(response)
		w.Sum(response)
		w.Sum(event)
	}
	return []*ordered.Value{event}
}

func (w *rewriter) number(event *ordered.Value) *ordered.Value {
	w.next++
	return event.Put("sequence_number", w.next-1)
}

// rewritePart rewrites an event of a slot. Only those that close it have its text.
func (w *rewriter) rewritePart(event *ordered.Value, s *relay.Slot) {
	name, text := event.Str("type"), ""
	if strings.HasSuffix(name, ".done") && event.Int("content_index") == max(w.place(s).content, 0) {
		text = s.Text
	}
	switch part := event.Get("part"); {
	case name == "response.output_item.added":
		event.Put("item", w.withText(event.Get("item"), s, ""))
	case name == "response.output_item.done":
		event.Put("item", w.withText(event.Get("item"), s, s.Text))
	case isText(part):
		part.Put("text", text)
	case name == "response.output_text.delta", name == "response.function_call_arguments.delta":
		event.Put("delta", "")
	case name == "response.output_text.done":
		event.Put("text", text)
	case name == "response.function_call_arguments.done":
		if event.Put("arguments", text); s.Renamed && event.Get("name") != nil {
			_, name := w.toolNamed(s.Name)
			event.Put("name", name)
		}
	}
}

// withText returns a slot's item with that text. It makes the item if it is nil.
func (w *rewriter) withText(item *ordered.Value, s *relay.Slot, text string) *ordered.Value {
	if item == nil {
		item = ordered.NewObject("id", w.place(s).id, "type", "function_call", "status", "completed")
		if s.Kind == relay.Text {
			item.Put("type", "message", "role", "assistant", "content", ordered.NewArray())
		}
	}
	if s.Kind == relay.Call {
		if item = item.With("arguments", text, "call_id", cmp.Or(s.ID, item.Str("call_id"))); s.Renamed {
			namespace, name := w.toolNamed(s.Name)
			item.Put("name", name, "namespace", ordered.Optional(namespace))
		}
		return item
	}
	content := item.List("content")
	if text != "" && !slices.ContainsFunc(content, isText) {
		content = append(content, textPart(""))
	}
	for _, part := range content {
		if isText(part) {
			part.Put("text", text)
			text = ""
		}
	}
	return item.With("content", ordered.NewArray(content...))
}

func textPart(text string) *ordered.Value {
	return ordered.NewObject("type", "output_text", "text", text, "annotations", ordered.NewArray())
}

// toolNamed finds a function by the name that [decodeTools] gave it.
func (w *rewriter) toolNamed(decoded string) (namespace, name string) {
	f := w.functions[decoded]
	return f.namespace, cmp.Or(f.name, decoded)
}

func (w *rewriter) RewriteWhole(response *ordered.Value) {
	streamed := slices.ContainsFunc(slices.Concat(w.Of(relay.Text), w.Of(relay.Call)), func(s *relay.Slot) bool { return s.Streamed })
	if output := response.List("output"); len(output) > 0 || !streamed { // some vendors do not repeat it
		response.Put("output", w.List(output, kindOf, func(item *ordered.Value, s *relay.Slot) *ordered.Value { return w.withText(item, s, s.Text) }))
	}
	if response.Get("output_text").Is(ordered.String) && w.Holds(relay.Text) { // SDKs compute it, but some vendors send it
		var text strings.Builder
		for _, s := range w.Of(relay.Text) {
			text.WriteString(s.Text)
		}
		response.Put("output_text", text.String())
	}
	dialect.AddOpenAIUsage(response.Get("usage"), w.Extra, "input_tokens", "output_tokens")
}

func (w *rewriter) AppendPiece(dst []byte, s *relay.Slot, text []byte) []byte {
	const (
		ofText = "event: response.output_text.delta\ndata: {\"type\":\"response.output_text.delta\",\"logprobs\":[],\"content_index\":"
		ofCall = "event: response.function_call_arguments.delta\ndata: {\"type\":\"response.function_call_arguments.delta\""
	)
	p := w.place(s)
	if s.Kind == relay.Text {
		dst = strconv.AppendInt(append(dst, ofText...), int64(max(p.content, 0)), 10)
	} else {
		dst = append(dst, ofCall...)
	}
	dst = ordered.AppendQuote(append(dst, `,"item_id":`...), p.id)
	dst = strconv.AppendInt(append(dst, `,"output_index":`...), int64(w.Position(s.Index)), 10)
	dst = ordered.AppendQuote(append(dst, `,"delta":`...), text)
	dst = strconv.AppendInt(append(dst, `,"sequence_number":`...), int64(w.next), 10)
	w.next++
	return append(dst, "}\n\n"...)
}

// event returns an event of our own about a slot.
func (w *rewriter) event(name string, s *relay.Slot, members ...any) *ordered.Value {
	event := ordered.NewObject("type", "response."+name, "output_index", w.Position(s.Index)).Put(members...)
	if event.Get("item") == nil {
		event.Put("item_id", w.place(s).id)
	}
	return w.number(event)
}

func (w *rewriter) Open(s *relay.Slot) []*ordered.Value {
	events := []*ordered.Value{w.event("output_item.added", s, "item", w.withText(nil, s, "").Put("status", "in_progress"))}
	if s.Kind == relay.Text {
		events = append(events, w.event("content_part.added", s, "content_index", 0, "part", textPart("")))
	}
	return events
}

func (w *rewriter) Close(s *relay.Slot) (events []*ordered.Value) {
	item := w.withText(nil, s, s.Text)
	if s.Kind == relay.Text {
		events = append(events,
			w.event("output_text.done", s, "content_index", 0, "text", s.Text, "logprobs", ordered.NewArray()),
			w.event("content_part.done", s, "content_index", 0, "part", textPart(s.Text)))
	} else {
		events = append(events, w.event("function_call_arguments.done", s, "name", item.Get("name"), "arguments", s.Text))
	}
	return append(events, w.event("output_item.done", s, "item", item))
}

func (*rewriter) Name(event *ordered.Value) string { return cmp.Or(event.Str("type"), "error") }

// failure makes an event that is both flat, as the API describes it, and has a nested
// error. Without the latter, several SDKs end the stream as if all were well.
func failure(f dialect.Failure, inStream bool) (name string, body *ordered.Value) {
	nested := f.OpenAI()
	if !inStream {
		return "", ordered.NewObject("error", nested)
	}
	return "error", nested.With("type", "error", "sequence_number", 0, "error", nested)
}
