package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Fallbacks is a [Model] that asks each of its own in turn, for as long as they fail in
// a way that may pass: with an [*Error] that is Temporary, by falling silent, or by
// stopping short. One that takes over in mid-answer starts again, after a [Begin].
//
// Only the last waits and tries again after such a failure; the others give way at once.
type Fallbacks []Fallback

// A Fallback is one of [Fallbacks].
type Fallback struct {
	Upstream Model
	Model    string // replaces the request's, if set

	// Body replaces the request's, if set. An upstream of another dialect than the first
	// needs that, unless the request has none: nothing is translated.
	Body json.RawMessage
}

// Decode implements [Decoder]. It also checks that each of the others can take r.
func (f Fallbacks) Decode(r Request) (Request, error) {
	if len(f) == 0 || slices.ContainsFunc(f, func(one Fallback) bool { return one.Upstream == nil }) {
		return r, errors.New("each fallback needs an upstream, and there must be one")
	}
	r, err := Decode(f[0].Upstream, f.request(0, r))
	for i := 1; i < len(f) && err == nil; i++ {
		next := f.request(i, r)
		other, failure := Decode(f[i].Upstream, next)
		if failure == nil && f[i].Body == nil && len(r.Body) > 0 && r.dialect != nil && other.dialect != nil && other.dialect != r.dialect {
			failure = errors.New("it is of another dialect, so it needs a body, or params, of its own")
		}
		if failure != nil {
			err = fmt.Errorf("fallback %d: %w", i, failure)
		}
	}
	return r, err
}

// request returns r as it is for f[i].
func (f Fallbacks) request(i int, r Request) Request {
	if r.Model = cmp.Or(f[i].Model, r.Model); f[i].Body != nil {
		r.Body = f[i].Body
	}
	return r
}

// Generate implements [Model].
func (f Fallbacks) Generate(ctx context.Context, r Request, yield func(Delta) bool) (reply Reply, err error) {
	if r, err = f.Decode(r); err != nil {
		return Reply{Finish: Cut}, err
	}
	stopped, begun := false, false
	pass := func(d Delta) bool {
		begun, stopped = true, !yield(d)
		return !stopped
	}
	for i, fallback := range f {
		before, request := reply, f.request(i, r)
		request.Messages, request.impatient = messagesFor(i, r.Messages), r.impatient || i < len(f)-1
		request.Retries -= max(before.Requests-i, 0)
		reply, err = Generate(ctx, fallback.Upstream, request, pass)
		reply.Usage.Add(before.Usage)
		reply.Requests += before.Requests
		if reply.State != nil {
			reply.State = ordered.NewObject("fallback", i, "state", stateOf(reply.Message)).JSON()
		}
		if i == len(f)-1 || stopped || ctx.Err() != nil || !mayPass(reply, err) || begun && !pass(Delta{Kind: Begin}) {
			break
		}
	}
	return reply, err
}

func mayPass(reply Reply, err error) bool {
	e, _ := errors.AsType[*Error](err)
	return e != nil && e.Temporary || errors.Is(err, ErrSilent) || err == nil && reply.Finish == Cut
}

// messagesFor returns messages with only the state that fallback i wrote. Two vendors
// of one dialect would each refuse the other's signatures and IDs.
func messagesFor(i int, messages []Message) []Message {
	messages = slices.Clone(messages)
	for k, m := range messages {
		switch state := stateOf(m); {
		case state.Int("fallback") != i:
			messages[k].State = nil
		case state.Get("fallback") != nil:
			messages[k].State = raw(state.Get("state"))
		}
	}
	return messages
}
