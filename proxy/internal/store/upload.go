package store

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
)

// maxBatch is the bytes after which other streams wait for the next round trip.
const maxBatch = 4 << 20

// An upload is the progress of copying a local journal to Redis. That happens once
// a beat; it is urgent, and follows each record, once another node reads the
// stream or the stream has ended.
type upload struct {
	*Stream
	sent    int         // how much of the journal Redis had
	checked time.Time   // when it said so
	wanted  atomic.Bool // another node is waiting for more
}

// extend adds records to a journal if they start where it ends, and returns where it ends
// then. So a Redis that has lost some or all of it, as by restarting from a snapshot, is
// never left with a gap. The arguments are the node, whether the caller was anonymous, the
// offset, the records and the expiry.
var extend = redis.NewScript(1, `
local last, size = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1], 0
if last then
	size = tonumber(string.match(last[1], '%d+'))
else
	redis.call('XADD', KEYS[1], '`+firstEntry+`', '`+fieldNode+`', ARGV[1], '`+fieldAnonymous+`', ARGV[2])
end
if size == tonumber(ARGV[3]) and #ARGV[4] > 0 then
	size = size + #ARGV[4]
	redis.call('XADD', KEYS[1], string.format('%d-1', size), '`+fieldRecords+`', ARGV[4])
end
redis.call('PEXPIRE', KEYS[1], ARGV[5])
return size`)

// announce tells Redis of a new stream. If that fails, a later write does it.
func (c *cluster) announce(ctx context.Context, st *Stream) error {
	u := &upload{Stream: st}
	c.write(ctx, c.starts, []*upload{u})
	written := !u.checked.IsZero()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.uploads[st.ID] = u
	if !written {
		return errors.New("the stream could not be written to Redis")
	}
	return nil
}

// makeUrgent makes a stream's upload urgent. If that was complete, it is checked again.
func (c *cluster) makeUrgent(st *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := c.uploads[st.ID]
	data, ended := st.Bytes()
	if u == nil {
		u = &upload{Stream: st, sent: len(data)}
		c.uploads[st.ID] = u
	}
	if c.urgent[st.ID] == nil && !ended {
		u.Watch(c.grown)
	}
	c.urgent[st.ID] = u
	u.wanted.Store(true)
	c.grown.Notify()
}

// seal ends a journal that this node no longer has. It adds an entry far beyond
// the last, and a replica that sees the gap reports the stream as lost. That matters
// only if Redis lost the ending or never took it: other replicas have ended already.
func (c *cluster) seal(ctx context.Context, id string) {
	c.mu.Lock()
	uploading := c.uploads[id] != nil
	c.mu.Unlock()
	if !uploading {
		_ = c.background.add(ctx, journalPrefix+id, c.store.options.Retention, entryID(math.MaxInt32), fieldRecords, "") // the readers will ask again
	}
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
		if _, ended := u.Bytes(); ended && c.store.find(u.ID) == nil {
			dropped = append(dropped, u.ID)
		}
	}
	c.write(context.WithoutCancel(ctx), c.background, uploads)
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

// write sends Redis what it lacks of the uploads, and renews their expiry now and then.
func (c *cluster) write(ctx context.Context, via *pool, uploads []*upload) {
	due := slices.DeleteFunc(slices.Clone(uploads), func(u *upload) bool {
		data, _ := u.Bytes()
		return !u.wanted.Swap(false) && u.sent == len(data) && time.Since(u.checked) < c.silence
	})
	for len(due) > 0 && !c.down.Load() {
		var queued []int // the bytes of each upload in this round trip
		sizes, err := redis.Values(via.with(ctx, func(conn redis.Conn) (any, error) {
			for total := 0; total < maxBatch && len(queued) < len(due); {
				n := c.queue(conn, due[len(queued)])
				queued, total = append(queued, n), total+n
			}
			return conn.Do("")
		}))
		if err != nil {
			return
		}
		for i, u := range due[:len(queued)] {
			if size, err := redis.Int(sizes[i], nil); err == nil {
				data, _ := u.Bytes()
				if size < u.sent+queued[i] { // Redis has lost data, or took a write whose reply was lost
					due = append(due, u)
				}
				u.sent, u.checked = min(size, len(data)), time.Now()
			}
		}
		due = due[len(queued):]
	}
}

// queue sends the command that brings a journal up to date, and returns its size.
func (c *cluster) queue(conn redis.Conn, u *upload) int {
	data, ended := u.Bytes()
	expiry := c.store.options.Retention
	if !ended {
		expiry += 3 * c.silence
	}
	news := data[u.sent:]
	_ = extend.Send(conn, journalPrefix+u.ID, c.node, strconv.FormatBool(u.Anonymous), u.sent, news, expiry.Milliseconds()) // an error stays with the connection
	return len(news)
}

// entryID is the id of the entry whose records end at offset.
func entryID(offset int) string { return strconv.Itoa(offset) + "-1" }
