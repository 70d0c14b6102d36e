package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// Redis holds two kinds of key. Both are Redis Streams, and both expire.
//
// A journal's first entry names the node that produces it, and says if its caller
// was anonymous. Each other entry is a run of records, and its id is the offset at which they end.
//
// A node's inbox exists while the node lives. Other nodes post to it which of its
// streams they are reading, and which to cancel; posts that find no inbox tell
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

const batchDelay = 10 * time.Millisecond // the least time between two writes, or two reads

// A cluster connects a store to the other nodes. Three goroutines serve all
// streams, off the producers' path: one writes, one reads, one renews the inbox.
type cluster struct {
	store      *Store
	background *pool // for those goroutines; each kind of work has a pool, so that a flood of one holds up no other
	starts     *pool // for new streams
	lookups    *pool // for finding and cancelling other nodes' streams
	log        *slog.Logger
	node       string
	silence    time.Duration // after which a node counts as dead
	beat       time.Duration
	down       atomic.Bool
	stop       context.CancelFunc
	loops      sync.WaitGroup
	grown      journal.Signal // an urgent upload has more to write

	mu       sync.Mutex
	uploads  map[string]*upload
	urgent   map[string]*upload
	replicas map[string]*replica
	lastMail string // the id of the last entry taken from the inbox
}

// Connect shares a new store's streams through the Redis at a URL. Readers on other
// nodes give this one up once it has been silent for the given time.
func (s *Store) Connect(address string, silence time.Duration, log *slog.Logger) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "redis" && parsed.Scheme != "rediss" { // err may hold the password
		return errors.New("the Redis URL is not of the form redis://[user:password@]host:port[/db]")
	}
	for name := range parsed.Query() {
		return fmt.Errorf("the Redis URL's option %.40q is not supported; a database goes in the path, as in redis://host:6379/2", name)
	}
	beat := min(silence, s.options.Unread) / 10
	ctx, stop := context.WithCancel(context.Background())
	c := &cluster{
		store: s, background: newPool(address), starts: newPool(address), lookups: newPool(address), log: log, node: rand.Text(),
		silence: silence, beat: beat, stop: stop, grown: journal.NewSignal(), lastMail: "0",
		uploads: map[string]*upload{}, urgent: map[string]*upload{}, replicas: map[string]*replica{},
	}
	_, err = c.background.do(ctx, "EVAL", "return 1", 0)
	if err = cmp.Or(err, c.renewInbox(ctx)); err != nil {
		stop()
		return errors.Join(fmt.Errorf("cannot use Redis (6.2 or later, with scripts) at %s: %w", parsed.Host, err), c.background.Close())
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
		c.wakeReader(ctx, c.background)
	}
	c.loops.Wait()
	c.writeAll(ctx, c.uploads)
	if !c.down.Load() {
		_, _ = c.background.do(ctx, "DEL", inboxPrefix+c.node) // or else it expires
	}
	_ = errors.Join(c.background.Close(), c.starts.Close(), c.lookups.Close()) // there is nobody left to tell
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
	return c.background.add(ctx, inboxPrefix+c.node, c.silence, "MINID", read, "*", fieldRead, "")
}

// post sends stream ids to a node. The error is redis.ErrNil if it has no inbox.
func post(ctx context.Context, via *pool, node, field string, ids ...string) error {
	_, err := redis.String(via.do(ctx, "XADD", inboxPrefix+node, "NOMKSTREAM", "*", field, strings.Join(ids, " ")))
	return err
}

func (c *cluster) receive(ctx context.Context, mail entry) {
	for _, id := range strings.Fields(mail.fields[fieldRead]) {
		if st := c.store.addReaders(id, 0); st != nil {
			c.makeUrgent(st)
		} else {
			c.seal(ctx, id)
		}
	}
	c.store.cancelLocal(mail.fields[fieldCancel])
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastMail = mail.id
}

// first returns the fields of the first entry of a stream's journal.
func (c *cluster) first(ctx context.Context, id string) (map[string]string, error) {
	entries, err := entriesOf(c.lookups.do(ctx, "XRANGE", journalPrefix+id, firstEntry, firstEntry))
	if err != nil || len(entries) == 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return entries[0].fields, nil
}

func (c *cluster) cancel(ctx context.Context, id string) error {
	first, err := c.first(ctx, id)
	if err == nil {
		err = post(ctx, c.lookups, first[fieldNode], fieldCancel, id)
	}
	if errors.Is(err, redis.ErrNil) {
		return nil // the stream died with its node
	}
	return err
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
