package anthropic

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A rewriter has a slot for each block of text and each use of the caller's tools.
type rewriter struct {
	*relay.Slots
	usage *ordered.Value // at the message's start
}

func newRewriter(_ dialect.Reader, _ dialect.Request, slots *relay.Slots) relay.Rewriter {
	return &rewriter{Slots: slots}
}

func kindOf(block *ordered.Value) relay.Kind {
	switch block.Str("type") {
	case "text":
		return relay.Text
	case "tool_use":
		return relay.Call
	}
	return relay.None
}

func (w *rewriter) Classify(event *ordered.Value) (relay.Role, *relay.Slot) {
	kind, role := relay.None, relay.Part
	switch event.Str("type") {
	case "message_start": // has blocks only when it goes on with calls that code has made
		if w.usage = event.At("message", "usage"); len(event.List("message", "content")) > 0 {
			return relay.Closes, nil
		}
		return relay.Opening, nil
	case "ping":
		return relay.Opening, nil
	case "message_delta", "message_stop":
		return relay.Ends, nil
	case "content_block_start":
		kind = kindOf(event.Get("content_block"))
		w.Free(event.Int("index"))
	case "content_block_stop":
		role = relay.Closes
	case "content_block_delta":
		if event.At("delta", "text") != nil {
			kind = relay.Text
		}
	default:
		return relay.Other, nil
	}
	if s := w.At(event.Int("index"), kind); s != nil {
		return role, s
	}
	return relay.Other, nil
}

func (w *rewriter) Rewrite(event *ordered.Value, s *relay.Slot) []*ordered.Value {
	if event.Get("index").Given() {
		event.Put("index", w.Position(event.Int("index")))
	}
	switch kind, delta := event.Str("type"), event.Get("delta"); {
	case kind == "message_start" && len(event.List("message", "content")) > 0:
		w.fillContent(event.Get("message"))
	case kind == "message_delta" && w.Summary != nil:
		if usage := event.Get("usage"); usage.Is(ordered.Object) && !usage.Get("input_tokens").Given() && w.Extra.Input > 0 {
			usage.Put("input_tokens", w.usage.Get("input_tokens"), "cache_read_input_tokens", w.usage.Get("cache_read_input_tokens"))
		}
		w.conclude(delta, event.Get("usage"))
	case kind == "message_stop":
		w.Sum(event)
	case s != nil && kind == "content_block_start":
		event.Put("content_block", emptyBlock(event.Get("content_block"), s))
	case s != nil && delta.Is(ordered.Object):
		for _, key := range []string{"text", "partial_json"} {
			if delta.Get(key) != nil {
				delta.Put(key, "")
			}
		}
	}
	return []*ordered.Value{event}
}

// emptyBlock returns a slot's block as a stream opens it.
func emptyBlock(block *ordered.Value, s *relay.Slot) *ordered.Value {
	if s.Kind == relay.Text {
		return block.With("type", "text", "text", "")
	}
	return block.With("type", "tool_use", "id", cmp.Or(s.ID, block.Str("id")), "name", cmp.Or(s.Name, block.Str("name")), "input", ordered.NewObject())
}

func (w *rewriter) fillContent(message *ordered.Value) {
	message.Put("content", w.List(message.List("content"), kindOf, func(block *ordered.Value, s *relay.Slot) *ordered.Value {
		switch {
		case message.Str("stop_reason") == "" && block == nil: // its events follow
			return nil
		case s.Kind == relay.Text:
			return emptyBlock(block, s).Put("text", s.Text)
		}
		input, _ := ordered.Parse([]byte(cmp.Or(s.Text, "{}")))
		return emptyBlock(block, s).Put("input", input)
	}))
}

// conclude corrects the reason for stopping, and the usage.
func (w *rewriter) conclude(message, usage *ordered.Value) {
	if reason := message.Str("stop_reason"); reason != "" {
		message.Put("stop_reason", w.Reason(reason, "tool_use", "end_turn"))
	}
	relay.Count(usage, w.Extra.Input-w.Extra.Cached, "input_tokens")
	relay.Count(usage, w.Extra.Cached, "cache_read_input_tokens")
	relay.Count(usage, w.Extra.Output, "output_tokens")
	relay.Count(usage, w.Extra.Reasoning, "output_tokens_details", "thinking_tokens")
}

func (w *rewriter) RewriteWhole(body *ordered.Value) {
	w.fillContent(body)
	w.conclude(body, body.Get("usage"))
}

func (w *rewriter) AppendPiece(dst []byte, s *relay.Slot, text []byte) []byte {
	dst = append(dst, "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":"...)
	dst = strconv.AppendInt(dst, int64(w.Position(s.Index)), 10)
	if s.Kind == relay.Text {
		dst = append(dst, `,"delta":{"type":"text_delta","text":`...)
	} else {
		dst = append(dst, `,"delta":{"type":"input_json_delta","partial_json":`...)
	}
	return append(ordered.AppendQuote(dst, text), "}}\n\n"...)
}

func (w *rewriter) Open(s *relay.Slot) []*ordered.Value {
	return []*ordered.Value{ordered.NewObject("type", "content_block_start", "index", w.Position(s.Index), "content_block", emptyBlock(nil, s))}
}

func (w *rewriter) Close(s *relay.Slot) []*ordered.Value {
	return []*ordered.Value{ordered.NewObject("type", "content_block_stop", "index", w.Position(s.Index))}
}

func (*rewriter) Name(event *ordered.Value) string { return cmp.Or(event.Str("type"), "error") }

var errorTypes = map[int]string{
	http.StatusUnauthorized: "authentication_error", http.StatusForbidden: "permission_error", http.StatusNotFound: "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	http.StatusInternalServerError: "api_error", http.StatusBadGateway: "api_error",
	http.StatusServiceUnavailable: "overloaded_error", http.StatusGatewayTimeout: "timeout_error",
}

func failure(f dialect.Failure, _ bool) (name string, body *ordered.Value) {
	kind := cmp.Or(errorTypes[f.Status], "invalid_request_error")
	return "error", ordered.NewObject("type", "error", "error", ordered.NewObject("type", kind, "message", f.Message, "code", f.Code))
}
