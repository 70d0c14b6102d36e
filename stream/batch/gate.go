package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// DefaultMaxWait is how long a [Gate] that names no time waits for a rate limit to lift.
const DefaultMaxWait = 15 * time.Minute

// A pause is doubled each time that the one before was not enough.
const firstPause, longestPause = time.Second, 30 * time.Second

// A Gate holds back all the calls of a job while the upstream limits its rate, and stops
// the job when the upstream refuses its key or wants payment. Make it both the Gate of the
// [Job] and the Host in the options of each request. A call that waits is made again, so
// its row keeps the steps and attempts that it has paid for.
//
// The zero value is ready for use. A Gate is safe for concurrent use.
type Gate struct {
	// MaxWait is how long the upstream may refuse every call before the job stops, and
	// one call before its row fails. The default is [DefaultMaxWait].
	MaxWait time.Duration

	Log func(message string) // if set, told of a stop, and of waits at most once a minute

	mu      sync.Mutex
	since   time.Time     // of the first refusal, if no call has been accepted after it
	pause   time.Duration // the length of the last pause
	until   time.Time     // when calls may go on
	logged  time.Time     // when Log was last told of a wait
	err     error         // why the job has stopped
	stopped chan struct{} // closed when err is set
}

// Err returns why the job has stopped, or nil. A nil Gate never stops.
func (g *Gate) Err() error {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err
}

// Reserve implements stream.Host. It grants all memory.
func (*Gate) Reserve(int) bool { return true }

// Call implements stream.Host. The reply does not count the requests that were refused
// and made again.
func (g *Gate) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	reply, begun := upstream.Reply{Finish: upstream.Cut}, false
	r.NoRateLimitRetry = true
	err := g.Do(ctx, func() (err error) {
		if begun && !yield(upstream.Delta{Kind: upstream.Begin}) {
			return nil
		}
		spent := reply.Usage
		reply, err = upstream.Generate(ctx, m, r, func(d upstream.Delta) bool {
			begun = true
			return yield(d)
		})
		reply.Usage.Add(spent)
		return err
	})
	return &reply, err
}

// Do makes any request to the upstream once the gate is open, and again for as long as it
// fails with the [*upstream.Error] of a rate limit.
func (g *Gate) Do(ctx context.Context, request func() error) error {
	var refused time.Time // when the request was first refused
	for {
		if err := g.wait(ctx); err != nil {
			return err
		}
		began := time.Now()
		err := request()
		e, _ := errors.AsType[*upstream.Error](err)
		if !g.record(e, began) {
			return err
		}
		if refused.IsZero() {
			refused = began
		} else if time.Since(refused) > g.maxWait() {
			return err
		}
	}
}

func (g *Gate) maxWait() time.Duration { return cmp.Or(g.MaxWait, DefaultMaxWait) }

// wait returns when the gate is open, or with the reason why it will not be.
func (g *Gate) wait(ctx context.Context) error {
	for {
		g.mu.Lock()
		if g.stopped == nil {
			g.stopped = make(chan struct{})
		}
		left, err := time.Until(g.until), g.err
		g.mu.Unlock()
		if err != nil || left <= 0 {
			return err
		}
		select {
		case <-time.After(left):
		case <-g.stopped:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// record notes how a request ended, and reports whether to make it again. The error is nil
// unless the upstream gave one.
func (g *Gate) record(e *upstream.Error, began time.Time) (again bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.err != nil:
	case e != nil && refusesAccount(e):
		g.stop(e)
	case e != nil && limitsRate(e):
		g.hold(e, began)
		return g.err == nil
	case !began.Before(g.since): // the limit has lifted; a request from before it began would not show that
		g.since, g.pause = time.Time{}, 0
	}
	return false
}

// hold closes the gate for a pause, or for as long as the vendor asks.
func (g *Gate) hold(e *upstream.Error, began time.Time) {
	now := time.Now()
	if g.since.IsZero() {
		g.since = now
	}
	wait := e.RetryAfter
	if !began.Before(g.until) { // requests that are refused together count once
		g.pause = min(max(2*g.pause, firstPause), longestPause)
		wait = cmp.Or(wait, g.pause)
	}
	if until := now.Add(wait); until.After(g.until) {
		g.until = until
	}
	if g.until.Sub(g.since) > g.maxWait() {
		g.stop(fmt.Errorf("the rate limit lasts longer than %v: %w", g.maxWait(), e))
	} else if g.Log != nil && now.Sub(g.logged) >= time.Minute {
		g.logged = now
		g.Log(fmt.Sprintf("waiting for the rate limit to lift: %q", e))
	}
}

func (g *Gate) stop(err error) {
	g.err = err
	close(g.stopped)
	if g.Log != nil {
		g.Log("stopping, once the answers in progress have ended")
	}
}

// statusOverloaded is Anthropic's.
const statusOverloaded = 529

// limitsRate reports whether an error says that requests as such must wait. OpenAI also
// answers 429 to one that is larger than a whole minute's allowance, which no wait helps.
func limitsRate(e *upstream.Error) bool {
	return e.Status == http.StatusTooManyRequests && !strings.HasPrefix(e.Message, "Request too large") ||
		e.Status == statusOverloaded || e.Status == http.StatusServiceUnavailable && e.RetryAfter > 0
}

// accountMessage has what Gemini says of a bad key and Anthropic of a lack of credit, both with a 400.
var accountMessage = regexp.MustCompile(`^(API key not valid|Your credit balance is too low)`)

// refusesAccount reports whether an error is about the key or the credit, and so would be
// the same for every row. A 429 that is not temporary is a spent quota.
func refusesAccount(e *upstream.Error) bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusPaymentRequired ||
		e.Status == http.StatusTooManyRequests && !e.Temporary ||
		e.Status == http.StatusBadRequest && accountMessage.MatchString(e.Message)
}
