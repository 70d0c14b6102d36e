package dropin

import (
	"bytes"
	"context"
	"errors"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A host stands between an exchange's generation and its calls to the model, to stop it
// where asking again would be wrong. It hands the rest to the server's own host, if any.
type host struct {
	*Exchange
	server stream.Host

	denied bool // the server has refused memory
	calls  int  // requests that it took to get the response that is relayed
}

var (
	errNothingToCheck = errors.New("the answer has no JSON to check")
	errBrokeOff       = &upstream.Error{Message: "the answer broke off"}
)

// Reserve implements [stream.Host].
func (h *host) Reserve(n int) bool {
	granted := h.server == nil || h.server.Reserve(n)
	h.denied = h.denied || !granted
	return granted
}

func (h *host) generate(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
	if h.server != nil {
		return h.server.Call(ctx, m, r, yield)
	}
	return upstream.Generate(ctx, m, r, yield)
}

// Call implements [stream.Host].
func (h *host) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (upstream.Reply, error) {
	if bytes.Equal(r.Schema, anyJSON) {
		r.Schema = nil // the body's JSON mode stands
	}
	if h.relay.Finished {
		return h.generate(ctx, m, r, yield)
	}
	reply, err := h.generate(ctx, m, r, func(d upstream.Delta) bool {
		return (d.Kind != upstream.Begin || !h.relay.Committed) && yield(d) // or a fallback would start the answer again
	})
	h.calls += reply.Requests
	switch failure, _ := errors.AsType[*upstream.Error](err); {
	case h.relay.Finished && h.nothingToCheck(reply):
		err = errNothingToCheck
	case h.relay.Finished, !h.relay.Committed:
	case failure != nil:
		failure.Temporary = false // another response cannot take the place of this one
	case err == nil:
		err = errBrokeOff
	}
	return reply, err
}

// nothingToCheck reports whether a finished answer is the caller's to deal with as it is.
func (h *host) nothingToCheck(reply upstream.Reply) bool {
	switch {
	case len(reply.Calls) > 0:
		return !h.hasTools && reply.Finish == upstream.Stop && !h.relay.WroteJSON() // they are of tools that the vendor has stored
	case h.relay.Waiting:
		return !h.relay.WroteJSON()
	case h.relay.JudgesText:
		return false
	}
	return reply.Finish != upstream.Stop || !h.mustCall && len(bytes.TrimSpace([]byte(reply.Text))) == 0
}
