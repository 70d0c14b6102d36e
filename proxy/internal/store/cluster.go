package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// Redis holds two kinds of key. Both are Redis Streams, and both expire.
//
// A journal's first entry names the node that produces it, and says if its caller
// was anonymous. Each other entry is a run of records, and its id is the offset at which they end.
//
// A node's inbox exists while the node lives. Other nodes post to it which of its
// streams they are reading, and which to cancel; a post that finds no inbox tells
// them that the node has died.
const (
	journalPrefix = "streamproxy:" + journal.Version + ":stream:"
	inboxPrefix   = "streamproxy:" + journal.Version + ":node:"
	firstEntry    = "0-1"

	fieldNode      = "node"
	fieldAnonymous = "anonymous"
	fieldRecords   = "records"
	fieldRead      = "read"
	fieldCancel    = "cancel"
)

const (
	redisTimeout = 2 * time.Second
	batchDelay   = 10 * time.Millisecond // the least time between two writes, or two reads
)

// A cluster connects a store to the other nodes. Three goroutines serve all
// streams, off the producers' path: one writes, one reads, one renews the inbox.
type cluster struct {
	store   *Store
	client  *redis.Client
	log     *slog.Logger
	node    string
	silence time.Duration // after which a node counts as dead
	beat    time.Duration
	down    atomic.Bool
	stop    context.CancelFunc
	loops   sync.WaitGroup
	grown   journal.Signal // an urgent upload has more to write

	mu       sync.Mutex
	uploads  map[string]*upload
	urgent   map[string]*upload
	copies   map[string]*replica
	lastMail string // the id of the last entry taken from the inbox
}

// Connect shares a new store's streams through the Redis at url. Readers on other
// nodes give this one up once it has been silent for the given time.
func (s *Store) Connect(url string, silence time.Duration, log *slog.Logger) error {
	options, err := redis.ParseURL(url)
	if err != nil { // its text may hold the password
		return errors.New("the Redis URL is not of the form redis://[user:password@]host:port[/db]")
	}
	beat := min(silence, s.options.Unread) / 10
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = redisTimeout, redisTimeout, redisTimeout
	options.MaxRetries, options.DialerRetries = 1, 1 // the loops try again soon enough
	ctx, stop := context.WithCancel(context.Background())
	c := &cluster{
		store: s, client: redis.NewClient(options), log: log, node: rand.Text(),
		silence: silence, beat: beat, stop: stop, grown: journal.NewSignal(), lastMail: "0",
		uploads: map[string]*upload{}, urgent: map[string]*upload{}, copies: map[string]*replica{},
	}
	if err := c.renewInbox(ctx); err != nil {
		stop()
		return errors.Join(fmt.Errorf("cannot use Redis (6.2 or later) at %s: %w", options.Addr, err), c.client.Close())
	}
	s.cluster = c
	c.loops.Go(func() { c.writeLoop(ctx) })
	c.loops.Go(func() { c.readLoop(ctx) })
	c.loops.Go(func() { c.beatLoop(ctx) })
	return nil
}

func (c *cluster) close() {
	c.stop()
	ctx := context.Background()
	if !c.down.Load() {
		c.wakeReader(ctx)
	}
	c.loops.Wait()
	c.writeAll(ctx, c.uploads)
	if !c.down.Load() {
		c.client.Del(ctx, inboxPrefix+c.node)
	}
	_ = c.client.Close() // there is nobody left to tell
}

func (c *cluster) beatLoop(ctx context.Context) {
	for sleep(ctx, c.beat) {
		err := c.renewInbox(ctx)
		if ctx.Err() == nil && c.down.Swap(err != nil) != (err != nil) {
			if err != nil {
				c.log.Error("Redis is unavailable; streams run on for this node's readers", "error", err)
			} else {
				c.log.Info("Redis is available again")
			}
		}
		c.checkProducers(ctx)
	}
}

// renewInbox puts off the expiry of the inbox, and empties it of what has been read.
func (c *cluster) renewInbox(ctx context.Context) error {
	c.mu.Lock()
	read := c.lastMail
	c.mu.Unlock()
	_, err := c.client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: inboxPrefix + c.node, MinID: read, Values: []string{fieldRead, ""}})
		pipe.PExpire(ctx, inboxPrefix+c.node, c.silence)
		return nil
	})
	return err
}

// post sends stream ids to a node. The error is redis.Nil if the node is dead.
func (c *cluster) post(ctx context.Context, node, field string, ids ...string) error {
	values := []string{field, strings.Join(ids, " ")}
	return c.client.XAdd(ctx, &redis.XAddArgs{Stream: inboxPrefix + node, NoMkStream: true, Values: values}).Err()
}

func (c *cluster) receive(ctx context.Context, mail redis.XMessage) {
	for _, id := range strings.Fields(field(mail, fieldRead)) {
		c.store.count(id, 0)
		if !c.makeUrgent(id) {
			c.seal(ctx, id)
		}
	}
	c.store.cancelLocal(field(mail, fieldCancel))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastMail = mail.ID
}

// first returns the first entry of a stream's journal.
func (c *cluster) first(ctx context.Context, id string) (redis.XMessage, error) {
	entries, err := c.client.XRange(ctx, journalPrefix+id, firstEntry, firstEntry).Result()
	if err != nil || len(entries) == 0 {
		return redis.XMessage{}, cmp.Or(err, ErrNotFound)
	}
	return entries[0], nil
}

func (c *cluster) cancel(ctx context.Context, id string) error {
	first, err := c.first(ctx, id)
	if err == nil {
		err = c.post(ctx, field(first, fieldNode), fieldCancel, id)
	}
	if errors.Is(err, redis.Nil) {
		return nil // the stream died with its node
	}
	return err
}

func field(entry redis.XMessage, name string) string {
	value, _ := entry.Values[name].(string)
	return value
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
