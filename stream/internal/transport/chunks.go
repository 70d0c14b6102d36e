package transport

import (
	"io"
	"slices"
	"sync"
	"time"
)

// chunks reads a body so that a burst is cheap: a cached answer, a replay, or the
// backlog after a stall. A stream at a model's pace neither waits nor holds more
// than the small buffer.
type chunks struct {
	body  io.Reader
	ended bool
	size  int // of the last read

	small [1 << 10]byte
	large *[]byte // borrowed while reads are too long for the small one
	class int     // its place in bufferSizes

	last   time.Time // when the last read began
	quick  int       // how many small reads have followed each other at once
	waited bool      // before the last read
	futile int       // grows with each wait after which little had come, and makes the next rarer
}

// A read gets the least of these that the last would not have filled. It may block with
// that, so a stream that is a little behind must not be given much.
var (
	bufferSizes = [...]int{4 << 10, 16 << 10, 64 << 10}
	buffers     [len(bufferSizes)]sync.Pool
)

// next returns what the body has next, which is valid until the next call.
func (c *chunks) next() []byte {
	c.gather()
	buffer := c.small[:]
	if c.release(); c.size >= len(buffer) {
		above, _ := slices.BinarySearch(bufferSizes[:], c.size+1)
		c.class = min(above, len(bufferSizes)-1)
		if c.large, _ = buffers[c.class].Get().(*[]byte); c.large == nil {
			c.large = new(make([]byte, bufferSizes[c.class]))
		}
		buffer = *c.large
	}
	n, err := c.body.Read(buffer)
	c.size, c.ended = n, err != nil
	return buffer[:n]
}

func (c *chunks) release() {
	if c.large != nil {
		buffers[c.class].Put(c.large)
		c.large = nil
	}
}

// gather waits after a run of small reads that came far faster than any model
// writes. Each costs more than parsing dozens of tokens, so it pays to let the
// rest pile up.
func (c *chunks) gather() {
	const small, quick, run, wait = 8 << 10, 100 * time.Microsecond, 4, 500 * time.Microsecond
	if c.waited && c.size < len(c.small) {
		c.futile += 2
	} else if c.waited {
		c.futile = 0
	}
	now := time.Now()
	if c.quick++; c.waited || c.size >= small || now.Sub(c.last) > quick {
		c.quick = 0
	}
	if c.last, c.waited = now, c.quick == run<<c.futile; c.waited {
		time.Sleep(wait)
	}
}
