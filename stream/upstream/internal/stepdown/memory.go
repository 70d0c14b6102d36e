package stepdown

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

// A Memory holds the plans that an upstream accepted after a rejection, and the features
// that its models lack. Its zero value is empty.
type Memory struct {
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

func (m *Memory) cache() *lru.Cache[key, lesson] {
	m.once.Do(func() { m.lessons, _ = lru.New[key, lesson](memorySize) }) // fails only on a size below 1
	return m.lessons
}

func (m *Memory) note(k key, p plan) { m.cache().Add(k, lesson{p, time.Now()}) }

func (m *Memory) recall(k key) (plan, bool) {
	if l, ok := m.cache().Get(k); ok && time.Since(l.at) < memoryAge {
		return l.plan, true
	}
	return plan{}, false
}

func (m *Memory) empty() bool { return m.cache().Len() == 0 }

// A feature is something that a model may lack, whatever the request.
type feature string

const (
	schemas  feature = "schemas"
	jsonMode feature = "JSON mode"
	extras   feature = "extras"
)

func (m *Memory) noteLack(model string, f feature) { m.note(keyOf(model, string(f)), plan{}) }

func (m *Memory) lacks(model string, f feature) (ok bool) {
	if !m.empty() {
		_, ok = m.recall(keyOf(model, string(f)))
	}
	return ok
}
