package upstream

import (
	"sync"
	"time"
)

// What follows makes a burst cheap: a cached answer, a replay, or the backlog
// after a stall. A stream at a model's pace neither waits nor holds more memory.

// A burst is a run of small reads that follow each other far faster than any model
// writes. Each costs more than parsing dozens of tokens, so it pays to let the
// rest gather.
type burst struct {
	last   time.Time
	reads  int
	waited bool
	futile int // grows with each wait after which little had gathered, and makes the next rarer
}

// wait comes between a read of n bytes and the next.
func (b *burst) wait(n int) {
	const small, quick, run, gather = 8 << 10, 100 * time.Microsecond, 4, 500 * time.Microsecond
	if b.waited && n < smallBuffer {
		b.futile += 2
	} else if b.waited {
		b.futile = 0
	}
	now := time.Now()
	if b.reads++; b.waited || n >= small || now.Sub(b.last) > quick {
		b.reads = 0
	}
	if b.last, b.waited = now, b.reads == run<<b.futile; b.waited {
		time.Sleep(gather)
	}
}

const smallBuffer = 1 << 10 // enough at a model's pace

type largeBuffer = [64 << 10]byte

var largeBuffers = sync.Pool{New: func() any { return new(largeBuffer) }}

// A loan is a large buffer, held only while it is needed.
type loan struct{ bytes *largeBuffer }

// need borrows or returns the buffer, and passes its argument on.
func (l *loan) need(needed bool) bool {
	if needed && l.bytes == nil {
		l.bytes, _ = largeBuffers.Get().(*largeBuffer)
	} else if !needed && l.bytes != nil {
		largeBuffers.Put(l.bytes)
		l.bytes = nil
	}
	return needed
}
