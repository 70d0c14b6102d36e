package schema

import (
	"runtime"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// The most schemas in the cache, and their most bytes. Nobody is charged for a schema that is
// cached, so those who account for memory, and may be strangers, fill it to less.
const (
	maxCached         = 1024
	maxCachedBytes    = 128 << 20
	maxAccountedBytes = 16 << 20
)

var compiled = newCache(maxCached)

// A cache holds the most recently used schemas.
type cache struct {
	flights singleflight.Group

	mu      sync.Mutex
	schemas *simplelru.LRU[string, *Schema]
	listed  int // bytes in schemas
	alive   int // those, and the bytes of evicted ones that are still in use or not yet collected
}

func newCache(entries int) *cache {
	c := new(cache)
	c.schemas, _ = simplelru.NewLRU(entries, func(_ string, s *Schema) { c.listed -= s.bytes }) // fails only without entries
	return c
}

func (c *cache) get(key string) *Schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, _ := c.schemas.Get(key)
	return s
}

// add reports whether there is room for s among so many bytes. It keeps a quarter of them
// clear, since the room of an evicted schema is not free at once.
func (c *cache) add(key string, s *Schema, room int) bool {
	if s.bytes > room/2 {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.schemas.Remove(key); c.listed+s.bytes > room*3/4; {
		c.schemas.RemoveOldest()
	}
	if c.alive+s.bytes > room {
		return false
	}
	c.schemas.Add(key, s)
	c.listed, c.alive = c.listed+s.bytes, c.alive+s.bytes
	runtime.AddCleanup(s.builder, c.collected, s.bytes) // every copy of s has it
	return true
}

func (c *cache) collected(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alive -= bytes
}
