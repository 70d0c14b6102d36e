// Package relay passes a vendor's response on to the SDK that asked for it, with the
// model's JSON replaced by JSON that has been validated. It knows no vendor's fields:
// each dialect has a [Rewriter].
//
// The text of a JSON answer, and the arguments of each call, are slots. The model's own
// text for a slot is never sent. Events pass as they come until one touches a slot, and
// from then on they are held. While the first slot streams, its events are let go, and
// what is certain of its text follows in events of our own. The rest waits for [Relay.Finish]:
//
//	from the vendor           to the client
//	reasoning "Hm."           reasoning "Hm."
//	text "```json\n{'a':'x"   text `{"a":"x`
//	text "','n':'two'}\n```"  text `"`          n is bad, so nothing more is certain
//	stop                                        held, while another call repairs n
//	                          text `,"n":2}`
//	                          stop
//
// The client sees one response: the first that the vendor finished. A repair changes
// only what its slots hold, so IDs, reasoning and signatures stay those that the vendor
// knows. A response that breaks off is replaced by the next, if none of it has been sent.
package relay

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// maxHeld is the most bytes of events that may wait for the end of a response.
const maxHeld = 32 << 20

// A Relay serves one request of an SDK.
type Relay struct {
	Client     *Client
	Header     http.Header      // the SDK's own, which goes up with every call
	Query      url.Values       // likewise
	JudgesText bool             // the request asks for JSON, so the text is a slot
	Reserve    func(n int) bool // accounts for held events

	response
	reserved int
}

// A response is what a [Relay] knows of the vendor's latest.
type response struct {
	Written   Turn // as the model wrote it; set once the response has been read
	Finished  bool // the vendor came to its end, so no other response will take its place
	Waiting   bool // it ends in a way that is for the caller to deal with, such as a pause or another type of tool
	Committed bool // part of it has been sent, so no other response can

	Usage     Usage      // as it counts it
	Rejection *Rejection // set if it is an error

	slots    *Slots
	rewriter Rewriter
	streamed bool
	whole    []byte // its body, if it was not streamed
	name     []byte // of the event being read

	held    []event
	size    int  // bytes that have been held
	holding bool // an event has touched a slot
	ending  bool // an event has begun to end the response

	live        *Slot  // the slot that streams, once some of it has been sent
	settled     []byte // the start of the first slot's text, as far as it is certain
	settledKind Kind
	doubtful    bool // the text may no longer start with what has been sent
	diverged    bool // it does not
}

// A Rejection is a vendor's own error: a whole response, or an event.
type Rejection struct {
	Status int // zero for an event
	Body   []byte
}

type event struct {
	name, data []byte
	role       Role
	slot       *Slot
}

type contextKey struct{}

// With returns a context under which an upstream's calls are made for r.
func With(ctx context.Context, r *Relay) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// From returns the relay of a context, or nil.
func From(ctx context.Context) *Relay {
	r, _ := ctx.Value(contextKey{}).(*Relay)
	return r
}

// Drop forgets the latest response, as another is about to be asked for.
func (r *Relay) Drop() { r.response = response{} }

// Begin starts on a successful response.
func (r *Relay) Begin(newRewriter func(*Slots) Rewriter) {
	r.streamed = r.Client.streams()
	r.slots = &Slots{judgesText: r.JudgesText}
	r.rewriter = newRewriter(r.slots)
}

// Whole takes a response that was not streamed.
func (r *Relay) Whole(body []byte) { r.whole = bytes.Clone(body) }

// Line takes a line that comes before an event's data.
func (r *Relay) Line(line []byte) {
	if name, ok := bytes.CutPrefix(line, []byte("event:")); ok {
		r.name = append(r.name[:0], bytes.TrimSpace(name)...)
	}
}

// Event takes the data of an event that the dialect's reader has read. It reports false if
// there is no room to hold it.
func (r *Relay) Event(data []byte) bool {
	tree := treeOf(data)
	role, slot := r.rewriter.Classify(tree)
	r.holding, r.ending = r.holding || role >= Part, r.ending || role == Ends
	return r.pass(event{r.name, data, role, slot}, tree)
}

// Repeat takes an event that differs from the last only in the piece of text that it
// brings, to a slot of that kind or to [None].
func (r *Relay) Repeat(data []byte, kind Kind) bool {
	if kind == Call || kind == Text && r.JudgesText {
		r.name = r.name[:0]
		return true
	}
	return r.pass(event{name: r.name, data: data, role: Other}, nil)
}

// pass sends an event as it came, or holds it.
func (r *Relay) pass(e event, tree *ordered.Value) bool {
	r.name = r.name[:0]
	if !r.holding && (e.role != Opening || r.Committed) {
		if r.release(len(r.held)); tree != nil {
			r.rewriter.Rewrite(tree, nil) // changes nothing yet, but keeps count
		}
		r.Committed = true
		r.Client.event(e.name, e.data)
		return true
	}
	e.name, e.data = bytes.Clone(e.name), bytes.Clone(e.data)
	r.held, r.size = append(r.held, e), r.size+eventCost(e)
	if more := r.size - r.reserved; r.size > maxHeld || more > 0 && !r.Reserve(more) {
		return false
	}
	r.reserved = max(r.reserved, r.size)
	return true
}

func eventCost(e event) int { return len(e.name) + len(e.data) + 128 }

// treeOf returns an event's data as an object, or as a string if it is none, like [DONE].
func treeOf(data []byte) *ordered.Value {
	if tree, _ := ordered.Parse(data); tree.Is(ordered.Object) {
		return tree
	}
	return ordered.Str(string(data))
}

// release sends the first n of the held events.
func (r *Relay) release(n int) {
	for _, e := range r.held[:n] {
		r.size -= eventCost(e)
		switch {
		case e.slot != nil && e.slot.Dropped:
			continue
		case e.role == Closes:
			r.complete(e.slot)
		case e.role == Ends:
			r.completeAll()
		}
		r.send(e.name, r.rewriter.Rewrite(treeOf(e.data), e.slot)...)
	}
	r.held = slices.Delete(r.held, 0, n)
}

// send sends events under a name, or under those that the dialect gives them.
func (r *Relay) send(name []byte, events ...*ordered.Value) {
	for _, e := range events {
		r.Committed = true
		switch {
		case e.Is(ordered.String):
			r.Client.event(name, []byte(e.Text))
		case len(name) > 0:
			r.Client.event(name, e.JSON())
		default:
			r.Client.event([]byte(r.rewriter.Name(e)), e.JSON())
		}
	}
}

// extend sends more of a slot's text.
func (r *Relay) extend(s *Slot, text []byte) {
	if s.Ours && !s.open {
		r.send(nil, r.rewriter.Open(s)...)
	}
	if s.open = true; len(text) > 0 {
		r.Committed, s.sent = true, s.sent+len(text)
		r.Client.buffer = r.rewriter.AppendPiece(r.Client.buffer, s, text)
	}
}
