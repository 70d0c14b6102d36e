package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/streamproxy/streamproxy/proxy/internal/store"
	"github.com/streamproxy/streamproxy/stream"
)

// prepare checks the body, and may change o's format to one that answers it. It calls no model.
func (j *job) prepare(o *options, body []byte) (stream.Run, *refusal) {
	o.Host = j
	limits := &j.proxy.limits
	if limit := j.caller.maxRequest(j.task, limits); len(body) > limit {
		return nil, tooLarge(limit)
	}
	if j.task.Prepare == nil {
		upstream, refused := j.upstream(o.upstream)
		if refused != nil {
			return nil, refused
		}
		run, err := j.prepareRequest(upstream, body, o.Options)
		return run, j.unprepared(err)
	}
	if o.upstream != "" || o.RepairModel != "" {
		return nil, badRequest("a task has its own upstream and models")
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	if !json.Valid(body) {
		return nil, badRequest("the input is not JSON: %v", json.Unmarshal(body, new(json.RawMessage)))
	}
	input, reply, err := o.format.Decode(body)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	if limit := j.caller.maxText(j.task, limits); len(body) > limit && j.task.Files != nil && len(body)-j.task.Files(input) > limit {
		return nil, tooLarge(limit)
	}
	o.format = reply
	run, err := j.task.Prepare(input, o.Options)
	return run, j.unprepared(err)
}

// start runs a job into a journal, and returns the caller's reader of it unless it is
// detached. Once the job has begun, it is the producer's to release.
func (p *Proxy) start(ctx context.Context, j *job, o options, body []byte) (id string, r *reader, refused *refusal) {
	// A stack keeps the greatest size that it has needed, and preparing needs more than either
	// the connection or the producer does. So it has a goroutine of its own.
	started := make(chan bool, 1)
	go func() {
		defer close(started)
		defer func() {
			if cause := recover(); cause != nil {
				logPanic(p.log, cause)
			}
		}()
		var run stream.Run
		var producer *producer
		if run, refused = j.prepare(&o, body); refused == nil {
			producer, refused = p.newProducer(ctx, j, &o)
		}
		if refused != nil {
			started <- true
			return
		}
		id, r = producer.feed.ID, producer.reader
		go producer.run(run)
		started <- true
	}()
	if !<-started {
		panic(http.ErrAbortHandler)
	}
	return id, r, refused
}

// newProducer begins a job, and makes its stream and the first reader.
func (p *Proxy) newProducer(ctx context.Context, j *job, o *options) (*producer, *refusal) {
	if refused := j.begin(context.WithoutCancel(ctx)); refused != nil {
		return nil, refused
	}
	cancel := j.cancel
	st := store.NewStream(cancel)
	st.Anonymous, j.ending.Stream = j.caller.anonymous(), st.ID[:6]
	// Nobody can come back to a stream that cannot be resumed, so it needs no store.
	producer := &producer{job: j, feed: p.feeds.hold(st, j.caller), stored: o.detach || o.format.Resumable}
	if producer.stored && p.store.Add(ctx, st) != nil && o.detach {
		producer.finish(nil, &stream.Failure{Code: stream.Lost, Message: redisDown.Message})
		producer.release()
		return nil, redisDown
	}
	if !o.detach {
		r := p.newReader(st, j.caller, o.format, p.ledger.lease(j.caller))
		producer.reader, r.base = r, connectionCost+j.caller.head
		r.lease.resize(r.base, forced) // the connection may outlast the job, which was admitted with room for it
		j.Reserve(-r.base)
		r.cancel = func() { cancel(store.ErrCancelled) }
		r.leave = func() { cancel(store.ErrUnread) }
		if producer.stored {
			p.store.Join(st)
			r.leave = func() { p.store.Leave(st) }
		}
	}
	return producer, nil
}
