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
	f := r.Pick(data, "candidates", "usageMetadata", "promptFeedback", "error")
	candidates, usage, feedback, failure := f[0], f[1], f[2], f[3]
	n := r.Pick(usage.Object(), "promptTokenCount", "toolUsePromptTokenCount", "cachedContentTokenCount", "candidatesTokenCount", "thoughtsTokenCount")
	count := func(i int) int { return max(n[i].Index(), 0) }
	r.Count(dialect.Usage{Input: count(0) + count(1), Cached: count(2), Output: count(3) + count(4), Reasoning: count(4)})
	r.Elements(candidates, r.candidate)
	if reason := r.Pick(feedback.Object(), "blockReason")[0]; !reason.Empty() {
		r.AddPlain(&r.Refusal, "the prompt was blocked: "+reason.String())
		r.End(dialect.Refused)
	}
	if failure.Object() != nil {
		r.Fail(dialect.ReadError(0, data))
	}
}

func (r *reader) candidate(candidate dialect.Field) {
	f := r.Pick(candidate.Object(), "index", "content", "finishReason", "finishMessage")
	if f[0].Index() > 0 {
		return
	}
	r.Elements(r.Pick(f[1].Object(), "parts")[0], r.part)
	switch reason := f[2].String(); reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.End(dialect.Stop)
	case "MAX_TOKENS", "CONTINUATION":
		r.End(dialect.Length)
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"PUP_LIMITED_DISABLED", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		r.AddPlain(&r.Refusal, cmp.Or(f[3].String(), "the answer was blocked: "+reason))
		r.End(dialect.Refused)
	case "MALFORMED_FUNCTION_CALL":
		r.Fail(&dialect.Error{Code: reason, Message: cmp.Or(f[3].String(), "the function call is malformed"), Invalid: &dialect.Turn{Role: "assistant"}, OfCalls: true})
	case "MISSING_THOUGHT_SIGNATURE":
		r.Fail(&dialect.Error{Code: reason, Message: cmp.Or(f[3].String(), "a turn of the request lacks its thought signature")})
	default:
		r.End(dialect.Cut)
	}
}

// part reads a part. Its signature, if it has one, must go back on a part like it.
func (r *reader) part(part dialect.Field) {
	f := r.Pick(part.Object(), "text", "thought", "functionCall", "thoughtSignature")
	text, call, signature := f[0], f[2], ordered.Optional(f[3].String())
	switch isThought := string(f[1].Data) == "true"; {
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
	f := r.Pick(call.Object(), "name", "id", "args", "partialArgs", "willContinue")
	if name, id := f[0].String(), f[1].String(); name != "" {
		r.closeCall()
		fields := ordered.NewObject("functionCall", ordered.NewObject("id", ordered.Optional(id)).OrNil())
		r.arguments = &arguments{answer: r.Answer, call: r.BeginCall(id, name, fields)}
	}
	if r.arguments == nil {
		if !f[2].Empty() || !f[3].Empty() {
			r.Broken()
		}
		return
	}
	if c := r.arguments.call; signature != nil && r.Charge(len(signature.Text)) {
		c.Fields.Put("thoughtSignature", signature)
	}
	if len(f[2].Object()) > len("{}") {
		r.AddArguments(r.arguments.call, f[2])
	}
	if r.Elements(f[3], r.arguments.add); string(f[4].Data) != "true" {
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
