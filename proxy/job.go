package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A job is one request that calls a model, from its admission to its ending. It is
// the [stream.Host] of that request's streams. Every way in takes the same steps:
//
//	j, refused := p.admit(caller, task, r.Header) // access, rate and a share of memory
//	defer j.release()
//	body, refused := j.read(w, r)
//	run, err := client.Prepare(...) // with j as the Host; j.unprepared explains err
//	refused = j.begin(ctx)          // from here on it is an open stream, under j.ctx
//	j.end(result, failure)          // or j.endRelayed
type job struct {
	proxy   *Proxy
	caller  caller
	task    Task
	catalog *catalog // as it was at admission
	began   time.Time
	trace   *jobTrace            // nil without tracing
	addTurn func(*stream.Result) // to a result with parts; nil for a task, which adds its own

	ctx    context.Context // set by begin
	cancel context.CancelCauseFunc
	stop   func() // frees ctx

	mu       sync.Mutex
	lease    lease
	priority priority // forced once released
	denied   *refusal // why Reserve last said no
	ending   Ending   // as far as it is known
	showing  bool     // there has been a partial
}

// admit makes the checks that need no body. The task "" stands for a request of the
// caller's own to an upstream.
func (p *Proxy) admit(c caller, taskName string, header http.Header) (*job, *refusal) {
	catalog := p.catalog.Load()
	if refused := c.mayStart(taskName, catalog.tasks); refused != nil {
		return nil, refused
	}
	task, known := catalog.tasks[taskName]
	if taskName != "" && !known {
		return nil, refuse(http.StatusNotFound, "not_found", "there is no task named %.100q", taskName)
	}
	if refused := p.access.clients.countStart(c); refused != nil {
		return nil, refused
	}
	j := &job{proxy: p, caller: c, task: task, catalog: catalog, began: time.Now(), lease: p.ledger.lease(c), priority: newWork}
	j.ending = Ending{Subject: c.subject(), Task: taskName}
	if refused := j.lease.resize(streamCost+c.head, newWork); refused != nil {
		return nil, refused
	}
	j.trace = p.tracer.prepare(header)
	return j, nil
}

// upstream returns the upstream that the caller has named; "" is the default one.
func (j *job) upstream(name string) (*upstream.Upstream, *refusal) {
	switch u := j.catalog.upstreams[name]; {
	case u != nil:
		return u, nil
	case name == "":
		return nil, badRequest("there is no default upstream: name one with the option upstream")
	}
	return nil, badRequest("there is no upstream named %.100q", name)
}

// read returns the request's body, which is charged until the job is released.
func (j *job) read(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	limit := j.caller.maxRequest(j.task, &j.proxy.limits)
	if r.ContentLength > int64(limit) {
		return nil, tooLarge(limit)
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(j.proxy.limits.Stall)) // not every ResponseWriter has deadlines
	body, refused := j.lease.readBody(r.Body, r.ContentLength, limit)
	if refused == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return body, refused
}

// unprepared returns the refusal for the error of a Prepare, or nil for none.
func (j *job) unprepared(err error) *refusal {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case err == nil:
		return nil
	case j.denied != nil:
		return j.denied
	case errors.Is(err, stream.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "too_large", "%v", err)
	}
	return badRequest("%v", err)
}

var errDeadline = errors.New("the stream passed its deadline")

// begin counts the job among the open streams, and sets j.ctx. That ends with parent,
// at the deadline, or when a shutdown stops waiting.
func (j *job) begin(parent context.Context) *refusal {
	p := j.proxy
	j.mu.Lock()
	defer j.mu.Unlock()
	if refused := p.ledger.charge(&j.lease, amount{streams: 1}, newWork); refused != nil {
		return refused
	}
	if p.draining.Load() { // checked after counting, so that a shutdown either refuses this stream or waits for it
		return shuttingDown
	}
	j.priority = admitted
	parent = j.trace.start(parent, j)
	timed, stopTimer := context.WithTimeoutCause(parent, p.limits.Deadline, errDeadline)
	j.ctx, j.cancel = context.WithCancelCause(timed)
	unhook := context.AfterFunc(p.producing, func() { j.cancel(errShutdown) })
	j.stop = func() {
		unhook()
		stopTimer()
	}
	return nil
}

// release cancels j.ctx and gives back all that the job holds. It may be called again.
func (j *job) release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil {
		j.stop()
	}
	j.priority = forced
	j.lease.release()
}

// releaseUnbegun releases a job unless it has begun, for one that outlives its request.
func (j *job) releaseUnbegun() {
	if j.ctx == nil {
		j.release()
	}
}

// Reserve implements [stream.Host].
func (j *job) Reserve(n int) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.priority == forced {
		return n <= 0
	}
	refused := j.lease.resize(max(j.lease.size+n, 0), j.priority)
	if refused != nil {
		j.denied = refused
	}
	return refused == nil
}

// Call implements [stream.Host].
func (j *job) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	ctx, span := j.trace.startCall(ctx, &r)
	reply, err := upstream.Generate(ctx, m, r, yield)
	j.trace.endCall(span, &reply, err)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ending.addCall(&reply)
	return &reply, err
}

// note takes from an event what the metrics and the ending need.
func (j *job) note(e stream.Event) {
	switch {
	case e.Kind == stream.Partial && !j.showing:
		j.showing = true
		j.proxy.metrics.firstPartial.WithLabelValues(j.ending.Task).Observe(time.Since(j.began).Seconds())
	case e.Kind == stream.Repair:
		j.mu.Lock()
		defer j.mu.Unlock()
		j.ending.addKeywords(e.Errors)
	}
}

// explain returns a run's error as a failure that names the proxy's own reason, if
// the proxy stopped it.
func (j *job) explain(err error) *stream.Failure {
	failure := stream.Failure{Code: stream.Upstream, Message: err.Error(), Err: err}
	given, ok := errors.AsType[*stream.Failure](err)
	if ok {
		failure = *given
	}
	cause := context.Cause(j.ctx)
	if cause == nil || ok && failure.Code != stream.Cancelled && failure.Code != stream.Timeout {
		return &failure
	}
	failure.Code, failure.Message = stream.Cancelled, cause.Error()
	switch {
	case errors.Is(cause, errShutdown):
		failure.Code = stream.Lost
	case errors.Is(cause, errNoMemory):
		failure.Code = stream.TooLarge
	case errors.Is(cause, errDeadline):
		failure.Code, failure.Message = stream.Timeout, fmt.Sprintf("%v of %v", cause, j.proxy.limits.Deadline)
	}
	return &failure
}
