package upstream

import (
	"crypto/sha256"
	"fmt"
	"io"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	memorySize = 4096
	memoryAge  = time.Hour // vendors gain features
)

// A memory holds what an upstream's rejections have taught. Its zero value is empty.
type memory struct {
	once    sync.Once
	lessons *lru.Cache[key, lesson]
}

type lesson struct {
	plan plan
	at   time.Time
}

// A key is a digest, so that entries are small and callers cannot make two collide.
type key [sha256.Size]byte

func keyOf(parts ...string) key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprint(h, len(part), ":")
		_, _ = io.WriteString(h, part)
	}
	return key(h.Sum(nil))
}

func (m *memory) cache() *lru.Cache[key, lesson] {
	m.once.Do(func() { m.lessons, _ = lru.New[key, lesson](memorySize) }) // fails only on a size below 1
	return m.lessons
}

func (m *memory) note(k key, p plan) { m.cache().Add(k, lesson{p, time.Now()}) }

func (m *memory) recall(k key) (plan, bool) {
	if l, ok := m.cache().Get(k); ok && time.Since(l.at) < memoryAge {
		return l.plan, true
	}
	return plan{}, false
}

func (m *memory) noteLack(model, feature string) { m.note(keyOf(model, feature), plan{}) }

func (m *memory) lacks(model, feature string) bool {
	_, ok := m.recall(keyOf(model, feature))
	return ok
}
