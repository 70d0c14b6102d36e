package dropin

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// endWith sends the rest of the response, with the valid answer in it.
func (x *Exchange) endWith(result *stream.Result) Ending {
	final := relay.Turn{Texts: []string{result.Message.Text}}
	for _, call := range result.Message.Calls {
		final.Calls = append(final.Calls, relay.ToolCall(call))
	}
	if result.FixCount == 0 && result.Attempts == 1 && !x.relay.Live() {
		x.keepSpelling(&final)
	}
	err := x.checkRemark(result)
	if err == nil {
		err = x.relay.Finish(final, summaryOf(result), x.uncounted(result.Usage, result.Calls))
	}
	if err != nil {
		return x.endWithout(&stream.Failure{
			Code: stream.Invalid, Message: err.Error(), Err: err,
			Attempts: result.Attempts, Usage: result.Usage, Calls: result.Calls, Model: result.Model,
		})
	}
	return Ending{Result: result}
}

// checkRemark refuses broken JSON beside calls. Package stream takes that for a remark, but
// an SDK that has sent a schema takes all text for the answer.
func (x *Exchange) checkRemark(result *stream.Result) error {
	isAnswer := func(part *ordered.Value) bool { return part.Str("type") == "json" }
	if len(result.Message.Calls) > 0 && x.relay.IsJSON(result.Message.Text) && !slices.ContainsFunc(ordered.Trusted(result.Value).Items, isAnswer) {
		return errors.New("the JSON beside its calls is broken")
	}
	return nil
}

// keepSpelling puts back the model's own spacing and escapes, so that the next turn repeats
// its tokens and finds them in the vendor's cache.
func (x *Exchange) keepSpelling(final *relay.Turn) {
	keep := func(valid *string, written string) {
		if *valid != written {
			if value, err := ordered.Parse([]byte(written)); err == nil && string(value.JSON()) == *valid {
				*valid = written
			}
		}
	}
	written := x.relay.Written
	keep(&final.Texts[0], strings.Join(written.Texts, ""))
	for i := range min(len(final.Calls), len(written.Calls)) {
		keep(&final.Calls[i].Arguments, written.Calls[i].Arguments)
	}
}

// uncounted returns the part of all the calls' usage that the response does not count itself.
func (x *Exchange) uncounted(all upstream.Usage, calls int) relay.Usage {
	if calls <= 1 {
		return relay.Usage{}
	}
	own := x.relay.Usage
	return relay.Usage{
		Input: all.InputTokens - own.Input, Output: all.OutputTokens - own.Output,
		Cached: all.CachedTokens - own.Cached, Reasoning: all.ReasoningTokens - own.Reasoning,
	}
}

// endWithout ends a response that has no valid answer. One that has nothing to check, or is
// the model's own refusal, passes as it was written.
func (x *Exchange) endWithout(f *stream.Failure) Ending {
	refusal := f.Code == stream.Refused && f.Calls == x.host.calls && !x.beganJSON()
	if x.relay.Finished && (refusal || errors.Is(f, errNothingToCheck)) {
		if x.relay.Finish(x.relay.Written, summaryOf(&stream.Result{Attempts: f.Attempts}), x.uncounted(f.Usage, f.Calls)) == nil {
			if refusal {
				return Ending{Failure: f}
			}
			return Ending{}
		}
	}
	if f.Code != stream.Upstream || !x.relay.Reject() {
		x.fail(x.relay.Client, f)
	}
	return Ending{Failure: f}
}

// beganJSON reports whether the response has anything that an SDK could close and use.
func (x *Exchange) beganJSON() bool {
	written := x.relay.Written
	return len(written.Calls) > 0 || x.relay.WroteJSON() || x.relay.JudgesText && strings.Contains(strings.Join(written.Texts, ""), "{")
}

var statuses = map[stream.Code]int{
	stream.Upstream: http.StatusBadGateway, stream.Timeout: http.StatusGatewayTimeout,
	stream.Cancelled: http.StatusServiceUnavailable, stream.Lost: http.StatusServiceUnavailable,
}

const notValid = "the model's answer is not valid"

// fail sends a failure in the vendor's form: as the response, or as its last event.
func (x *Exchange) fail(client *relay.Client, f *stream.Failure) {
	failure := dialect.Failure{Status: cmp.Or(statuses[f.Code], http.StatusUnprocessableEntity), Code: string(f.Code), Message: f.Message}
	switch {
	case f.Code == stream.Upstream && x.relay.Finished:
		failure.Status, failure.Message = http.StatusUnprocessableEntity, notValid+", and asking for a repair failed: "+f.Message
	case f.Code == stream.Truncated && !x.relay.Finished: // its connection broke, so the SDK may try again
		failure.Status = http.StatusBadGateway
	case f.Code == stream.Invalid, f.Code == stream.Malformed, f.Code == stream.NoJSON:
		failure.Message = notValid + ": " + f.Message
	case f.Upstream != nil && f.Upstream.Code != "":
		failure.Code = f.Upstream.Code
	}
	problems := ordered.NewArray()
	for _, p := range f.Errors {
		problems.Items = append(problems.Items, ordered.NewObject("path", p.Path, "message", p.Message))
	}
	begun := client.Begun()
	name, body := x.dialect.Failure(failure, begun)
	if body.Put("streamproxy", ordered.NewObject("attempts", f.Attempts, "errors", problems)); begun {
		client.Event(name, body.JSON())
	} else {
		client.Respond(failure.Status, "application/json", body.JSON())
	}
}
