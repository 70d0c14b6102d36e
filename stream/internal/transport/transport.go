// Package transport carries one request to a model API and its response back:
// HTTP, the limit on silence, event framing and the waits between tries. It knows
// no vendor's JSON.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// ErrSilent is the error of a wait for the upstream that lasted too long.
var ErrSilent = errors.New("the upstream fell silent")

// Redirected is the message for a response that [Post] has not followed.
const Redirected = "redirects are not followed; check the upstream's URL"

// A Request is JSON to post, as a rule.
type Request struct {
	Method  string // default POST
	URL     *url.URL
	Header  http.Header
	Body    []byte
	Silence time.Duration // the longest wait for a byte
}

// A Response is read for its body, and must be closed. Only the time spent inside
// Read counts as silence, so a slow caller is never taken for a silent upstream.
type Response struct {
	Status int
	Header http.Header

	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	silence  time.Duration
	end      time.Time // if set, when the body is taken to have ended
	watchdog watchdog  // cancels ctx with ErrSilent
}

// Post sends r. It follows no redirect, which could hand the key and the prompt to
// another host.
func Post(ctx context.Context, via http.RoundTripper, r Request) (*Response, error) {
	res := &Response{silence: r.Silence}
	res.ctx, res.cancel = context.WithCancelCause(ctx)
	res.watchdog.expired = func() { res.cancel(ErrSilent) }
	res.watchdog.wait(r.Silence)
	defer res.watchdog.rest()

	req, _ := http.NewRequestWithContext(res.ctx, cmp.Or(r.Method, http.MethodPost), "", nil) // fails only on a method or a URL
	req.URL, req.Host, req.Header = r.URL, r.URL.Host, r.Header.Clone()
	if len(r.Body) > 0 {
		req.Header.Set("Content-Type", "application/json")
		defer setBody(req, r.Body)()
	}
	if user := r.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	answered, err := via.RoundTrip(req)
	if err != nil {
		if res.Silent() {
			err = ErrSilent
		}
		res.watchdog.stop()
		res.cancel(nil)
		return nil, err
	}
	res.Status, res.Header, res.body = answered.StatusCode, answered.Header, answered.Body
	return res, nil
}

func (r *Response) Read(p []byte) (int, error) {
	wait := r.silence
	if !r.end.IsZero() {
		if wait = min(wait, time.Until(r.end)); wait <= 0 {
			return 0, io.EOF
		}
	}
	r.watchdog.wait(wait)
	defer r.watchdog.rest()
	return r.body.Read(p)
}

// EndIn cuts the body off after d, even if bytes keep coming.
func (r *Response) EndIn(d time.Duration) { r.end = time.Now().Add(d) }

// Silent reports whether the response was given up because of silence.
func (r *Response) Silent() bool { return errors.Is(context.Cause(r.ctx), ErrSilent) }

// Drain waits a moment for the end of a body whose last event has come. Only a
// body that is read to its end leaves a connection to reuse.
func (r *Response) Drain() {
	r.watchdog.wait(50 * time.Millisecond)
	defer r.watchdog.rest()
	_, _ = io.CopyN(io.Discard, r.body, 4<<10)
}

// Close cancels the request, if it is still running.
func (r *Response) Close() {
	_ = r.body.Close()
	r.watchdog.stop()
	r.cancel(nil)
}

// Temporary reports whether an error of [Post] may pass.
func Temporary(err error) bool {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return !badCertificate && !notTLS && (lookup == nil || !lookup.IsNotFound)
}

// RequestID returns a vendor's name for the request that a response answers, if it gave one.
func RequestID(h http.Header) string { return cmp.Or(h.Get("X-Request-Id"), h.Get("Request-Id")) }
