package dropin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Transport is the [http.RoundTripper] of an SDK's HTTP client. The SDK keeps its own
// address and authentication, which repairs use too. A request that has nothing to check
// goes to Base untouched.
//
// The zero value is ready to use. It is safe for concurrent use, and must not be copied
// or changed after its first request.
type Transport struct {
	Base http.RoundTripper // default [http.DefaultTransport]
	Options

	once      sync.Once
	upstreams *lru.Cache[string, *upstream.Upstream] // by base URL; each remembers the schemas that its vendor has rejected
}

// These headers describe one message, and so fit neither a rewritten one nor a repair.
var ofOneMessage = []string{"Content-Length", "Content-Encoding", "Accept-Encoding", "Idempotency-Key", "Etag"}

func fitsAny(header string) bool { return !slices.Contains(ofOneMessage, header) }

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	base := cmp.Or(t.Base, http.DefaultTransport)
	d, answers := dialectOf(r)
	if !answers || r.Body == nil {
		return base.RoundTrip(r)
	}
	body, err := io.ReadAll(r.Body)
	if err := cmp.Or(err, r.Body.Close()); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: r.URL.Scheme, User: r.URL.User, Host: r.URL.Host}
	x, err := prepare(t.upstream(address.String()+strings.TrimSuffix(r.URL.EscapedPath(), d.Path), base), r, body, t.Options, fitsAny, fitsAny)
	if err != nil {
		return nil, err
	}
	if x.run != nil {
		return respond(r, x)
	}
	r = r.WithContext(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	response, err := base.RoundTrip(r)
	if err == nil && x.unchecked != "" {
		response.Header.Set(uncheckedHeader, x.unchecked)
	}
	return response, err
}

func (t *Transport) upstream(address string, base http.RoundTripper) *upstream.Upstream {
	t.once.Do(func() { t.upstreams, _ = lru.New[string, *upstream.Upstream](64) })
	u, ok := t.upstreams.Get(address)
	if !ok {
		u = &upstream.Upstream{URL: address, Transport: base, Silence: noSilenceLimit}
		t.upstreams.Add(address, u)
	}
	return u
}

// noSilenceLimit leaves timeouts to the SDK.
const noSilenceLimit = 1 << 62

// respond serves an exchange into a response's body, on a goroutine that lasts until that
// has been read or closed.
func respond(r *http.Request, x *Exchange) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	body, pipe := io.Pipe()
	w := &pipeWriter{PipeWriter: pipe, header: http.Header{}, status: make(chan int, 1)}
	context.AfterFunc(ctx, func() { _ = pipe.CloseWithError(cmp.Or(r.Context().Err(), io.ErrClosedPipe)) })
	go func() {
		defer cancel()
		defer func() { // or it would end a program that recovers from its own panics
			if cause := recover(); cause != nil {
				_ = pipe.CloseWithError(&stream.Failure{Code: stream.Lost, Message: fmt.Sprint("panic: ", cause)})
			}
		}()
		x.Serve(ctx, w, nil)
		_ = pipe.CloseWithError(r.Context().Err())
	}()
	select {
	case status := <-w.status:
		if r.Context().Err() == nil {
			return &http.Response{
				StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
				Header: w.header, Body: cancelsOnClose{body, cancel}, ContentLength: -1, Request: r,
			}, nil
		}
	case <-ctx.Done():
	}
	_, err := body.Read(nil)
	return nil, cmp.Or(r.Context().Err(), err)
}

// A pipeWriter is an [http.ResponseWriter] whose every write waits for its reader.
type pipeWriter struct {
	*io.PipeWriter
	header http.Header
	status chan int
}

func (w *pipeWriter) Header() http.Header    { return w.header }
func (w *pipeWriter) WriteHeader(status int) { w.status <- status }
func (w *pipeWriter) Flush()                 {}

type cancelsOnClose struct {
	io.Reader
	cancel context.CancelFunc
}

func (c cancelsOnClose) Close() error {
	c.cancel()
	return nil
}
