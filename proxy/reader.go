package proxy

import (
	"context"
	"errors"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/proxy/internal/store"
)

// Writes that are closer together than this are a burst, of which the rest is
// worth waiting for: each write costs more than parsing dozens of tokens.
const burst = 500 * time.Microsecond

// An outlet frames a reader's events and writes them to its connection.
type outlet interface {
	format.Sink
	// Flush writes what was sent since the last call, and reports whether there was any.
	Flush(now time.Time) (wrote bool, err error)
}

// A reader delivers one stream to one client, by either transport.
type reader struct {
	limits   *Limits
	open     *census         // which counts this reader until it is closed
	shutdown context.Context // done when a shutdown stops waiting for readers

	stream *store.Stream
	format *format.Format
	view   *format.View
	lease  lease
	bell   journal.Bell // rung by the journal, the clock and the context: one channel is the cheapest wait
	cancel func()       // stops the stream, if this reader started it
	leave  func()
}

func (p *Proxy) newReader(st *store.Stream, c caller, f *format.Format) *reader {
	p.readers.Add(1)
	view := format.NewView(f, format.Options{Stream: st.ID, Rate: p.limits.SnapshotRate, HideUpstreams: !c.maySeeUpstreams()})
	r := &reader{limits: &p.limits, open: &p.readers, shutdown: p.reading, stream: st, format: f, view: view, lease: lease{budget: &p.memory}, bell: journal.NewBell()}
	st.Watch(r.bell)
	return r
}

func (r *reader) close() {
	r.stream.Unwatch(r.bell)
	r.leave()
	r.lease.release()
	r.open.leave()
}

// follow returns a reader of an existing stream, placed after the given event id if
// there is one. It returns neither a reader nor a refusal if that was the ending.
func (p *Proxy) follow(ctx context.Context, c caller, id, after string, f *format.Format) (*reader, *refusal) {
	from, ok := format.ParseID(after)
	switch {
	case after != "" && (!ok || !f.Resumable):
		return nil, badID
	case from == format.End:
		return nil, nil
	}
	st, err := p.store.Open(ctx, id)
	if err != nil {
		return nil, storeRefusal(err)
	}
	r := p.newReader(st, c, f)
	r.leave = func() { p.store.Leave(st) }
	data := r.await(ctx, from.Pos)
	var refused *refusal
	if !r.lease.grow(len(data), producers) {
		refused = noMemory
	} else if after != "" && !r.view.Seek(data, from) {
		refused = badID
	}
	if refused != nil {
		r.close()
		return nil, refused
	}
	return r, nil
}

func (p *Proxy) cancelStream(ctx context.Context, id string) *refusal {
	if err := p.store.Cancel(ctx, id); err != nil {
		return storeRefusal(err)
	}
	return nil
}

func storeRefusal(err error) *refusal {
	if errors.Is(err, store.ErrNotFound) {
		return noStream
	}
	return redisIsMissing
}

// await returns the journal. A copy of another node's may lag behind what the
// client has seen there, so it waits for that to reach size or to be given up.
func (r *reader) await(ctx context.Context, size int) []byte {
	ctx, cancel := context.WithTimeout(ctx, r.limits.NodeSilence*3/2)
	defer cancel()
	for {
		data, ended := r.stream.Bytes()
		if len(data) >= size || ended || r.stream.Local() || ctx.Err() != nil {
			return data
		}
		select {
		case <-r.bell:
		case <-ctx.Done():
		}
	}
}

// deliver sends the stream up to its ending. It reports false if the connection
// must be broken instead of ended, so that the client resumes or sees a failure.
func (r *reader) deliver(ctx context.Context, out outlet) (whole bool) {
	defer context.AfterFunc(ctx, r.bell.Ring)()
	defer context.AfterFunc(r.shutdown, r.bell.Ring)()
	lastWrite := time.Now().Add(-burst)
	alarmAt := lastWrite.Add(r.limits.Heartbeat)
	alarm := time.AfterFunc(r.limits.Heartbeat, r.bell.Ring)
	defer alarm.Stop()

	r.view.Start(out)
	for ctx.Err() == nil {
		data, ended := r.stream.Bytes()
		if !ended && (r.shutdown.Err() != nil || !r.lease.grow(len(data), readers)) {
			return r.dismiss(out)
		}
		now := time.Now()
		due := r.view.Read(data, now)
		if !ended && now.Sub(lastWrite) >= r.limits.Heartbeat {
			r.view.Heartbeat()
			lastWrite = now
		}
		wrote, err := out.Flush(now)
		if ended || err != nil {
			return err == nil && !r.view.Broken()
		}
		if wrote {
			if now.Sub(lastWrite) < burst {
				time.Sleep(burst)
			}
			lastWrite = now
		}
		if beat := lastWrite.Add(r.limits.Heartbeat); due.IsZero() || beat.Before(due) {
			due = beat
		}
		if due.Before(alarmAt) || !now.Before(alarmAt) { // an alarm that is too early costs less than moving it
			alarmAt = due
			alarm.Reset(due.Sub(now))
		}
		<-r.bell
	}
	return false
}

// dismiss drops a reader while its stream runs on. One that cannot resume is told.
func (r *reader) dismiss(out outlet) (whole bool) {
	if r.format.Resumable {
		return false
	}
	r.view.Lose("the server could not go on delivering the stream")
	_, err := out.Flush(time.Now())
	return err == nil && !r.view.Broken()
}
