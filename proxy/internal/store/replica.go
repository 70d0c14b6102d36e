package store

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// maxEntries is the most that one read takes of one key.
const maxEntries = 1000

// A replica is this node's copy of a journal from Redis, kept while it has readers.
type replica struct {
	Stream
	producer string
	loading  sync.Mutex // so that readers who come together fetch it once

	// Only beatLoop uses these.
	alive   time.Time // when the producer was last known to live
	missing time.Time // since when it has had no inbox, if it has none
}

func (c *cluster) open(ctx context.Context, id string) (*Stream, error) {
	first, err := c.first(ctx, id)
	if err != nil {
		return nil, err
	}
	producer := first[fieldNode]
	c.mu.Lock()
	r := c.replicas[id]
	if r == nil {
		r = &replica{Stream: Stream{ID: id, Anonymous: first[fieldAnonymous] == "true"}, producer: producer, alive: time.Now()}
		c.replicas[id] = r
	}
	r.readers++
	c.mu.Unlock()

	if err = c.load(ctx, c.lookups, r); err == nil && r.running() {
		_ = post(ctx, c.lookups, producer, fieldRead, id) // each beat does it again
		c.wakeReader(ctx, c.lookups)
	}
	if err != nil {
		c.leave(&r.Stream)
		return nil, err
	}
	return &r.Stream, nil
}

func (c *cluster) leave(st *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if st.readers--; st.readers == 0 {
		delete(c.replicas, st.ID)
	}
}

// load brings a replica up to date.
func (c *cluster) load(ctx context.Context, via *pool, r *replica) error {
	r.loading.Lock()
	defer r.loading.Unlock()
	for {
		entries, err := entriesOf(via.do(ctx, "XRANGE", journalPrefix+r.ID, "("+r.lastEntry(), "+", "COUNT", maxEntries))
		r.addEntries(entries)
		if len(entries) < maxEntries || !r.running() {
			return err
		}
	}
}

// readLoop waits for mail and for news of all replicas, with one blocking read.
func (c *cluster) readLoop(ctx context.Context) {
	for sleep(ctx, batchDelay) {
		c.mu.Lock()
		keys, after, replicas := []string{inboxPrefix + c.node}, []string{c.lastMail}, maps.Clone(c.replicas)
		c.mu.Unlock()
		for id, r := range replicas {
			if r.running() {
				keys, after = append(keys, journalPrefix+id), append(after, r.lastEntry())
			}
		}
		news, err := c.background.do(ctx, "XREAD", redis.Args{"COUNT", maxEntries, "BLOCK", (redisTimeout / 2).Milliseconds(), "STREAMS"}.AddFlat(keys).AddFlat(after)...)
		err = eachPair(news, err, func(key string, list any) error {
			entries, err := entriesOf(list, nil)
			if id, ok := strings.CutPrefix(key, journalPrefix); ok {
				replicas[id].addEntries(entries)
				return err
			}
			for _, mail := range entries {
				c.receive(ctx, mail)
			}
			return err
		})
		if err != nil && !errors.Is(err, redis.ErrNil) {
			sleep(ctx, c.beat)
		}
	}
}

// wakeReader ends the blocking read early. If that fails, it ends within a second.
func (c *cluster) wakeReader(ctx context.Context, via *pool) { _ = post(ctx, via, c.node, fieldRead) }

// checkProducers tells other nodes that their streams are being read here, and
// ends the replicas whose producer is dead or has long been out of reach.
func (c *cluster) checkProducers(ctx context.Context) {
	byProducer, ids := map[string][]*replica{}, map[string][]string{}
	c.mu.Lock()
	for _, r := range c.replicas {
		if r.running() {
			byProducer[r.producer], ids[r.producer] = append(byProducer[r.producer], r), append(ids[r.producer], r.ID)
		}
	}
	c.mu.Unlock()
	for producer, replicas := range byProducer {
		err := errDown
		if !c.down.Load() {
			err = post(ctx, c.background, producer, fieldRead, ids[producer]...)
		}
		for _, r := range replicas {
			c.checkProducer(ctx, r, err)
		}
	}
}

var errDown = errors.New("there is no way to Redis")

// checkProducer takes the result of a post to a replica's producer, and ends the replica
// if that node seems dead.
func (c *cluster) checkProducer(ctx context.Context, r *replica, err error) {
	switch {
	case err == nil:
		r.alive, r.missing = time.Now(), time.Time{}
	case !errors.Is(err, redis.ErrNil):
		if r.missing = (time.Time{}); time.Since(r.alive) > c.silence {
			r.markLost()
		}
	case r.missing.IsZero(): // after a restart of Redis, a node that lives needs a moment to make a new inbox
		r.missing = time.Now()
	case time.Since(r.missing) > c.silence/4 && c.load(ctx, c.background, r) == nil:
		r.markLost() // unless what it last wrote has an ending
	}
}

func (r *replica) addEntries(entries []entry) {
	for _, e := range entries {
		offset, _, _ := strings.Cut(e.id, "-")
		end, err := strconv.Atoi(offset)
		if err != nil || !r.Copy(end, []byte(e.fields[fieldRecords])) {
			r.markLost()
		}
	}
}

func (r *replica) lastEntry() string {
	data, _ := r.Bytes()
	return entryID(len(data))
}

func (r *replica) running() bool {
	_, ended := r.Bytes()
	return !ended
}

func (r *replica) markLost() { r.Append(journal.Record{Kind: journal.Lost}) }
