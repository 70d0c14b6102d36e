package gemini

import (
	"cmp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

type reader struct {
	*dialect.Answer
	inText    bool       // the last part was text, which the next continues
	arguments *arguments // of the call that is being streamed, if any
}

func newReader(a *dialect.Answer, _ dialect.Request) dialect.Reader { return &reader{Answer: a} }

func (r *reader) Whole(body []byte) bool {
	r.Event(body)
	response := ordered.Trusted(body)
	return cmp.Or(response.Get("candidates"), response.Get("promptFeedback")) != nil
}

// Event reads a response of its own: each event is one.
func (r *reader) Event(data []byte) {
	var candidates, usage, feedback, failure dialect.Field
	r.Pick(data, "candidates", "usageMetadata", "promptFeedback", "error").Into(&candidates, &usage, &feedback, &failure)
	r.count(usage)
	r.Elements(candidates, r.candidate)
	if reason := r.Member(feedback.Object(), "blockReason"); !reason.Empty() {
		r.AddPlain(&r.Refusal, "the prompt was blocked: "+reason.String())
		r.End(dialect.Refused)
	}
	if failure.Object() != nil {
		r.Fail(dialect.ReadError(0, data))
	}
}

func (r *reader) count(usage dialect.Field) {
	var prompt, tools, cached, answer, thoughts dialect.Field
	r.Pick(usage.Object(), "promptTokenCount", "toolUsePromptTokenCount", "cachedContentTokenCount", "candidatesTokenCount", "thoughtsTokenCount").
		Into(&prompt, &tools, &cached, &answer, &thoughts)
	n := func(count dialect.Field) int { return max(count.Index(), 0) }
	r.Count(dialect.Usage{Input: n(prompt) + n(tools), Cached: n(cached), Output: n(answer) + n(thoughts), Reasoning: n(thoughts)})
}

func (r *reader) candidate(candidate dialect.Field) {
	var index, content, finish, message dialect.Field
	r.Pick(candidate.Object(), "index", "content", "finishReason", "finishMessage").Into(&index, &content, &finish, &message)
	if index.Index() > 0 {
		return
	}
	r.Elements(r.Member(content.Object(), "parts"), r.part)
	switch reason := finish.String(); reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.End(dialect.Stop)
	case "MAX_TOKENS", "CONTINUATION":
		r.End(dialect.Length)
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"PUP_LIMITED_DISABLED", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		r.AddPlain(&r.Refusal, cmp.Or(message.String(), "the answer was blocked: "+reason))
		r.End(dialect.Refused)
	case "MALFORMED_FUNCTION_CALL":
		r.Fail(&dialect.Error{Code: reason, Message: cmp.Or(message.String(), "the function call is malformed"), Invalid: &dialect.Turn{Role: "assistant"}, OfCalls: true})
	case "MISSING_THOUGHT_SIGNATURE":
		r.Fail(&dialect.Error{Code: reason, Message: cmp.Or(message.String(), "a turn of the request lacks its thought signature")})
	default:
		r.End(dialect.Cut)
	}
}

// part reads a part. Its signature, if it has one, must go back on a part like it.
func (r *reader) part(part dialect.Field) {
	var text, thought, call, signed dialect.Field
	r.Pick(part.Object(), "text", "thought", "functionCall", "thoughtSignature").Into(&text, &thought, &call, &signed)
	signature := ordered.Optional(signed.String())
	switch isThought := string(thought.Data) == "true"; {
	case call.Object() != nil:
		r.call(call, signature)
		r.inText = false
	case isThought && signature == nil:
		r.Add(&r.Thought, text.Text())
	case isThought:
		r.Add(&r.Thought, text.Text())
		r.Keep(dialect.Reasoning, r.Tree(part))
	case !text.Empty():
		if signature != nil || !r.inText {
			r.Keep(dialect.Text, ordered.NewObject("thoughtSignature", signature))
		}
		r.Add(&r.Text, text.Text())
		r.inText = true
	case signature != nil || text.Text() == nil && len(part.Object()) > len("{}"): // such as code that Google ran
		r.Keep(dialect.Vendor, r.Tree(part))
		r.inText = false
	}
}

// call reads a whole call, or a step of a streamed one: that opens with its name, and
// goes on until a step does not say willContinue.
func (r *reader) call(call dialect.Field, signature *ordered.Value) {
	r.Changed()
	var name, id, args, steps, continues dialect.Field
	r.Pick(call.Object(), "name", "id", "args", "partialArgs", "willContinue").Into(&name, &id, &args, &steps, &continues)
	if name, id := name.String(), id.String(); name != "" {
		r.closeCall()
		fields := ordered.NewObject("functionCall", ordered.NewObject("id", ordered.Optional(id)).OrNil())
		r.arguments = &arguments{answer: r.Answer, call: r.BeginCall(id, name, fields)}
	}
	if r.arguments == nil {
		if !args.Empty() || !steps.Empty() {
			r.Broken()
		}
		return
	}
	if c := r.arguments.call; signature != nil && r.Charge(len(signature.Text)) {
		c.Fields.Put("thoughtSignature", signature)
	}
	if len(args.Object()) > len("{}") {
		r.AddArguments(r.arguments.call, args)
	}
	if r.Elements(steps, r.arguments.add); string(continues.Data) != "true" {
		r.closeCall()
	}
}

func (r *reader) closeCall() {
	if r.arguments != nil {
		r.arguments.close()
	}
	r.arguments = nil
}

// Close ends a streamed call whose closing step never came, if the answer is complete.
func (r *reader) Close() *ordered.Value {
	if r.Finish == dialect.Stop {
		r.closeCall()
	}
	return nil
}
