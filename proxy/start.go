package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/streamproxy/streamproxy/proxy/internal/store"
	"github.com/streamproxy/streamproxy/stream"
)

// A startRequest is an authorized request for a new stream, by either transport.
type startRequest struct {
	options
	caller  caller
	task    string // empty if the body is a request for an upstream
	maxBody int
	held    *lease // the body's memory, which the producer takes over
}

// authorize makes the checks that need no body.
func (p *Proxy) authorize(c caller, taskName string, o options, held *lease) (*startRequest, *refusal) {
	task, known := p.config.Tasks[taskName]
	switch {
	case !c.mayStart(taskName, p.config.Tasks):
		return nil, needsKey // whether or not there is such a task
	case taskName != "" && !known:
		return nil, refuse(http.StatusNotFound, "not_found", "there is no task named %.100q", taskName)
	case taskName != "" && (o.upstream != "" || o.RepairModel != ""):
		return nil, badRequest("a task has its own upstream and models")
	}
	if refused := p.access.clients.countStart(c); refused != nil {
		return nil, refused
	}
	maxBody := c.maxRequest(p.limits)
	if task.Public {
		maxBody = p.limits.PublicRequest
	}
	return &startRequest{options: o, caller: c, task: taskName, maxBody: maxBody, held: held}, nil
}

// prepare checks the body. It calls no model.
func (p *Proxy) prepare(o *startRequest, body []byte) (stream.Run, *refusal) {
	if len(body) > o.maxBody {
		return nil, tooLarge(o.maxBody)
	}
	if o.task == "" {
		upstream := p.config.Upstreams[o.upstream]
		if upstream == nil && o.upstream == "" {
			return nil, badRequest("there is no default upstream: name one with the option upstream")
		}
		if upstream == nil {
			return nil, badRequest("there is no upstream named %.100q", o.upstream)
		}
		return prepared(stream.Client{Upstream: upstream}.Prepare(stream.Request{Body: body, Options: o.Options}))
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return nil, badRequest("the input is not JSON: %v", err)
	}
	input, reply, err := o.format.Decode(body)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	o.format = reply
	return prepared(p.config.Tasks[o.task].Prepare(input, o.Options))
}

func prepared(run stream.Run, err error) (stream.Run, *refusal) {
	switch {
	case errors.Is(err, stream.ErrTooLarge):
		return nil, refuse(http.StatusRequestEntityTooLarge, "too_large", "%v", err)
	case err != nil:
		return nil, badRequest("%v", err)
	}
	return run, nil
}

// start begins a stream, and returns the caller's reader of it unless it is detached.
func (p *Proxy) start(ctx context.Context, o *startRequest, body []byte) (id string, r *reader, refused *refusal) {
	run, refused := p.prepare(o, body)
	if refused != nil {
		return "", nil, refused
	}
	producer, refused := p.newProducer(o, len(body))
	if refused != nil {
		return "", nil, refused
	}
	st := producer.stream
	// Nobody learns the id of a stream that cannot be resumed, so it needs no store.
	if o.detach || o.format.Resumable {
		producer.store = p.store
		if p.store.Add(ctx, st) != nil && o.detach {
			producer.finish(nil, &stream.Failure{Code: stream.Lost, Message: redisDown.Message})
			return "", nil, redisDown
		}
	}
	if !o.detach {
		r = p.newReader(st, o.caller, o.format)
		r.cancel = func() { producer.cancel(store.ErrCancelled) }
		r.leave = func() { producer.cancel(store.ErrUnread) }
		if producer.store != nil {
			p.store.Join(st)
			r.leave = func() { p.store.Leave(st) }
		}
	}
	go producer.run(run)
	return st.ID, r, nil
}
