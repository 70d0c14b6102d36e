package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A tracer makes spans with the names of OpenTelemetry's conventions for generative AI.
// With tracing off it is nil, and so is each job's trace, whose methods then do nothing.
type tracer struct {
	trace.Tracer
	content bool
}

func newTracer(c Config) *tracer {
	if c.Traces == nil {
		return nil
	}
	return &tracer{c.Traces.Tracer("github.com/streamproxy/streamproxy/proxy"), c.TraceContent}
}

// A jobTrace is the span of one job, with a child for each call.
type jobTrace struct {
	*tracer
	caller trace.SpanContext
	span   trace.Span
}

func (t *tracer) prepare(header http.Header) *jobTrace {
	if t == nil {
		return nil
	}
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
	return &jobTrace{tracer: t, caller: trace.SpanContextFromContext(ctx)}
}

func (t *jobTrace) start(ctx context.Context, j *job) context.Context {
	if t == nil {
		return ctx
	}
	if !trace.SpanContextFromContext(ctx).IsValid() { // or else a middleware has begun a span under the caller's
		ctx = trace.ContextWithRemoteSpanContext(ctx, t.caller)
	}
	ctx, t.span = t.Start(ctx, strings.TrimSpace("stream "+j.ending.Task), trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(j.began))
	return ctx
}

// end ends the job's span, and gives the ending its id.
func (t *jobTrace) end(e *Ending) {
	if t == nil {
		return
	}
	if id := t.span.SpanContext(); id.IsValid() {
		e.Trace = id.TraceID().String()
	}
	// The usage is on the calls alone, since a backend adds up that of all spans.
	set(t.span, "streamproxy.stream", e.Stream, "streamproxy.task", e.Task, "streamproxy.outcome", e.Outcome, "streamproxy.reason", e.Reason,
		"streamproxy.keywords", strings.Join(e.Keywords, ","), "user.id", e.Subject)
	t.span.SetAttributes(attribute.Int("streamproxy.attempts", e.Attempts))
	if e.Outcome != "done" && e.Outcome != "relayed" {
		fail(t.span, e.Outcome)
	}
	t.span.End()
}

func (t *jobTrace) startCall(ctx context.Context, r *upstream.Request) (context.Context, trace.Span) {
	if t == nil {
		return ctx, nil
	}
	ctx, span := t.Start(ctx, strings.TrimSpace("chat "+clip(r.Model)), trace.WithSpanKind(trace.SpanKindClient))
	set(span, "gen_ai.operation.name", "chat", "gen_ai.request.model", clip(r.Model))
	if r.Schema != nil {
		set(span, "gen_ai.output.type", "json")
	}
	if t.content && span.IsRecording() {
		set(span, "streamproxy.request.body", excerpt(string(r.Body)))
		if r.System != "" {
			set(span, "gen_ai.system_instructions", string(encode(partsOf(upstream.Message{Text: r.System}))))
		}
		if len(r.Messages) > 0 {
			set(span, "gen_ai.input.messages", messagesOf(r.Messages, ""))
		}
	}
	return ctx, span
}

// providers has the conventions' names of the vendors whose hosts are known.
var providers = map[string]string{
	"api.openai.com": "openai", "api.anthropic.com": "anthropic", "generativelanguage.googleapis.com": "gcp.gemini",
	"api.deepseek.com": "deepseek", "api.groq.com": "groq", "api.mistral.ai": "mistral_ai", "api.x.ai": "x_ai",
}

func (t *jobTrace) endCall(span trace.Span, reply *upstream.Reply, err error) {
	if t == nil {
		return
	}
	host := reply.Host
	if name, port, err := net.SplitHostPort(host); err == nil {
		number, _ := strconv.Atoi(port)
		host = name
		span.SetAttributes(attribute.Int("server.port", number))
	}
	set(span, "gen_ai.provider.name", cmp.Or(providers[host], host), "server.address", host,
		"gen_ai.response.model", clip(reply.Model), "streamproxy.request_id", clip(reply.RequestID))
	span.SetAttributes(
		attribute.Int("gen_ai.usage.input_tokens", reply.Usage.InputTokens), attribute.Int("gen_ai.usage.output_tokens", reply.Usage.OutputTokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", reply.Usage.CachedTokens), attribute.Int("gen_ai.usage.reasoning.output_tokens", reply.Usage.ReasoningTokens),
		attribute.Bool("streamproxy.usage.estimated", reply.Usage.Estimated), attribute.Int("streamproxy.requests", max(reply.Requests, 1)),
	)
	if reply.Finish != "" {
		span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(reply.Finish)}))
	}
	if t.content && span.IsRecording() && reply.Role != "" {
		set(span, "gen_ai.output.messages", messagesOf([]upstream.Message{reply.Message}, reply.Finish))
	}
	if err != nil {
		fail(span, errorType(err))
	}
	span.End()
}

// errorType names a call's error without its message, which may quote the prompt.
func errorType(err error) string {
	vendor, _ := errors.AsType[*upstream.Error](err)
	switch {
	case vendor != nil && vendor.Status != 0:
		return strconv.Itoa(vendor.Status)
	case errors.Is(err, upstream.ErrSilent), errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	}
	return "upstream"
}

func fail(span trace.Span, kind string) {
	set(span, "error.type", kind)
	span.SetStatus(codes.Error, kind)
}

// set takes names and values, and sets those that are not empty.
func set(span trace.Span, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			span.SetAttributes(attribute.String(pairs[i], pairs[i+1]))
		}
	}
}

// maxContent is about the most text in one attribute. Spans wait in a queue that no limit counts.
const maxContent = 16 << 10

func excerpt(text string) string { return firstBytes(text, maxContent) }

// messagesOf returns as many of the last messages as fit, in the conventions' JSON.
func messagesOf(messages []upstream.Message, finish upstream.Finish) string {
	var list []json.RawMessage
	for size := 0; len(list) < len(messages) && size < maxContent; size += len(list[0]) {
		m := messages[len(messages)-1-len(list)]
		message := map[string]any{"role": cmp.Or(m.Role, "user"), "parts": partsOf(m)}
		if finish != "" {
			message["finish_reason"] = finish
		}
		list = append([]json.RawMessage{encode(message)}, list...)
	}
	return string(encode(list))
}

func partsOf(m upstream.Message) []map[string]string {
	parts, size := []map[string]string{}, len(m.Text)
	if m.Text != "" {
		parts = append(parts, map[string]string{"type": "text", "content": excerpt(m.Text)})
	}
	for i := 0; i < len(m.Calls) && size < maxContent; i++ {
		call := m.Calls[i]
		parts = append(parts, map[string]string{"type": "tool_call", "id": clip(call.ID), "name": clip(call.Name), "arguments": excerpt(call.Arguments)})
		size += len(call.Arguments) + len(call.Name) + len(call.ID)
	}
	return parts
}
