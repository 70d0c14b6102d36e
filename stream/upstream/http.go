package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
)

// request returns a request, as yet without a body, for one of the endpoints of an
// upstream that has been checked.
func (u *Upstream) request(d *dialect.Dialect, path, model string) transport.Request {
	endpoint := u.base()
	endpoint.Path, endpoint.RawPath = endpoint.Path+path, endpoint.RawPath+path
	if d.Address != nil {
		d.Address(endpoint, model)
	}
	header := http.Header{"Accept": {"text/event-stream, application/json"}, "Accept-Encoding": {"identity"}, "User-Agent": {"streamproxy"}}
	d.Authorize(header, u.key())
	for name, values := range u.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	return transport.Request{URL: endpoint, Header: header, Silence: cmp.Or(u.Silence, DefaultSilence)}
}

// base returns the URL of an upstream that has been checked, less its dialect's endpoint,
// in which it may already end.
func (u *Upstream) base() *url.URL {
	own, _ := u.dialect()
	base, _ := url.Parse(u.URL)
	trim := func(path string) string { return strings.TrimSuffix(strings.TrimRight(path, "/"), own.Path) }
	base.Path, base.RawPath = trim(base.Path), trim(base.EscapedPath())
	return base
}

func (u *Upstream) backoff() *transport.Backoff {
	return &transport.Backoff{Next: cmp.Or(u.Backoff, 250*time.Millisecond)}
}

// reach returns a response of any status. An error is a [*dialect.Error], unless ctx is
// done or the upstream is silent.
func (u *Upstream) reach(ctx context.Context, r transport.Request) (*transport.Response, error) {
	res, err := transport.Post(ctx, cmp.Or(u.Transport, defaultTransport), r)
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrSilent) {
		return nil, &dialect.Error{Message: err.Error(), Temporary: transport.Temporary(err)}
	}
	return res, err
}

// send returns a successful response, or a [*dialect.Error], ErrSilent or ctx's error.
func (u *Upstream) send(ctx context.Context, r transport.Request) (*transport.Response, error) {
	res, err := u.reach(ctx, r)
	switch {
	case err != nil:
		return nil, cmp.Or(ctx.Err(), err)
	case res.Status/100 == 2:
		return res, nil
	}
	defer res.Close()
	if res.Status/100 == 3 {
		return nil, &dialect.Error{Status: res.Status, Message: transport.Redirected}
	}
	text, _ := io.ReadAll(io.LimitReader(res, transport.MaxErrorBody))
	e := dialect.ReadError(res.Status, text)
	e.RetryAfter = cmp.Or(transport.RetryAfter(res.Header), e.RetryAfter)
	e.Header = res.Header
	return nil, e
}
