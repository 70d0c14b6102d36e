package replay

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func (s *sender) completion(kind string, choices ...*ordered.Value) *ordered.Value {
	return object("id", "chatcmpl-replay", "object", kind, "created", int(s.start.Unix()), "model", s.model, "system_fingerprint", "replay", "choices", list(choices...))
}

func (s *sender) chunk(delta, reason *ordered.Value) *ordered.Value {
	return s.completion("chat.completion.chunk", object("index", 0, "delta", delta, "finish_reason", reason))
}

// streamChat sends a piece of each call in turn.
func streamChat(s *sender) {
	text := func(key string, pieces []string) {
		for _, piece := range pieces {
			s.piece(s.chunk(object(key, piece), null))
		}
	}
	call := func(index int, members ...any) {
		s.piece(s.chunk(object("tool_calls", list(object("index", index).Put(members...))), null))
	}
	s.send(s.chunk(object("role", "assistant", "content", ""), null))
	text("reasoning_content", tokens(s.Reasoning))
	text("refusal", tokens(s.Refusal))
	text("content", s.Pieces)
	arguments, longest := make([][]string, len(s.Calls)), 0
	for i, c := range s.Calls {
		call(i, "id", c.ID, "type", "function", "function", object("name", c.Name, "arguments", ""))
		arguments[i] = tokens(c.Arguments)
		longest = max(longest, len(arguments[i]))
	}
	for turn := range longest {
		for i, pieces := range arguments {
			if turn < len(pieces) {
				call(i, "function", object("arguments", pieces[turn]))
			}
		}
	}
}

func endChat(s *sender) (body *ordered.Value, events []*ordered.Value) {
	calls := list()
	for _, c := range s.Calls {
		calls.Items = append(calls.Items, object("id", c.ID, "type", "function", "function", object("name", c.Name, "arguments", c.Arguments)))
	}
	message := object("role", "assistant", "content", cmp.Or(ordered.Optional(s.Text), null), "refusal", cmp.Or(ordered.Optional(s.Refusal), null),
		"reasoning_content", ordered.Optional(s.Reasoning), "tool_calls", calls.OrNil())
	usage := object("prompt_tokens", s.Usage.InputTokens, "completion_tokens", s.Usage.OutputTokens, "total_tokens", s.Usage.InputTokens+s.Usage.OutputTokens)
	body = s.completion("chat.completion", object("index", 0, "message", message, "finish_reason", s.reason())).Put("usage", usage)
	return body, []*ordered.Value{s.chunk(object(), ordered.Str(s.reason())), s.completion("chat.completion.chunk").Put("usage", usage), ordered.Str("[DONE]")}
}
