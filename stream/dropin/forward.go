package dropin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// forward relays a request that has nothing to check, and its response byte for byte.
// That counts as a call to a model, so the server's host sees its usage.
func (x *Exchange) forward(ctx context.Context, client *relay.Client) Ending {
	c := &copier{Exchange: x, client: client}
	_, err := x.host.server.Call(ctx, upstream.ModelFunc(c.copy), upstream.Request{Model: x.model, Body: x.body}, func(upstream.Delta) bool { return true })
	x.host.Reserve(-c.reserved)
	if c.whole {
		return Ending{Unchecked: x.unchecked, Status: c.status}
	}
	failure := &stream.Failure{Code: stream.Upstream, Message: cmp.Or(err, error(errBrokeOff)).Error(), Err: err, Attempts: 1, Calls: 1}
	if errors.Is(err, context.Canceled) {
		failure.Code, failure.Message = stream.Cancelled, context.Cause(ctx).Error()
	} else if ctx.Err() != nil || errors.Is(err, upstream.ErrSilent) {
		failure.Code = stream.Timeout
	}
	if client.Begun() {
		return Ending{Failure: failure, Broken: true}
	}
	x.fail(client, failure)
	return Ending{Failure: failure}
}

// A copier is a response's body that sends the client whatever is read of it.
type copier struct {
	*Exchange
	client *relay.Client

	response *http.Response
	status   int
	err      error // that ended the body
	whole    bool  // all of the response has been sent
	reserved int
}

func (c *copier) copy(ctx context.Context, _ upstream.Request, _ func(upstream.Delta) bool) (reply upstream.Reply, err error) {
	request := c.request.WithContext(ctx)
	request.Body = io.NopCloser(bytes.NewReader(c.body))
	if c.response, err = c.upstream.RoundTrip(request); err != nil {
		return reply, err
	}
	defer func() { _ = c.response.Body.Close() }()
	base, _ := url.Parse(c.upstream.URL)
	c.status, reply.Host, reply.RequestID = c.response.StatusCode, base.Host, transport.RequestID(c.response.Header)
	if c.status/100 == 3 {
		return reply, &upstream.Error{Status: c.status, Message: transport.Redirected}
	}
	if c.client.Adopt(c.response.Header); relay.IsStream(c.response.Header) {
		c.client.Respond(c.status, "", nil)
	}
	if c.answers && c.status/100 == 2 {
		reply.Usage = c.usage()
	}
	for buffer := make([]byte, 4<<10); c.err == nil; {
		_, _ = c.read(buffer)
	}
	if c.whole = errors.Is(c.err, io.EOF); !c.whole {
		return reply, &upstream.Error{Message: errBrokeOff.Message}
	}
	c.client.Respond(c.status, "", nil)
	return reply, nil
}

// usage reads the answer as it passes, for as long as that works, to count its tokens.
func (c *copier) usage() upstream.Usage {
	answer := dialect.NewAnswer(func(_ dialect.Kind, _ *dialect.ToolCall, text []byte) bool { return c.reserve(2 * len(text)) })
	c.dialect.Read(answer, &dialect.Request{}, c)
	if u := answer.Usage; u != (dialect.Usage{}) || answer.Size == 0 {
		return upstream.Usage{InputTokens: u.Input, OutputTokens: u.Output, CachedTokens: u.Cached, ReasoningTokens: u.Reasoning}
	}
	return upstream.Usage{InputTokens: dialect.BodyTokens(c.body), OutputTokens: dialect.Tokens(answer.Size), Estimated: true}
}

func (c *copier) reserve(n int) bool {
	if c.reserved+n > 2*stream.DefaultLimits().Answer || !c.host.Reserve(n) {
		return false
	}
	c.reserved += n
	return true
}

func (c *copier) read(p []byte) (n int, err error) {
	if n, c.err = c.response.Body.Read(p); n > 0 {
		c.client.Respond(c.status, "", p[:n])
	}
	return n, c.err
}

// Read is for the dialect's reader, which keeps all of a body that is not streamed.
func (c *copier) Read(p []byte) (int, error) {
	n, err := c.read(p)
	if !relay.IsStream(c.response.Header) && !c.reserve(4*n) {
		return 0, io.EOF
	}
	return n, err
}

// EndIn does nothing, as other choices may go on after the first has finished.
func (*copier) EndIn(time.Duration) {}
