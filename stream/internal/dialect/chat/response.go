package chat

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

type reader struct {
	*dialect.Answer
	calls

	unstreamed bool

	reasoning    dialect.Run
	reasoningKey string         // the name under which it came, and goes back
	details      []*detail      // OpenRouter's reasoning_details
	extra        *ordered.Value // Gemini's signature for the message
}

// A detail is one entry of reasoning_details, joined from its fragments.
type detail struct {
	fields *ordered.Value
	key    string // the member that grows, if any
	text   []byte
}

func newReader(a *dialect.Answer, _ dialect.Request) dialect.Reader {
	return &reader{Answer: a, reasoning: dialect.Run{Kind: dialect.Reasoning}}
}

func (r *reader) Whole(body []byte) bool {
	r.unstreamed = true
	r.Event(body)
	return ordered.Trusted(body).At("choices", "0", "message") != nil
}

func (r *reader) Event(data []byte) {
	var choices, usage, groq, failure, kind dialect.Field
	r.Pick(data, "choices", "usage", "x_groq", "error", "object").Into(&choices, &usage, &groq, &failure, &kind)
	if usage.Object() == nil {
		usage = r.Member(groq.Object(), "usage")
	}
	if counts := r.Tree(usage); counts != nil {
		r.Count(usageOf(counts))
	}
	r.Elements(choices, r.choice)
	if len(failure.Object()) > len("{}") || len(failure.Text()) > 0 || string(kind.Text()) == "error" { // the last is vLLM's
		r.Fail(dialect.ReadError(0, data))
	}
}

// usageOf goes by the total where it can, since some vendors leave reasoning out of the completion.
func usageOf(counts *ordered.Value) dialect.Usage {
	input, completion := counts.Int("prompt_tokens"), counts.Int("completion_tokens")
	output := max(completion, counts.Int("total_tokens")-input)
	return dialect.Usage{
		Input: input, Output: output,
		Cached:    cmp.Or(counts.Int("prompt_tokens_details", "cached_tokens"), counts.Int("prompt_cache_hit_tokens")),
		Reasoning: cmp.Or(counts.Int("completion_tokens_details", "reasoning_tokens"), output-completion),
	}
}

func (r *reader) choice(choice dialect.Field) {
	var index, delta, message, reason, native, failure dialect.Field
	r.Pick(choice.Object(), "index", "delta", "message", "finish_reason", "native_finish_reason", "error").
		Into(&index, &delta, &message, &reason, &native, &failure)
	if index.Index() > 0 {
		return
	}
	if delta.Object() != nil && !r.unstreamed {
		r.delta(delta, false)
	} else {
		r.delta(message, true)
	}
	r.End(dialect.FinishOf(reason.String()))
	if finish := dialect.FinishOf(native.String()); finish != dialect.Stop && finish != dialect.Cut { // OpenRouter's own can hide these
		r.End(finish)
	}
	if failure.Object() != nil {
		r.Fail(dialect.ReadError(0, failure.Data))
	}
}

// delta reads more of the message, or all of it.
func (r *reader) delta(delta dialect.Field, whole bool) {
	r.Members(delta.Object(), func(key []byte, value dialect.Field) {
		switch string(key) {
		case "content":
			r.Add(&r.Text, value.Text())
			r.contentParts(&r.Text, value)
		case "refusal":
			r.Add(&r.Refusal, value.Text())
		case "reasoning_content", "reasoning": // some engines send the same under both
			if r.reasoningKey == "" && len(value.Text()) > 0 {
				r.reasoningKey = string(key)
			}
			if r.reasoningKey == string(key) {
				r.Add(&r.reasoning, value.Text())
			}
		case "reasoning_details":
			r.Elements(value, r.detail)
		case "extra_content":
			if value.Object() != nil {
				r.extra = r.Tree(value)
			}
		case "tool_calls":
			r.Elements(value, func(fragment dialect.Field) { r.toolCall(fragment, whole) })
		case "function_call":
			r.function(-1, "", value, whole)
		}
	})
}

// contentParts reads content that is a list, as Mistral's is.
func (r *reader) contentParts(to *dialect.Run, list dialect.Field) {
	r.Elements(list, func(part dialect.Field) {
		var kind, text, thinking dialect.Field
		if r.Pick(part.Object(), "type", "text", "thinking").Into(&kind, &text, &thinking); string(kind.Text()) == "text" {
			r.Add(to, text.Text())
		} else if to == &r.Text {
			r.contentParts(&r.Thought, thinking)
		}
	})
}

func (r *reader) detail(fragment dialect.Field) {
	fields := r.Tree(fragment)
	if !r.Charge(len(fragment.Data)) || fields == nil {
		return
	}
	key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[fields.Str("type")]
	n := len(r.details)
	if n == 0 || key == "" || r.details[n-1].key != key || r.details[n-1].fields.Int("index") != fields.Int("index") {
		r.details = append(r.details, &detail{fields: fields, key: key})
	}
	d := r.details[len(r.details)-1]
	d.text = append(d.text, fields.Str(key)...)
	if signature := fields.Str("signature"); signature != "" {
		d.fields.Put("signature", signature)
	}
}

func (r *reader) Close() *ordered.Value {
	details := ordered.NewArray()
	for _, d := range r.details {
		if d.key != "" {
			d.fields.Put(d.key, string(d.text))
		}
		details.Items = append(details.Items, d.fields)
	}
	return ordered.NewObject(r.reasoningKey, ordered.Optional(r.reasoning.String()), "extra_content", r.extra, "reasoning_details", details.OrNil())
}
