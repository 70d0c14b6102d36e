package proxy

import (
	"context"
	"errors"
	"sync"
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
	// hurry turns on or off a mode in which no write waits. It reports whether the writer
	// can do that now; if not, the mode is off, and the next Flush writes what is left.
	hurry(on bool) (ready bool)
}

// A reader delivers one stream to one client, by either transport.
type reader struct {
	proxy  *Proxy
	stream *feed
	format *format.Format
	view   *format.View
	lease  lease
	base   int // what the lease covers besides the view
	wake   journal.Signal
	cancel func() // stops the stream, if this reader started it
	leave  func() // tells the store or the producer that this reader has gone

	// These and the view are for whoever holds the mutex: deliver, or push.
	mu        sync.Mutex
	out       eventWriter // while deliver runs
	lastWrite time.Time
	timerAt   time.Time
}

// newReader returns a reader that takes over the lease.
func (p *Proxy) newReader(st *store.Stream, c caller, f *format.Format, l lease) *reader {
	p.readers.Add(1)
	r := &reader{proxy: p, stream: p.feeds.hold(st, c), format: f, lease: l, base: l.size, wake: journal.NewSignal()}
	r.view = format.NewView(f, format.Options{
		Stream: st.ID, Rate: p.limits.SnapshotRate, HideUpstreams: !c.maySeeUpstreams(), Tape: &r.stream.tape, Hold: r.hold,
	})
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
		if refused := paid.follower(connectionCost + c.head); refused != nil {
			p.store.Leave(st)
			return nil, refused
		}
	}
	r := p.newReader(st, c, f, paid.take())
	r.leave = func() { p.store.Leave(st) }
	st.Watch(r.wake)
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
	timer := time.AfterFunc(heartbeat, r.wake.Notify)
	defer timer.Stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.out = nil }()
	r.out, r.lastWrite = out, time.Now().Add(-burst)
	r.timerAt = r.lastWrite.Add(heartbeat)

	r.view.Start(out)
	for ctx.Err() == nil {
		data, ended := r.stream.Bytes()
		if !ended && (shutdown.Err() != nil || !r.stream.Local() && r.stream.cover(delivery) != nil) {
			return r.disconnect(out)
		}
		now := time.Now()
		due := r.view.Read(data, now)
		if !ended && now.Sub(r.lastWrite) >= heartbeat {
			r.view.Heartbeat()
			r.lastWrite = now
		}
		wrote, err := out.Flush(now)
		if ended || err != nil || r.view.Broken() {
			return err == nil && !r.view.Broken()
		}
		if wrote {
			if now.Sub(r.lastWrite) < burst {
				time.Sleep(burst)
			}
			r.lastWrite = now
		}
		if beat := r.lastWrite.Add(heartbeat); due.IsZero() || beat.Before(due) {
			due = beat
		}
		if due.Before(r.timerAt) || !now.Before(r.timerAt) { // waking early now and then is cheaper than resetting the timer for each event
			r.timerAt = due
			timer.Reset(due.Sub(now))
		}
		r.mu.Unlock()
		select {
		case <-r.wake:
		case <-ctx.Done():
		case <-shutdown.Done():
		}
		r.mu.Lock()
	}
	return false
}

// push tells the reader that started a stream that the journal has grown. If the news is
// small and the reader is idle, the producer that calls it sends the event itself. It
// never waits.
func (r *reader) push() {
	if r.format != format.JSON && !r.sendNow() { // which has nothing to send before the ending
		r.wake.Notify()
	}
}

// sendNow reports false if it leaves anything for deliver to do.
func (r *reader) sendNow() bool {
	if !r.mu.TryLock() {
		return false
	}
	defer r.mu.Unlock()
	data, _ := r.stream.Bytes()
	now := time.Now()
	if r.out == nil || !r.view.Near(data) || !r.out.hurry(true) {
		return false
	}
	defer r.out.hurry(false)
	due := r.view.Read(data, now)
	if wrote, _ := r.out.Flush(now); wrote {
		r.lastWrite = now
	}
	return r.out.hurry(false) && !r.view.Broken() && (due.IsZero() || !due.Before(r.timerAt))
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
