package proxy

import (
	"context"
	"errors"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/journal"
	"github.com/streamproxy/streamproxy/proxy/internal/store"
)

// After two writes that are closer together than burst, a reader sleeps for as long
// to gather more tokens: one write costs more than parsing dozens of them.
const burst = 500 * time.Microsecond

// An eventWriter frames a reader's events and writes them to its connection.
type eventWriter interface {
	format.Sink
	// Flush writes what was sent since the last call, and reports whether there was any.
	Flush(now time.Time) (wrote bool, err error)
}

// A reader delivers one stream to one client, by either transport.
type reader struct {
	proxy  *Proxy
	stream *feed
	format *format.Format
	view   *format.View
	lease  lease
	base   int            // what the lease covers besides the view
	wake   journal.Signal // notified by the journal, the timer and the contexts: one channel is cheaper than a select
	cancel func()         // stops the stream, if this reader started it
	leave  func()         // tells the store or the producer that this reader has gone
}

// newReader returns a reader that takes over the lease.
func (p *Proxy) newReader(st *store.Stream, c caller, f *format.Format, l lease) *reader {
	p.readers.Add(1)
	r := &reader{proxy: p, stream: p.feeds.hold(st, c), format: f, lease: l, base: l.size, wake: journal.NewSignal()}
	r.view = format.NewView(f, format.Options{
		Stream: st.ID, Rate: p.limits.SnapshotRate, HideUpstreams: !c.maySeeUpstreams(), Tape: &r.stream.tape, Hold: r.hold,
	})
	st.Watch(r.wake)
	return r
}

// hold implements [format.Options.Hold].
func (r *reader) hold(size int, optional bool) bool {
	p := delivery
	if optional {
		p = newWork
	}
	return r.lease.resize(r.base+size, p) == nil
}

func (r *reader) close() {
	r.stream.Unwatch(r.wake)
	r.leave()
	r.proxy.feeds.drop(r.stream)
	r.lease.release()
	r.proxy.readers.Add(-1)
}

// follow returns a reader of an existing stream, placed after the given event id if
// there is one. It returns neither a reader nor a refusal if that was the ending.
//
// A follower on a socket has paid already, and the reader takes that lease over.
func (p *Proxy) follow(ctx context.Context, c caller, id, after string, f *format.Format, paid *lease) (*reader, *refusal) {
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
	if paid == nil {
		c.invited = !st.Anonymous
		paid = new(p.ledger.lease(c))
		if refused := paid.follower(connectionCost); refused != nil {
			p.store.Leave(st)
			return nil, refused
		}
	}
	r := p.newReader(st, c, f, paid.take())
	r.leave = func() { p.store.Leave(st) }
	data := r.await(ctx, from.Pos)
	refused := r.stream.cover(admitted)
	if refused == nil && after != "" && !r.view.Seek(data, from) {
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
	return redisDown
}

// await returns the journal. If another node produces the stream, a client may have
// read more there than has been copied here, so await waits until the copy has
// size bytes or has ended.
func (r *reader) await(ctx context.Context, size int) []byte {
	ctx, cancel := context.WithTimeout(ctx, r.proxy.limits.NodeSilence*3/2)
	defer cancel()
	for {
		data, ended := r.stream.Bytes()
		if len(data) >= size || ended || r.stream.Local() || ctx.Err() != nil {
			return data
		}
		select {
		case <-r.wake:
		case <-ctx.Done():
		}
	}
}

// deliver sends the stream up to its ending. It reports false if the connection
// must be broken instead of ended, so that the client resumes or sees a failure.
func (r *reader) deliver(ctx context.Context, out eventWriter) (whole bool) {
	heartbeat, shutdown := r.proxy.limits.Heartbeat, r.proxy.reading
	defer context.AfterFunc(ctx, r.wake.Notify)()
	defer context.AfterFunc(shutdown, r.wake.Notify)()
	lastWrite := time.Now().Add(-burst)
	timerAt := lastWrite.Add(heartbeat)
	timer := time.AfterFunc(heartbeat, r.wake.Notify)
	defer timer.Stop()

	r.view.Start(out)
	for ctx.Err() == nil {
		data, ended := r.stream.Bytes()
		if !ended && (shutdown.Err() != nil || !r.stream.Local() && r.stream.cover(delivery) != nil) {
			return r.disconnect(out)
		}
		now := time.Now()
		due := r.view.Read(data, now)
		if !ended && now.Sub(lastWrite) >= heartbeat {
			r.view.Heartbeat()
			lastWrite = now
		}
		wrote, err := out.Flush(now)
		if ended || err != nil || r.view.Broken() {
			return err == nil && !r.view.Broken()
		}
		if wrote {
			if now.Sub(lastWrite) < burst {
				time.Sleep(burst)
			}
			lastWrite = now
		}
		if beat := lastWrite.Add(heartbeat); due.IsZero() || beat.Before(due) {
			due = beat
		}
		if due.Before(timerAt) || !now.Before(timerAt) { // waking early now and then is cheaper than resetting the timer for each event
			timerAt = due
			timer.Reset(due.Sub(now))
		}
		<-r.wake
	}
	return false
}

// disconnect drops a reader while its stream runs on. If the reader cannot resume, it
// gets the failure "lost" first.
func (r *reader) disconnect(out eventWriter) (whole bool) {
	if r.format.Resumable {
		return false
	}
	r.view.Lose("the server could not go on delivering the stream")
	_, err := out.Flush(time.Now())
	return err == nil && !r.view.Broken()
}
