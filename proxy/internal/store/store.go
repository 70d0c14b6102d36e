// Package store keeps streams' journals by id: in memory, and optionally in Redis
// too, so that any node can follow, resume or cancel any stream.
package store

import (
	"container/list"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// ErrNotFound means that no stream has the id, or has it any more.
var ErrNotFound = errors.New("no such stream")

// The causes with which a store cancels a stream's producer.
var (
	ErrCancelled = errors.New("the stream was cancelled")
	ErrUnread    = errors.New("nobody was reading the stream")
)

// Options are a store's limits.
type Options struct {
	Unread    time.Duration // how long a stream runs with no reader
	Retention time.Duration // how long an ended stream stays
	Retained  int           // bytes of ended streams, beyond which the oldest leave early
}

// A Store is the streams that this node produces or has produced.
type Store struct {
	options Options
	cluster *cluster // nil without Redis

	mu       sync.Mutex
	streams  map[string]*Stream
	ended    list.List // of *Stream, oldest first
	owners   map[any]*owner
	retained int
}

// An owner is whoever started some of the ended streams.
type owner struct {
	key      any
	ended    list.List // of *Stream, oldest first
	retained int
}

// New returns a store that holds streams in memory.
func New(o Options) *Store {
	return &Store{options: o, streams: map[string]*Stream{}, owners: map[any]*owner{}}
}

// A Stream is a journal with an id. Its producer may be on another node.
type Stream struct {
	journal.Journal
	ID        string
	Anonymous bool // it was started with neither the key nor a login

	cancel context.CancelCauseFunc // nil if the producer is elsewhere

	// These are guarded by the mutex of the store, or of the cluster for a copy.
	readers int
	timer   *time.Timer   // cancels a running stream that is unread; drops an ended one
	place   *list.Element // in Store.ended
	owner   *owner
	owned   *list.Element // in owner.ended
}

// NewStream returns a stream with an unguessable id, for a producer that cancel
// stops. Until it is added to a store, only its holder can read it.
func NewStream(cancel context.CancelCauseFunc) *Stream {
	return &Stream{ID: rand.Text(), cancel: cancel}
}

// Local reports whether this node produces the stream.
func (st *Stream) Local() bool { return st.cancel != nil }

// Add makes a new stream known by its id, and starts the wait for a reader. An
// error means that other nodes cannot find it yet; this one can.
func (s *Store) Add(ctx context.Context, st *Stream) error {
	s.mu.Lock()
	s.streams[st.ID] = st
	st.timer = time.AfterFunc(s.options.Unread, func() { st.cancel(ErrUnread) })
	s.mu.Unlock()
	if s.cluster == nil {
		return nil
	}
	return s.cluster.announce(ctx, st)
}

// End starts the retention of an added stream whose journal has ended. The key names its
// owner, whose streams keep at most share bytes, so that they cannot push out all others.
func (s *Store) End(st *Stream, key any, share int) {
	if s.cluster != nil {
		s.cluster.makeUrgent(st)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	st.timer.Stop()
	st.timer = time.AfterFunc(s.options.Retention, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drop(st)
	})
	o := s.owners[key]
	if o == nil {
		o = &owner{key: key}
		s.owners[key] = o
	}
	st.place, st.owner, st.owned = s.ended.PushBack(st), o, o.ended.PushBack(st)
	s.retained, o.retained = s.retained+st.size(), o.retained+st.size()
	if st.size() > share { // no other need make room for it
		s.drop(st)
	}
	for o.retained > share {
		s.drop(oldest(&o.ended))
	}
	for s.retained > s.options.Retained {
		s.drop(oldest(&s.ended))
	}
}

func oldest(streams *list.List) *Stream {
	st, _ := streams.Front().Value.(*Stream)
	return st
}

func (s *Store) drop(st *Stream) {
	if s.streams[st.ID] == st {
		delete(s.streams, st.ID)
		s.ended.Remove(st.place)
		st.owner.ended.Remove(st.owned)
		s.retained, st.owner.retained = s.retained-st.size(), st.owner.retained-st.size()
		if st.owner.retained == 0 {
			delete(s.owners, st.owner.key)
		}
		st.timer.Stop()
	}
}

func (st *Stream) size() int {
	const bookkeeping = 512
	data, _ := st.Bytes()
	return cap(data) + bookkeeping
}

// Retained returns the bytes that ended streams hold.
func (s *Store) Retained() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.retained
}

// Open finds a stream and counts the caller as its reader, until [Store.Leave].
func (s *Store) Open(ctx context.Context, id string) (*Stream, error) {
	if st := s.addReaders(id, +1); st != nil {
		return st, nil
	}
	if s.cluster == nil {
		return nil, ErrNotFound
	}
	return s.cluster.open(ctx, id)
}

// Join counts the caller as a reader of a stream that it has added.
func (s *Store) Join(st *Stream) { s.addReaders(st.ID, +1) }

// Leave undoes [Store.Open] or [Store.Join].
func (s *Store) Leave(st *Stream) {
	if st.Local() {
		s.addReaders(st.ID, -1)
	} else {
		s.cluster.leave(st)
	}
}

// addReaders changes the number of readers of a local stream, if there is one with the
// id. With none left, the wait for the next starts afresh.
func (s *Store) addReaders(id string, change int) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.streams[id]
	if st == nil || st.place != nil {
		return st
	}
	if st.readers += change; st.readers == 0 {
		st.timer.Reset(s.options.Unread)
	} else {
		st.timer.Stop()
	}
	return st
}

// Cancel stops a stream's producer, wherever it is. It does nothing to a stream
// that has ended.
func (s *Store) Cancel(ctx context.Context, id string) error {
	if s.cancelLocal(id) {
		return nil
	}
	if s.cluster == nil {
		return ErrNotFound
	}
	return s.cluster.cancel(ctx, id)
}

func (s *Store) cancelLocal(id string) bool {
	st := s.addReaders(id, 0)
	if st != nil {
		st.cancel(ErrCancelled)
	}
	return st != nil
}

func (s *Store) find(id string) *Stream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams[id]
}

// Degraded reports whether the store has a Redis and cannot reach it.
func (s *Store) Degraded() bool { return s.cluster != nil && s.cluster.down.Load() }

// Close hands Redis what it lacks and forgets the ended streams. Call it once,
// after the producers have stopped.
func (s *Store) Close() {
	if s.cluster != nil {
		s.cluster.close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range s.streams {
		if st.place != nil {
			s.drop(st)
		}
	}
}
