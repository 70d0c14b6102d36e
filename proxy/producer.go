package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/store"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

var errNoMemory = errors.New(noMemory.Message)

// A producer runs one stream into its journal, and sees that it gets one ending.
type producer struct {
	log     *slog.Logger
	metrics *metrics
	running *counter     // which counts this producer until it has finished
	store   *store.Store // nil if the stream is in none

	stream   *store.Stream
	task     string
	ctx      context.Context
	cancel   context.CancelCauseFunc
	lease    lease
	bodySize int
	began    time.Time
	showing  bool // there has been a partial
}

func (p *Proxy) newProducer(o *startRequest, bodySize int) (*producer, *refusal) {
	if !o.held.grow(bodySize+1, newWork) { // an empty body too needs room for its answer
		return nil, noMemory
	}
	if !p.streams.enter(p.limits.Streams) {
		return nil, manyStreams
	}
	if p.draining.Load() { // checked after counting, so that a shutdown either refuses this stream or waits for it
		p.streams.leave()
		return nil, shuttingDown
	}
	pr := &producer{log: p.log, metrics: p.metrics, running: &p.streams, task: o.task, lease: o.held.take(), bodySize: bodySize, began: time.Now()}
	pr.ctx, pr.cancel = context.WithCancelCause(p.producing)
	pr.stream = store.NewStream(pr.cancel)
	return pr, nil
}

func (p *producer) run(run stream.Run) { p.finish(p.record(run)) }

// record writes a run's events to the journal, and returns its ending.
func (p *producer) record(run stream.Run) (result *stream.Result, failure *stream.Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			logPanic(p.log, cause)
			result, failure = nil, &stream.Failure{Code: stream.Lost, Message: "the server failed"}
		}
	}()
	for event, err := range run(p.ctx) {
		switch {
		case err != nil:
			return nil, p.explain(err)
		case event.Kind == stream.Done:
			return compacted(*event.Result), nil
		case event.Kind == stream.Partial && !p.showing:
			p.showing = true
			p.metrics.firstPartial.WithLabelValues(p.task).Observe(time.Since(p.began).Seconds())
		}
		if size := p.stream.Append(recordsOf(event)...); !p.lease.grow(p.bodySize+size, producers) {
			p.cancel(errNoMemory)
		}
	}
	return nil, &stream.Failure{Code: stream.Lost, Message: "the stream stopped without an ending"}
}

// logPanic leaves out the panic's value, which may quote an answer.
func logPanic(log *slog.Logger, cause any) {
	log.Error("panic", "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
}

// compacted removes the whitespace from a result's value. Readers rely on there
// being none, and a task written in Go may return any JSON.
func compacted(result stream.Result) *stream.Result {
	var value bytes.Buffer
	if err := json.Compact(&value, result.Value); err != nil {
		panic(err)
	}
	result.Value = value.Bytes()
	return &result
}

// explain returns a run's error as a failure that names the proxy's own reason, if
// the proxy cancelled it.
func (p *producer) explain(err error) *stream.Failure {
	failure := stream.Failure{Code: stream.Upstream, Message: err.Error(), Err: err}
	given, ok := errors.AsType[*stream.Failure](err)
	if ok {
		failure = *given
	}
	cause := context.Cause(p.ctx)
	if cause == nil || ok && failure.Code != stream.Cancelled {
		return &failure
	}
	failure.Code, failure.Message = stream.Cancelled, cause.Error()
	if errors.Is(cause, errShutdown) {
		failure.Code = stream.Lost
	} else if errors.Is(cause, errNoMemory) {
		failure.Code = stream.TooLarge
	}
	return &failure
}

// finish gives the stream its ending: a result or a failure.
func (p *producer) finish(result *stream.Result, failure *stream.Failure) {
	defer p.running.leave()
	p.cancel(nil)
	p.lease.release()
	if result != nil {
		p.report("done", result.Attempts, result.Usage)
		p.metrics.countFixes(result)
		p.stream.Append(doneRecords(result)...)
	} else {
		var status []slog.Attr
		if e, ok := errors.AsType[*upstream.Error](failure); ok {
			status = append(status, slog.Int("upstream_status", e.Status))
		}
		p.report(string(failure.Code), failure.Attempts, failure.Usage, status...)
		p.stream.Append(failedRecord(failure))
	}
	if p.store != nil {
		p.store.End(p.stream)
	}
}

// report counts and logs an ending. It logs no message: those of a validator and
// of an upstream may quote the answer or the prompt.
func (p *producer) report(outcome string, attempts int, usage upstream.Usage, more ...slog.Attr) {
	took := time.Since(p.began)
	p.metrics.countEnding(p.task, outcome, attempts, usage, took)
	p.log.LogAttrs(p.ctx, slog.LevelInfo, "stream ended", append([]slog.Attr{
		slog.String("stream", p.stream.ID[:6]), slog.String("task", p.task), slog.String("outcome", outcome), slog.Int("attempts", attempts),
		slog.Int("input_tokens", usage.InputTokens), slog.Int("output_tokens", usage.OutputTokens), slog.Duration("took", took),
	}, more...)...)
}
