package transport

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxBackoff = 8 * time.Second
	maxWait    = time.Minute // between all the tries of one call
)

// A Backoff spaces the tries of one call.
type Backoff struct {
	Next  time.Duration // the longest that the next wait may be; it doubles
	total time.Duration
}

// Sleep waits for at least as long as the vendor asked. It reports false if ctx
// ends, and at once if the wait would be too long.
func (b *Backoff) Sleep(ctx context.Context, asked time.Duration) bool {
	half := max(b.Next/2, 1)
	wait := max(asked, half) + rand.N(half)
	b.Next = min(2*b.Next, maxBackoff)
	b.total += wait
	if deadline, ok := ctx.Deadline(); b.total > maxWait || ok && time.Until(deadline) < wait {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// RetryAfter reads Retry-After (RFC 9110, 10.2.3) or its finer form in milliseconds.
func RetryAfter(h http.Header) time.Duration {
	seconds := 0.0
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	return 0
}
