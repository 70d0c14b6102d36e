package dialect

import (
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// Usage counts an answer's tokens.
type Usage = relay.Usage

// AddOpenAIUsage adds extra to the usage in a response of OpenAI's. Its APIs differ only
// in their names for the input's tokens and the output's.
func AddOpenAIUsage(usage *ordered.Value, extra Usage, input, output string) {
	relay.Count(usage, extra.Input, input)
	relay.Count(usage, extra.Output, output)
	relay.Count(usage, extra.Input+extra.Output, "total_tokens")
	relay.Count(usage, extra.Cached, input+"_details", "cached_tokens")
	relay.Count(usage, extra.Reasoning, output+"_details", "reasoning_tokens")
}

// Finish says how an answer ended. It is empty until the vendor says.
type Finish string

// The ways to end.
const (
	Stop    Finish = "stop"
	Length  Finish = "length"
	Refused Finish = "refused"
	Cut     Finish = "cut"
	Paused  Finish = "paused" // the vendor asks to be sent the answer so far, and will go on
)

// Count notes running totals; zero means that the vendor did not say.
func (a *Answer) Count(u Usage) {
	was := a.Usage
	a.Usage = Usage{
		Input: max(was.Input, u.Input), Output: max(was.Output, u.Output),
		Cached: max(was.Cached, u.Cached), Reasoning: max(was.Reasoning, u.Reasoning),
	}
}

// FinishOf reads a reason for finishing. Gateways pass on one vendor's in another's
// dialect, so the words of all are known.
func FinishOf(reason string) Finish {
	reason, _, _ = strings.Cut(reason, ":") // as in "content_filter: RECITATION"
	switch strings.ToLower(reason) {
	case "", "null":
		return ""
	case "stop", "tool_calls", "tool_call", "function_call", "end_turn", "tool_use", "stop_sequence",
		"completed", "complete", "eos", "eos_token", "end":
		return Stop
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return Length
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content", "sensitive":
		return Refused
	}
	return Cut
}

// End notes how the vendor says that the answer ended. Bad news may follow good, as
// from a late content filter, but is never taken back.
func (a *Answer) End(finish Finish) {
	if finish != "" && (a.Finish == "" || a.Finish == Stop || finish == Refused) {
		a.Finish = finish
	}
}
