package upstream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// maxDrain is how long the end of a body may lag behind its last event before
// the connection is given up.
const maxDrain = 50 * time.Millisecond

// exchange makes one HTTP request, and leaves its error in a.
func (u *Upstream) exchange(parent context.Context, endpoint *url.URL, l *ladder, a *answer) Reply {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	watch := newWatchdog(cmp.Or(u.Silence, DefaultSilence), func() { cancel(ErrSilent) })
	defer watch.stop()

	r := l.dialect.newReader(a)
	res, err := cmp.Or(u.Transport, defaultTransport).RoundTrip(u.newRequest(ctx, endpoint, l))
	if err != nil {
		a.fail(transportError(err))
	} else {
		defer res.Body.Close()
		watch.body = res.Body
		watch.waiting(false)
		a.respond(r, res, watch, l.wrapped)
	}
	if ctx.Err() != nil && !a.stopped && !a.done && (parent.Err() != nil || a.finish == "") {
		a.err = cmp.Or(parent.Err(), ErrSilent)
	}
	if a.done && !a.over() { // only a body that is read to its end leaves a connection to reuse
		a.pause()
		defer time.AfterFunc(maxDrain, func() { cancel(nil) }).Stop()
		_, _ = io.CopyN(io.Discard, res.Body, 4<<10)
	}
	reply := a.reply()
	reply.echo = r.echo()
	return reply
}

func (u *Upstream) newRequest(ctx context.Context, endpoint *url.URL, l *ladder) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "", bytes.NewReader(l.body)) // fails only on a URL
	req.URL, req.Host = endpoint, endpoint.Host
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "text/event-stream, application/json")
	req.Header.Set("User-Agent", "streamproxy")
	if user := endpoint.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	l.dialect.authorize(req.Header, u.key())
	for name, values := range u.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	return req
}

func (a *answer) respond(r reader, res *http.Response, body io.Reader, wrapped bool) {
	switch res.StatusCode / 100 {
	case 2:
		if a.stopped = !a.yield(Delta{Kind: Begin, Wrapped: wrapped}); !a.stopped {
			a.read(r, body)
		}
	case 3: // following it could hand the key and the prompt to another host
		a.fail(&Error{Status: res.StatusCode, Message: "redirects are not followed; check the upstream's URL"})
	default:
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		e := vendorError(res.StatusCode, text)
		e.RetryAfter = retryAfter(res.Header)
		a.fail(e)
	}
}

func transportError(err error) *Error {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	unknownHost := lookup != nil && lookup.IsNotFound
	return &Error{Message: err.Error(), Temporary: !badCertificate && !notTLS && !unknownHost}
}

// A watchdog barks when one wait for the upstream has lasted too long. Time that
// the caller spends between reads does not count. A read only notes the time:
// the timer runs once for each limit that passes.
type watchdog struct {
	body io.Reader

	mu    sync.Mutex
	timer *time.Timer // nil once stopped
	since time.Time   // when the wait began; zero between waits
}

// newWatchdog returns a watchdog whose first wait has begun.
func newWatchdog(limit time.Duration, bark func()) *watchdog {
	w := &watchdog{since: time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch waited := time.Since(w.since); {
		case w.timer == nil:
		case w.since.IsZero():
			w.timer.Reset(limit)
		case waited < limit:
			w.timer.Reset(limit - waited)
		default:
			bark()
		}
	})
	return w
}

func (w *watchdog) waiting(on bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since = (time.Time{}); on {
		w.since = time.Now()
	}
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.waiting(true)
	defer w.waiting(false)
	return w.body.Read(p)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
}
