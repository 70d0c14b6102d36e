package proxy

import (
	"sync"

	"github.com/streamproxy/streamproxy/proxy/internal/store"
)

// A feed is a stream that has a producer or readers on this node. However many they
// are, its journal is charged once: to the caller who came first, until the last leaves.
type feed struct {
	*store.Stream
	holders int // guarded by feeds.mu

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
	f.holders++
	return f
}

func (fs *feeds) drop(f *feed) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.holders--; f.holders == 0 {
		delete(fs.held, f.Stream)
		f.lease.release()
	}
}

// cover charges for a journal that takes size bytes, or says why it cannot.
func (f *feed) cover(size int, p priority) *refusal {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lease.resize(max(size, f.lease.size), p)
}
