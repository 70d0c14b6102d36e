package replay

import (
	"cmp"
	"fmt"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func (s *sender) items() (items []block) {
	if s.Reasoning != "" {
		empty := object("id", "rs_replay", "type", "reasoning", "summary", list())
		summary := list(object("type", "summary_text", "text", s.Reasoning))
		items = append(items, block{empty, empty.With("summary", summary, "encrypted_content", signature), tokens(s.Reasoning)})
	}
	message := object("id", "msg_replay", "type", "message", "status", "in_progress", "role", "assistant", "content", list())
	if s.Refusal != "" {
		part := object("type", "refusal", "refusal", s.Refusal)
		items = append(items, block{message, message.With("status", "completed", "content", list(part)), tokens(s.Refusal)})
	} else if s.Text != "" {
		part := object("type", "output_text", "text", s.Text, "annotations", list())
		items = append(items, block{message, message.With("status", "completed", "content", list(part)), s.Pieces})
	}
	for i, c := range s.Calls {
		empty := object("id", fmt.Sprint("fc_replay_", i+1), "type", "function_call", "status", "in_progress", "call_id", c.ID, "name", c.Name, "arguments", "")
		items = append(items, block{empty, empty.With("status", "completed", "arguments", c.Arguments), tokens(c.Arguments)})
	}
	return items
}

func (s *sender) response(status string) *ordered.Value {
	return object("id", "resp_replay", "object", "response", "created_at", int(s.start.Unix()), "model", s.model, "status", status, "output", list())
}

func (s *sender) event(name string, members ...any) *ordered.Value {
	s.events++
	return object("type", "response."+name).Put(members...).Put("sequence_number", s.events-1)
}

// An itemText says how the text of a kind of item or part is streamed.
type itemText struct{ events, key, partEvents, partIndex string }

var itemTexts = map[string]itemText{
	"summary_text":  {"reasoning_summary_text", "text", "reasoning_summary_part", "summary_index"},
	"output_text":   {"output_text", "text", "content_part", "content_index"},
	"refusal":       {"refusal", "refusal", "content_part", "content_index"},
	"function_call": {events: "function_call_arguments", key: "arguments"},
}

func streamResponse(s *sender) {
	s.send(s.event("created", "response", s.response("in_progress")))
	items := s.items()
	for i, item := range items {
		part := cmp.Or(item.whole.At("content", "0"), item.whole.At("summary", "0"), item.whole)
		text, place := itemTexts[part.Str("type")], []any{"item_id", item.whole.Str("id"), "output_index", i}
		s.send(s.event("output_item.added", "output_index", i, "item", item.empty))
		if text.partEvents != "" {
			place = append(place, text.partIndex, 0)
			s.send(s.event(text.partEvents+".added", place...).Put("part", part.With(text.key, "")))
		}
		for _, piece := range item.pieces {
			s.piece(s.event(text.events+".delta", place...).Put("delta", piece))
		}
		if i == len(items)-1 && !s.closes() {
			return
		}
		s.send(s.event(text.events+".done", place...).Put(text.key, part.Get(text.key)))
		if text.partEvents != "" {
			s.send(s.event(text.partEvents+".done", place...).Put("part", part))
		}
		s.send(s.event("output_item.done", "output_index", i, "item", item.whole))
	}
}

var incompleteReasons = map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}

func endResponse(s *sender) (body *ordered.Value, events []*ordered.Value) {
	body = s.response("completed")
	if reason := s.reason(); reason != "stop" && reason != "tool_calls" {
		body.Put("status", "incomplete", "incomplete_details", object("reason", cmp.Or(incompleteReasons[reason], reason)))
	}
	for _, item := range s.items() {
		body.Get("output").Items = append(body.Get("output").Items, item.whole)
	}
	in, out := s.Usage.InputTokens, s.Usage.OutputTokens
	body.Put("usage", object("input_tokens", in, "output_tokens", out, "total_tokens", in+out))
	return body, []*ordered.Value{s.event(body.Str("status"), "response", body)}
}
