package proxy

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/proxy/internal/store"
)

// A feed is a stream that has a producer or readers on this node. However many they
// are, its journal and tape are charged once: to the caller who came first, until the last leaves.
type feed struct {
	*store.Stream
	tape    format.SharedTape
	holders atomic.Int32 // changed under feeds.mu
	covered atomic.Int64 // the lease's size

	mu    sync.Mutex
	lease lease
}

// feeds are the streams in use.
type feeds struct {
	ledger *ledger

	mu   sync.Mutex
	held map[*store.Stream]*feed
}

// hold returns the stream's feed, which the caller must drop.
func (fs *feeds) hold(st *store.Stream, c caller) *feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.held[st]
	if f == nil {
		c.socket = "" // a socket's share is for its readers alone
		f = &feed{Stream: st, lease: fs.ledger.lease(c)}
		fs.held[st] = f
	}
	f.holders.Add(1)
	return f
}

func (fs *feeds) drop(f *feed) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.holders.Add(-1) == 0 {
		delete(fs.held, f.Stream)
		f.lease.release()
	}
}

// cover charges for what the stream has grown by, or says why it cannot.
func (f *feed) cover(p priority) *refusal {
	journal, allJournals := f.Footprint()
	tape, allTapes := f.tape.Footprint()
	size := journal + cmp.Or(tape, journal/2) // the first reader is about to make the tape
	if f.holders.Load() > 2 {                 // each reader may have stalled on another array
		size = allJournals + allTapes
	}
	if size <= int(f.covered.Load()) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	refused := f.lease.resize(max(size, f.lease.size), p)
	f.covered.Store(int64(f.lease.size))
	return refused
}
