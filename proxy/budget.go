package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"
)

// copies is about how many times a request or a journal is held, in one form or
// another, by the producer or a reader that works on it.
const copies = 4

// A budget is the memory that requests, producers and readers share.
type budget struct {
	limit int
	used  atomic.Int64
}

// A share is the percentage of the budget up to which one kind of holder may
// grow. The gaps let running streams finish when new ones are refused, and let
// readers deliver the ending of a stream that was stopped.
type share int

const (
	newWork   share = 75
	producers share = 90
	readers   share = 100
)

// A lease is one holder's part of a budget.
type lease struct {
	budget *budget
	size   int
}

// grow extends the lease to cover size bytes and their copies, if there is room.
func (l *lease) grow(size int, s share) bool {
	const step = 4 << 10 // reserved ahead, so that most calls skip the atomic counter
	if size <= l.size {
		return true
	}
	more := size + step - l.size
	if l.budget.used.Add(int64(more*copies)) > int64(l.budget.limit)/100*int64(s) {
		l.budget.used.Add(int64(-more * copies))
		return false
	}
	l.size += more
	return true
}

func (l *lease) release() {
	l.budget.used.Add(int64(-l.size * copies))
	l.size = 0
}

// take moves the lease to a new holder.
func (l *lease) take() lease {
	taken := *l
	l.size = 0
	return taken
}

// readAll reads a request of at most limit bytes. If it refuses, it also returns
// what it had read. The lease grows as bytes arrive, so a large Content-Length alone
// reserves nothing. A small request needs no lease, so a cancel always gets through.
func (l *lease) readAll(r io.Reader, limit int) ([]byte, *refusal) {
	const piece = 64 << 10
	var body bytes.Buffer
	for {
		_, err := io.CopyN(&body, r, piece)
		switch {
		case body.Len() > limit:
			return body.Bytes(), tooLarge(limit)
		case body.Len() >= piece && !l.grow(body.Len(), newWork):
			return body.Bytes(), noMemory
		case errors.Is(err, io.EOF):
			return bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")), nil
		case err != nil:
			return nil, badRequest("the request did not arrive whole")
		}
	}
}

// A counter counts the streams, readers or sockets that are open.
type counter struct{ atomic.Int64 }

// enter counts one more, unless there would be more than limit.
func (c *counter) enter(limit int) bool {
	if c.Add(1) > int64(limit) {
		c.leave()
		return false
	}
	return true
}

func (c *counter) leave() { c.Add(-1) }

// awaitZero waits for each counter in turn to reach zero.
func awaitZero(ctx context.Context, counters ...*counter) error {
	for _, c := range counters {
		for c.Load() > 0 {
			select {
			case <-time.After(5 * time.Millisecond):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
