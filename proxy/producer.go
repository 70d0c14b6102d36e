package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/stream"
)

var errNoMemory = errors.New("the stream needs more memory than the server has for it")

// A producer runs one job into a journal, and sees that it gets one ending.
type producer struct {
	job    *job
	feed   *feed
	reader *reader           // the one that started the stream, if any
	room   [1]journal.Record // for an event's records, as a rule
	stored bool              // the store has the stream
}

// run writes a run's events to the journal, up to its ending.
func (p *producer) run(run stream.Run) {
	j := p.job
	defer p.release()
	defer func() {
		message := "the stream stopped without an ending"
		if cause := recover(); cause != nil {
			logPanic(j.proxy.log, cause)
			message = "the server failed"
		}
		p.finish(nil, &stream.Failure{Code: stream.Lost, Message: message})
	}()
	for event, err := range run(j.ctx) {
		switch { // the ending is recorded inside the loop, while the run still holds memory for its value
		case err != nil:
			p.finish(nil, j.explain(err))
			return
		case event.Kind == stream.Done:
			p.finish(j.complete(event.Result), nil)
			return
		}
		j.note(event)
		if p.feed.Append(appendRecords(p.room[:0], &event)...); p.feed.cover(admitted) != nil {
			j.cancel(errNoMemory)
		}
		if p.reader != nil {
			p.reader.push()
		}
	}
}

func (p *producer) release() {
	p.job.proxy.feeds.drop(p.feed)
	p.job.release()
}

// logPanic leaves out the panic's value, which may quote an answer.
func logPanic(log *slog.Logger, cause any) {
	log.Error("panic", "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
}

// complete returns a result as readers are to get it. They rely on its value having no
// whitespace, which a task written in Go does not promise.
func (j *job) complete(given *stream.Result) *stream.Result {
	result := *given
	if j.addTurn == nil {
		var value bytes.Buffer
		if err := json.Compact(&value, result.Value); err != nil {
			panic(err)
		}
		result.Value = value.Bytes()
	} else if result.Parts {
		j.addTurn(&result)
	}
	return &result
}

// finish gives the stream its ending: a result or a failure. Only the first call counts.
func (p *producer) finish(result *stream.Result, failure *stream.Failure) {
	j := p.job
	if _, ended := p.feed.Bytes(); ended {
		return
	}
	var last []journal.Record
	if result != nil {
		last = doneRecords(result)
	} else {
		last = append(last, failedRecord(failure))
	}
	j.end(result, failure)
	p.feed.Append(last...)
	p.feed.cover(forced)
	if p.reader != nil {
		p.reader.wake.Notify()
	}
	if p.stored {
		owner := j.caller.own()
		if j.caller.anonymous() { // addresses are too easy to come by
			owner = share{kind: anonymous}
		}
		j.proxy.store.End(p.feed.Stream, owner, owner.of(j.proxy.limits.Retained))
	}
}
