package upstream

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxBackoff = 8 * time.Second
	maxWait    = time.Minute // between all the tries of one call
)

// Call asks for one answer and yields it as it arrives.
//
// Until there is output, it asks again after a temporary failure, and in a
// plainer way if the vendor rejects a schema. Each time takes one from *retries;
// nil allows none. If yield returns false, the request is cancelled, and the
// reply so far comes back as [Cut] with a nil error. So does an answer whose
// connection broke.
//
// The reply holds what had arrived, also beside an error. That is an [*Error],
// [ErrSilent], [ErrTooLarge], ctx's error, or that of [Upstream.Check] or
// [Upstream.Inspect].
func (u *Upstream) Call(ctx context.Context, r Request, retries *int, yield func(Delta) bool) (Reply, error) {
	endpoint, err := u.endpoint()
	if err != nil {
		return Reply{Finish: Cut}, err
	}
	l, err := u.newLadder(r)
	if err != nil {
		return Reply{Finish: Cut}, err
	}
	var usage Usage
	wait := backoff{next: cmp.Or(u.Backoff, 250*time.Millisecond)}
	for {
		a := &answer{yield: yield}
		a.text.text = []byte(l.prefill)
		reply := u.exchange(ctx, endpoint, l, a)
		usage.Add(reply.Usage)
		reply.Usage = usage
		if a.err == nil || a.output {
			l.worked()
		}
		failure, ok := errors.AsType[*Error](a.err)
		if !ok {
			return reply, a.err
		}
		u.redact(failure, endpoint)
		if a.output || retries == nil || *retries <= 0 {
			return reply, failure
		}
		again := l.stepDown(failure) || failure.Temporary && wait.sleep(ctx, failure.RetryAfter)
		if !again {
			return reply, cmp.Or(ctx.Err(), error(failure))
		}
		*retries--
	}
}

// A backoff spaces the tries of one call.
type backoff struct{ next, total time.Duration }

// sleep waits for at least as long as the vendor asked. It reports false if ctx
// ends, and at once if the wait would be too long.
func (b *backoff) sleep(ctx context.Context, asked time.Duration) bool {
	half := max(b.next/2, 1)
	wait := max(asked, half) + rand.N(half)
	b.next = min(2*b.next, maxBackoff)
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

// retryAfter reads Retry-After (RFC 9110, 10.2.3) or OpenAI's finer form of it.
func retryAfter(h http.Header) time.Duration {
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
