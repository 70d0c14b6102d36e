package proxy

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An Ending is the record of one stream, from which to bill it or to see why it failed.
// It has no message, since those of a validator or an upstream may quote a prompt or
// an answer.
type Ending struct {
	Stream  string // the first six characters of the id, if the stream has one
	Subject string // the [User] who started it, if any
	Task    string // empty for a request of the caller's own
	Outcome string // "done", a failure's code, or "relayed" for a request that was only passed on
	Reason  string // why it was only relayed
	Took    time.Duration
	Trace   string // the id of its trace, if it is traced

	Attempts int
	Keywords []string // the schema keywords that failed in any attempt, such as "required"

	Model, Upstream, RequestID string         // those of the last call
	Usage                      upstream.Usage // over all calls
	Calls                      []Call

	UpstreamStatus int    // if an upstream failed: its HTTP status,
	UpstreamCode   string // and its name for the cause
}

// A Call is one answer that a model was asked for, with its retries and fallbacks.
type Call struct {
	Model     string         `json:"model"`
	Upstream  string         `json:"upstream"`   // the host
	RequestID string         `json:"request_id"` // the vendor's
	Usage     upstream.Usage `json:"usage"`
}

// clip bounds a name that a caller or a vendor chose.
func clip(name string) string { return firstBytes(name, 200) }

// firstBytes returns at most n bytes of text as valid UTF-8, detached from the text around them.
func firstBytes(text string, n int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), n)], ""))
}

func (e *Ending) addCall(r *upstream.Reply) {
	e.Model, e.Upstream, e.RequestID = clip(r.Model), r.Host, clip(r.RequestID)
	e.Calls = append(e.Calls, Call{e.Model, e.Upstream, e.RequestID, r.Usage})
	e.Usage.Add(r.Usage)
}

func (e *Ending) addKeywords(problems []schema.Problem) {
	for _, p := range problems {
		if p.Keyword != "" && !slices.Contains(e.Keywords, p.Keyword) {
			e.Keywords = append(e.Keywords, p.Keyword)
		}
	}
}

// end records a begun job's result or, if that is nil, its failure.
func (j *job) end(result *stream.Result, failure *stream.Failure) {
	j.report(func(e *Ending) {
		if result != nil {
			e.Outcome, e.Attempts = "done", result.Attempts
			e.Usage, e.Model = cmp.Or(result.Usage, e.Usage), cmp.Or(e.Model, clip(result.Model))
			j.proxy.metrics.countFixes(result)
			return
		}
		e.Outcome, e.Attempts = string(failure.Code), failure.Attempts
		e.Usage, e.Model = cmp.Or(failure.Usage, e.Usage), cmp.Or(e.Model, clip(failure.Model))
		e.addKeywords(failure.Errors)
		if cause := failure.Upstream; cause != nil {
			e.UpstreamStatus, e.UpstreamCode = cause.Status, clip(cause.Code)
		}
	})
}

// endRelayed records a begun job that was only passed on, and the upstream's status.
// The reason is logged, so it must not quote the request.
func (j *job) endRelayed(reason string, status int) {
	j.report(func(e *Ending) {
		if e.Outcome, e.Reason = "relayed", reason; status >= 400 {
			e.UpstreamStatus = status
		}
	})
}

// report completes the ending, and gives it to the metrics, the log and OnEnd.
func (j *job) report(complete func(*Ending)) {
	j.mu.Lock()
	e := j.ending
	j.mu.Unlock()
	complete(&e)
	e.Took = time.Since(j.began)
	p := j.proxy
	j.trace.end(&e)
	p.metrics.countEnding(&e)
	e.log(j.ctx, p.log)
	if p.config.OnEnd != nil {
		defer func() {
			if cause := recover(); cause != nil {
				logPanic(p.log, cause)
			}
		}()
		p.config.OnEnd(e)
	}
}

func (e *Ending) log(ctx context.Context, log *slog.Logger) {
	attrs := append(make([]slog.Attr, 0, 20),
		slog.String("stream", e.Stream), slog.String("task", e.Task), slog.String("outcome", e.Outcome), slog.Int("attempts", e.Attempts),
		slog.Int("input_tokens", e.Usage.InputTokens), slog.Int("output_tokens", e.Usage.OutputTokens), slog.Duration("took", e.Took))
	for _, a := range [...]slog.Attr{
		slog.String("subject", e.Subject), slog.String("model", e.Model), slog.String("upstream", e.Upstream), slog.String("request_id", e.RequestID),
		slog.Int("cached_tokens", e.Usage.CachedTokens), slog.Int("reasoning_tokens", e.Usage.ReasoningTokens), slog.Bool("estimated", e.Usage.Estimated),
		slog.String("keywords", strings.Join(e.Keywords, ",")), slog.String("reason", e.Reason), slog.String("trace", e.Trace),
		slog.Int("upstream_status", e.UpstreamStatus), slog.String("upstream_code", e.UpstreamCode),
	} {
		if v := a.Value; !v.Equal(slog.StringValue("")) && !v.Equal(slog.IntValue(0)) && !v.Equal(slog.BoolValue(false)) {
			attrs = append(attrs, a)
		}
	}
	if len(e.Calls) > 1 {
		attrs = append(attrs, slog.Any("calls", e.Calls))
	}
	log.LogAttrs(ctx, slog.LevelInfo, "stream ended", attrs...)
}
