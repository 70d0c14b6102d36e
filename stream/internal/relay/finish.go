package relay

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// ErrTakenBack is the error of a valid answer that does not go on from what has been sent.
var ErrTakenBack = errors.New("what was right did not go on from what had been sent; to allow any repair, hold all of the answer")

var errNotStreamed = errors.New("the upstream did not stream its answer, though it had begun to")

// Finish sends the rest of the response, with final in its slots. After an error, it has sent nothing more.
func (r *Relay) Finish(final Turn, summary *ordered.Value, extra Usage) error {
	r.slots.Summary, r.slots.Extra = summary, extra
	// The text of an answer that was given as calls instead, or the reverse, is replaced too, if it still can be.
	if r.whole != nil && (len(r.Written.Calls) == 0) != (len(final.Calls) == 0) {
		r.slots.judgesText = true
	}
	r.slots.fill(r.Written, final, r.live)
	if s := r.live; s != nil && (s.Dropped || s.Renamed || !strings.HasPrefix(s.Text, string(r.settled[:s.sent]))) {
		return ErrTakenBack
	}
	if r.whole == nil {
		r.release(len(r.held))
		r.completeAll()
		r.Client.Flush()
		return nil
	}
	if r.Client.Begun() {
		return errNotStreamed
	}
	body := ordered.Trusted(r.whole)
	r.rewriter.RewriteWhole(body)
	r.Client.Respond(http.StatusOK, "application/json", body.Put(summaryKey, summary).JSON())
	return nil
}

// complete sends the rest of a slot's text, if the response has events for that slot.
func (r *Relay) complete(s *Slot) {
	if s == nil || s.complete || s.Dropped || !s.Streamed && !s.Ours {
		return
	}
	s.complete = true
	if r.extend(s, []byte(s.Text[s.sent:])); s.Ours {
		r.send(nil, r.rewriter.Close(s)...)
	}
}

func (r *Relay) completeAll() {
	for _, s := range r.slots.all {
		r.complete(s)
	}
}

// Reject passes on the vendor's own error, and reports whether it could.
func (r *Relay) Reject() bool {
	switch e := r.Rejection; {
	case e == nil, e.Status != 0 && r.Client.Begun(), e.Status == 0 && !r.streamed:
		return false
	case e.Status != 0:
		r.Client.Respond(e.Status, "", e.Body)
	default:
		if n := slices.IndexFunc(r.held, func(e event) bool { return e.role != Opening }); n >= 0 {
			r.held = r.held[:n]
		}
		r.release(len(r.held))
		r.send(nil, r.rewriter.Rewrite(treeOf(e.Body), nil)...)
		r.Client.Flush()
	}
	return true
}
