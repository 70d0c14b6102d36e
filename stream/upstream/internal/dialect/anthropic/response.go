package anthropic

import (
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect"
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
	f := r.Pick(data, "type", "index", "delta", "content_block", "message", "usage")
	switch index, delta := f[1].Index(), f[2]; string(f[0].Text()) {
	case "content_block_delta":
		r.delta(r.open[index], delta)
	case "content_block_start":
		r.start(index, r.Tree(f[3]))
	case "content_block_stop":
		r.stop(index)
	case "message_start":
		r.message(r.Tree(f[4]))
	case "message_delta":
		r.message(r.Tree(delta).With("usage", r.Tree(f[5])))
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
	usage := message.Get("usage")
	cached := usage.Int("cache_creation_input_tokens") + usage.Int("cache_read_input_tokens")
	r.Count(dialect.Usage{InputTokens: usage.Int("input_tokens") + cached, OutputTokens: usage.Int("output_tokens")})
	if r.End(dialect.FinishOf(message.Str("stop_reason"))); r.Finish == dialect.Refused {
		r.AddPlain(&r.Refusal, message.Str("stop_details", "explanation"))
	}
}

func (r *reader) start(index int, fields *ordered.Value) {
	if !fields.Is(ordered.Object) || !r.Charge(len(fields.JSON())) {
		return
	}
	b := &block{fields: fields}
	r.open[index] = b
	switch fields.Str("type") {
	case "text":
		r.Keep(dialect.Text, nil)
		r.AddPlain(&r.Text, fields.Str("text"))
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
		if input := fields.Get("input").OrNil(); len(b.call.Arguments.Bytes()) == 0 && input.Is(ordered.Object) {
			r.AddPlain(&b.call.Arguments, string(input.JSON())) // it came whole
		}
	case "thinking":
		fields.Put("thinking", fields.Str("thinking")+b.thinking.String(), "signature", fields.Str("signature")+b.signature.String())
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
