package replay

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A block is a content block of Anthropic's, or an output item of OpenAI's.
type block struct {
	empty, whole *ordered.Value
	pieces       []string
}

const signature = "replay-signature"

func (s *sender) blocks() (blocks []block) {
	if s.Reasoning != "" {
		empty := object("type", "thinking", "thinking", "", "signature", "")
		blocks = append(blocks, block{empty, empty.With("thinking", s.Reasoning, "signature", signature), tokens(s.Reasoning)})
	}
	if text := s.Refusal + s.Text; text != "" {
		blocks = append(blocks, block{object("type", "text", "text", ""), object("type", "text", "text", text), append(tokens(s.Refusal), s.Pieces...)})
	}
	for _, c := range s.Calls {
		empty := object("type", "tool_use", "id", c.ID, "name", c.Name, "input", object())
		input, _ := ordered.Parse([]byte(c.Arguments)) // a whole message has no way to hold broken ones
		blocks = append(blocks, block{empty, empty.With("input", cmp.Or(input, object())), tokens(c.Arguments)})
	}
	return blocks
}

func (s *sender) message() *ordered.Value {
	return object("id", "msg_replay", "type", "message", "role", "assistant", "model", s.model, "content", list(),
		"stop_reason", null, "stop_sequence", null, "usage", object("input_tokens", s.Usage.InputTokens, "output_tokens", s.Usage.OutputTokens))
}

var deltas = map[string][2]string{"thinking": {"thinking_delta", "thinking"}, "text": {"text_delta", "text"}, "tool_use": {"input_json_delta", "partial_json"}}

func streamMessage(s *sender) {
	s.send(object("type", "message_start", "message", s.message()))
	blocks := s.blocks()
	for i, b := range blocks {
		s.send(object("type", "content_block_start", "index", i, "content_block", b.empty))
		delta := deltas[b.empty.Str("type")]
		for _, piece := range b.pieces {
			s.piece(object("type", "content_block_delta", "index", i, "delta", object("type", delta[0], delta[1], piece)))
		}
		if b.whole.Get("signature") != nil {
			s.send(object("type", "content_block_delta", "index", i, "delta", object("type", "signature_delta", "signature", signature)))
		}
		if i < len(blocks)-1 || s.closes() {
			s.send(object("type", "content_block_stop", "index", i))
		}
	}
}

var stopReasons = map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}

func endMessage(s *sender) (body *ordered.Value, events []*ordered.Value) {
	reason, content := cmp.Or(stopReasons[s.reason()], s.reason()), list()
	if s.Refusal != "" {
		reason = "refusal"
	}
	for _, b := range s.blocks() {
		content.Items = append(content.Items, b.whole)
	}
	body = s.message().Put("content", content, "stop_reason", reason)
	delta := object("type", "message_delta", "delta", object("stop_reason", reason, "stop_sequence", null), "usage", body.Get("usage"))
	return body, []*ordered.Value{delta, object("type", "message_stop")}
}
