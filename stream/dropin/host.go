package dropin

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A host stands between an exchange's generation and its calls to the model, to stop it
// where asking again would be wrong. It hands the rest to the server's own host.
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
	granted := h.server.Reserve(n)
	h.denied = h.denied || !granted
	return granted
}

// Call implements [stream.Host].
func (h *host) Call(ctx context.Context, m upstream.Model, r upstream.Request, yield func(upstream.Delta) bool) (*upstream.Reply, error) {
	if bytes.Equal(r.Schema, anyJSON) {
		r.Schema = nil // the body's JSON mode stands
	}
	repair := h.relay.Finished
	reply, err := h.server.Call(ctx, m, r, func(d upstream.Delta) bool {
		return (repair || d.Kind != upstream.Begin || !h.relay.Committed) && yield(d) // or a fallback would start the answer again
	})
	if !repair {
		err = h.verdict(reply, err)
	}
	return reply, err
}

// verdict returns the error with which a response that was relayed ends, if any.
func (h *host) verdict(reply *upstream.Reply, err error) error {
	h.calls += reply.Requests
	switch failure, _ := errors.AsType[*upstream.Error](err); {
	case h.relay.Finished && h.nothingToCheck(reply):
		return errNothingToCheck
	case h.relay.Finished, !h.relay.Committed:
	case failure != nil:
		failure.Temporary = false // another response cannot take the place of this one
	case err == nil:
		return errBrokeOff
	}
	return err
}

// nothingToCheck reports whether a finished answer is the caller's to deal with as it is.
func (h *host) nothingToCheck(reply *upstream.Reply) bool {
	switch {
	case len(reply.Calls) > 0:
		return !h.hasTools && reply.Finish == upstream.Stop && !h.relay.WroteJSON() // they are of tools that the vendor has stored
	case h.relay.Waiting:
		return !h.relay.WroteJSON()
	case h.relay.JudgesText:
		return false
	}
	return reply.Finish != upstream.Stop || !h.mustCall && strings.TrimSpace(reply.Text) == ""
}
