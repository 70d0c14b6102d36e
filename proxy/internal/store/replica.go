package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/streamproxy/streamproxy/proxy/internal/journal"
)

// maxEntries is the most that one read takes of one key.
const maxEntries = 1000

// A replica is this node's copy of a journal from Redis, kept while it has readers.
type replica struct {
	Stream
	producer string
	alive    time.Time // when the producer was last known to live; only beatLoop uses it
}

func (c *cluster) open(ctx context.Context, id string) (*Stream, error) {
	first, err := c.first(ctx, id)
	if err != nil {
		return nil, err
	}
	producer := field(first, fieldNode)
	c.mu.Lock()
	r := c.copies[id]
	if r == nil {
		r = &replica{Stream: Stream{ID: id, Anonymous: field(first, fieldAnonymous) == "true"}, producer: producer, alive: time.Now()}
		c.copies[id] = r
	}
	r.readers++
	c.mu.Unlock()

	if err = c.load(ctx, r); err == nil && r.running() {
		err = c.reportReaders(ctx, producer, []*replica{r})
		c.wakeReader(ctx)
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
		delete(c.copies, st.ID)
	}
}

// load brings a replica up to date.
func (c *cluster) load(ctx context.Context, r *replica) error {
	for {
		entries, err := c.client.XRangeN(ctx, journalPrefix+r.ID, "("+r.lastEntry(), "+", maxEntries).Result()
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
		keys, after, copies := []string{inboxPrefix + c.node}, []string{c.lastMail}, maps.Clone(c.copies)
		c.mu.Unlock()
		for id, r := range copies {
			if r.running() {
				keys, after = append(keys, journalPrefix+id), append(after, r.lastEntry())
			}
		}
		news, err := c.client.XRead(ctx, &redis.XReadArgs{Streams: slices.Concat(keys, after), Count: maxEntries, Block: time.Second}).Result()
		if err != nil && !errors.Is(err, redis.Nil) {
			sleep(ctx, c.beat)
		}
		for _, key := range news {
			if id, ok := strings.CutPrefix(key.Stream, journalPrefix); ok {
				copies[id].addEntries(key.Messages)
				continue
			}
			for _, mail := range key.Messages {
				c.receive(ctx, mail)
			}
		}
	}
}

// wakeReader ends the blocking read early. If that fails, it ends within a second.
func (c *cluster) wakeReader(ctx context.Context) { _ = c.post(ctx, c.node, fieldRead) }

// checkProducers tells other nodes that their streams are being read here, and
// ends the replicas whose producer is dead or has long been out of reach.
func (c *cluster) checkProducers(ctx context.Context) {
	byProducer := map[string][]*replica{}
	c.mu.Lock()
	for _, r := range c.copies {
		if r.running() {
			byProducer[r.producer] = append(byProducer[r.producer], r)
		}
	}
	c.mu.Unlock()
	for producer, replicas := range byProducer {
		reached := !c.down.Load() && c.reportReaders(ctx, producer, replicas) == nil
		for _, r := range replicas {
			if reached {
				r.alive = time.Now()
			} else if time.Since(r.alive) > c.silence {
				r.markLost()
			}
		}
	}
}

// reportReaders tells a producer that its streams have readers here. If it is dead, the
// replicas load what it last wrote, and end as lost unless that has an ending.
func (c *cluster) reportReaders(ctx context.Context, producer string, replicas []*replica) error {
	ids := make([]string, len(replicas))
	for i, r := range replicas {
		ids[i] = r.ID
	}
	err := c.post(ctx, producer, fieldRead, ids...)
	if !errors.Is(err, redis.Nil) {
		return err
	}
	for _, r := range replicas {
		if err := c.load(ctx, r); err != nil {
			return err
		}
		r.markLost()
	}
	return nil
}

func (r *replica) addEntries(entries []redis.XMessage) {
	for _, entry := range entries {
		offset, _, _ := strings.Cut(entry.ID, "-")
		end, err := strconv.Atoi(offset)
		if err != nil || !r.Copy(end, []byte(field(entry, fieldRecords))) {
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
