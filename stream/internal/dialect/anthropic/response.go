package anthropic

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

type reader struct {
	*dialect.Answer
	open map[int]*block // by index
}

// A block is a content block that has started and not stopped.
type block struct {
	fields                     *ordered.Value
	call                       *dialect.ToolCall
	thinking, signature, input dialect.Run
}

func newReader(a *dialect.Answer, _ dialect.Request) dialect.Reader {
	return &reader{a, map[int]*block{}}
}

func (r *reader) Whole(body []byte) bool {
	message := ordered.Trusted(body)
	r.message(message)
	return message.Get("content").Is(ordered.Array)
}

func (r *reader) Event(data []byte) {
	var kind, position, delta, block, message, usage dialect.Field
	r.Pick(data, "type", "index", "delta", "content_block", "message", "usage").
		Into(&kind, &position, &delta, &block, &message, &usage)
	switch index := position.Index(); string(kind.Text()) {
	case "content_block_delta":
		r.delta(r.open[index], delta)
	case "content_block_start":
		r.start(index, r.Tree(block))
	case "content_block_stop":
		r.stop(index)
	case "message_start":
		r.message(r.Tree(message))
	case "message_delta":
		r.message(r.Tree(delta).With("usage", r.Tree(usage)))
	case "message_stop":
		r.Done = true
	default:
		if dialect.IsError(data) {
			r.Fail(dialect.ReadError(0, data))
		}
	}
}

// message reads a whole message, or what a stream says of it as it starts and ends.
func (r *reader) message(message *ordered.Value) {
	for i, fields := range message.List("content") {
		r.start(i, fields)
		r.stop(i)
	}
	r.Count(usageOf(message.Get("usage")))
	var all dialect.Usage // the top level leaves out a compaction, or a model that was fallen back from
	for _, iteration := range message.List("usage", "iterations") {
		u := usageOf(iteration)
		all.Input, all.Output, all.Cached = all.Input+u.Input, all.Output+u.Output, all.Cached+u.Cached
	}
	r.Count(all)
	if reason := message.Str("stop_reason"); reason == "pause_turn" {
		r.End(dialect.Paused)
	} else if r.End(dialect.FinishOf(reason)); r.Finish == dialect.Refused {
		r.AddPlain(&r.Refusal, message.Str("stop_details", "explanation"))
	}
}

func usageOf(usage *ordered.Value) dialect.Usage {
	cached := usage.Int("cache_read_input_tokens")
	return dialect.Usage{
		Input: usage.Int("input_tokens") + usage.Int("cache_creation_input_tokens") + cached, Cached: cached,
		Output: usage.Int("output_tokens"), Reasoning: usage.Int("output_tokens_details", "thinking_tokens"),
	}
}

func (r *reader) start(index int, fields *ordered.Value) {
	if !fields.Is(ordered.Object) || !r.Charge(len(fields.JSON())) {
		return
	}
	b := &block{fields: fields, thinking: dialect.Run{Kind: dialect.Reasoning}}
	r.open[index] = b
	switch fields.Str("type") {
	case "text":
		r.Keep(dialect.Text, nil)
		r.AddPlain(&r.Text, fields.Str("text"))
	case "thinking":
		r.AddPlain(&b.thinking, fields.Str("thinking"))
	case "tool_use":
		b.call = r.BeginCall(fields.Str("id"), fields.Str("name"), fields.With("type", nil, "id", nil, "name", nil, "input", nil))
	}
}

func (r *reader) delta(b *block, delta dialect.Field) {
	r.Members(delta.Object(), func(key []byte, value dialect.Field) {
		switch {
		case string(key) == "text":
			r.Add(&r.Text, value.Text())
		case b == nil:
		case string(key) == "partial_json" && b.call != nil:
			r.AddArguments(b.call, value)
		case string(key) == "partial_json":
			r.Add(&b.input, value.Text())
		case string(key) == "thinking":
			r.Add(&b.thinking, value.Text())
		case string(key) == "signature":
			r.Add(&b.signature, value.Text())
		}
	})
}

// stop ends a block. Those of the vendor's own are kept only now, because half
// of one cannot be sent back.
func (r *reader) stop(index int) {
	b := r.open[index]
	if b == nil {
		return
	}
	delete(r.open, index)
	switch fields := b.fields; fields.Str("type") {
	case "text":
	case "tool_use":
		if input := fields.Get("input"); len(b.call.Arguments.Bytes()) == 0 && input.Given() && (input.Text != "" || len(input.Items) > 0) {
			r.AddPlain(&b.call.Arguments, cmp.Or(input.Str(), string(input.JSON()))) // it came whole; from some gateways, in a string
		}
	case "thinking":
		fields.Put("thinking", b.thinking.String(), "signature", fields.Str("signature")+b.signature.String())
		fallthrough
	case "redacted_thinking":
		r.Keep(dialect.Reasoning, fields)
	default:
		if input, err := ordered.Parse(b.input.Bytes()); err == nil {
			fields.Put("input", input)
		}
		r.Keep(dialect.Vendor, fields)
	}
}

func (*reader) Close() *ordered.Value { return nil }
