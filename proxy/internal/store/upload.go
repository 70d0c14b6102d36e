package store

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxBatch is the bytes after which other streams wait for the next round trip.
const maxBatch = 4 << 20

// An upload is the progress of copying a local journal to Redis. That happens once
// a beat; it is urgent, and follows each record, once another node reads the
// stream or the stream has ended.
type upload struct {
	*Stream
	named   bool      // Redis has the first entry
	sent    int       // and the journal up to here
	renewed time.Time // when the key's expiry was last put off

	naming, adding *redis.StringCmd // the commands under way
	target         int              // what sent will be if they succeed
}

// announce tells Redis of a new stream. If that fails, a later write does it.
func (c *cluster) announce(ctx context.Context, st *Stream) error {
	u := &upload{Stream: st}
	c.write(ctx, []*upload{u})
	named := u.named
	c.mu.Lock()
	defer c.mu.Unlock()
	c.uploads[st.ID] = u
	if !named {
		return errors.New("the stream could not be written to Redis")
	}
	return nil
}

// makeUrgent makes a stream's upload urgent, and reports whether there is one.
func (c *cluster) makeUrgent(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if u := c.uploads[id]; u != nil && c.urgent[id] == nil {
		c.urgent[id] = u
		u.Watch(c.grown)
		c.grown.Notify()
	}
	return c.uploads[id] != nil
}

// seal ends a journal that this node no longer uploads. It adds an entry far beyond
// the last, and a replica that sees the gap reports the stream as lost. That matters
// only if Redis lost the ending or never took it: other replicas have ended already.
func (c *cluster) seal(ctx context.Context, id string) {
	pipe := c.client.TxPipeline()
	pipe.XAdd(ctx, &redis.XAddArgs{Stream: journalPrefix + id, ID: entryID(math.MaxInt32), Values: []string{fieldRecords, ""}})
	pipe.PExpire(ctx, journalPrefix+id, c.store.options.Retention)
	_, _ = pipe.Exec(ctx) // the readers will ask again
}

func (c *cluster) writeLoop(ctx context.Context) {
	beats := time.NewTicker(c.beat)
	defer beats.Stop()
	for sleep(ctx, batchDelay) {
		select {
		case <-c.grown:
			c.writeAll(ctx, c.urgent)
		case <-beats.C:
			c.writeAll(ctx, c.uploads)
		case <-ctx.Done():
		}
	}
}

// writeAll writes a set of uploads, and forgets those that are complete or that
// Redis did not take while the store kept them.
func (c *cluster) writeAll(ctx context.Context, set map[string]*upload) {
	c.mu.Lock()
	uploads := slices.Collect(maps.Values(set))
	c.mu.Unlock()
	var dropped []string
	for _, u := range uploads {
		if _, ended := u.Bytes(); ended && !c.store.has(u.ID) {
			dropped = append(dropped, u.ID)
		}
	}
	c.write(context.WithoutCancel(ctx), uploads)
	for _, u := range uploads {
		if data, ended := u.Bytes(); ended && u.sent == len(data) {
			dropped = append(dropped, u.ID)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range dropped {
		delete(c.uploads, id)
		delete(c.urgent, id)
	}
}

// write sends Redis what it lacks of the uploads.
func (c *cluster) write(ctx context.Context, uploads []*upload) {
	for len(uploads) > 0 && !c.down.Load() {
		pipe, count := c.client.TxPipeline(), 0 // a transaction, so that no key is left without an expiry
		for size := 0; size < maxBatch && count < len(uploads); count++ {
			size += c.queue(ctx, pipe, uploads[count])
		}
		_, _ = pipe.Exec(ctx) // each command has its own error
		for _, u := range uploads[:count] {
			u.noteResults()
		}
		uploads = uploads[count:]
	}
}

// queue adds the commands that bring a journal up to date, and returns their size.
func (c *cluster) queue(ctx context.Context, pipe redis.Pipeliner, u *upload) int {
	data, ended := u.Bytes()
	key, news := journalPrefix+u.ID, data[u.sent:]
	u.naming, u.adding, u.target = nil, nil, len(data)
	if !u.named {
		u.naming = pipe.XAdd(ctx, &redis.XAddArgs{Stream: key, ID: firstEntry, Values: []string{fieldNode, c.node, fieldAnonymous, strconv.FormatBool(u.Anonymous)}})
	}
	if len(news) > 0 {
		u.adding = pipe.XAdd(ctx, &redis.XAddArgs{Stream: key, ID: entryID(len(data)), NoMkStream: true, Values: []any{fieldRecords, news}})
	}
	switch {
	case ended:
		pipe.PExpire(ctx, key, c.store.options.Retention)
	case !u.named || time.Since(u.renewed) > c.silence:
		pipe.PExpire(ctx, key, c.store.options.Retention+3*c.silence)
		u.renewed = time.Now()
	}
	return len(news)
}

// noteResults takes note of how the queued commands went.
func (u *upload) noteResults() {
	u.named = u.named || added(u.naming)
	if added(u.adding) {
		u.sent = u.target
	} else if u.adding != nil && errors.Is(u.adding.Err(), redis.Nil) {
		u.named, u.sent = false, 0 // Redis has lost the key
	}
}

// added reports whether an entry is there now. It may have been there before, if
// the reply to an earlier try went missing.
func added(cmd *redis.StringCmd) bool {
	return cmd != nil && (cmd.Err() == nil || redis.HasErrorPrefix(cmd.Err(), "The ID specified in XADD is equal or smaller"))
}

// entryID is the id of the entry whose records end at offset.
func entryID(offset int) string { return strconv.Itoa(offset) + "-1" }
