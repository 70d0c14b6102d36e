package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/streamproxy/streamproxy/stream/upstream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/stepdown"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/transport"
)

// Generate implements [Model]. Each delta holds all that has arrived.
//
// Until there is output, it asks again after a temporary failure, and in a plainer
// way if the vendor rejects a schema, up to r.Retries times. If yield returns false,
// the request is cancelled, and the reply so far comes back as [Cut] with a nil
// error. So does an answer whose connection broke.
//
// The reply holds what had arrived, also beside an error. That is an [*Error],
// [ErrSilent], [ErrTooLarge], ctx's error, or that of [Upstream.Check] or
// [Upstream.Decode].
func (u *Upstream) Generate(ctx context.Context, r Request, yield func(Delta) bool) (Reply, error) {
	r, err := u.Decode(r)
	if err = cmp.Or(u.Check(), err); err != nil {
		return Reply{Finish: Cut}, err
	}
	d := r.decoded.dialect
	form := stepdown.New(d, r.forDialect(), firstSteps[u.Schemas], &u.memory)
	post, wait := u.request(d, d.Path, r.Model), u.backoff()
	var usage Usage
	for requests := 1; ; requests++ {
		post.Body = form.Body.JSON()
		a := &dialect.Answer{Yield: deltas(yield)}
		reply := u.exchange(ctx, post, d, form, a, yield)
		usage.Add(reply.Usage)
		reply.Usage, reply.Requests = usage, requests
		if a.Err == nil || a.Output {
			form.Worked()
		}
		failure, ok := errors.AsType[*dialect.Error](a.Err)
		if !ok {
			return reply, a.Err
		}
		if a.Output || requests > r.Retries {
			return reply, redacted(failure, post)
		}
		if !form.Next(failure) && (!failure.Temporary || !wait.Sleep(ctx, failure.RetryAfter)) {
			return reply, cmp.Or(ctx.Err(), error(redacted(failure, post)))
		}
	}
}

// Call is [Upstream.Generate] with retries that several calls can share: it takes
// those that it uses from *retries. Nil allows none.
func (u *Upstream) Call(ctx context.Context, r Request, retries *int, yield func(Delta) bool) (Reply, error) {
	retries = cmp.Or(retries, new(0))
	r.Retries = *retries
	reply, err := u.Generate(ctx, r, yield)
	*retries -= max(reply.Requests-1, 0)
	return reply, err
}

func (u *Upstream) backoff() *transport.Backoff {
	return &transport.Backoff{Next: cmp.Or(u.Backoff, 250*time.Millisecond)}
}

// post returns a successful response, or a [*dialect.Error], ErrSilent or ctx's error.
func (u *Upstream) post(ctx context.Context, r transport.Request) (*transport.Response, error) {
	res, err := transport.Post(ctx, cmp.Or(u.Transport, defaultTransport), r)
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, ErrSilent)):
		return nil, cmp.Or(ctx.Err(), err)
	case err != nil:
		return nil, &dialect.Error{Message: err.Error(), Temporary: transport.Temporary(err)}
	case res.Status/100 == 2:
		return res, nil
	}
	defer res.Close()
	if res.Status/100 == 3 {
		return nil, &dialect.Error{Status: res.Status, Message: "redirects are not followed; check the upstream's URL"}
	}
	text, _ := io.ReadAll(io.LimitReader(res, transport.MaxErrorBody))
	e := dialect.ReadError(res.Status, text)
	e.RetryAfter = cmp.Or(transport.RetryAfter(res.Header), e.RetryAfter)
	return nil, e
}

// exchange makes one HTTP request, and leaves its error in a.
func (u *Upstream) exchange(ctx context.Context, post transport.Request, d *dialect.Dialect, form *stepdown.Stepper, a *dialect.Answer, yield func(Delta) bool) Reply {
	turn := dialect.Turn{Role: "assistant"}
	res, err := u.post(ctx, post)
	if a.Err = err; err != nil {
		return replyOf(a, turn, d)
	}
	defer res.Close()
	if a.Stopped = !yield(Delta{Kind: Begin, Wrapped: form.Wrapped}); !a.Stopped {
		turn.Fields = d.Read(a, form.Request, res)
	}
	switch {
	case a.Stopped:
	case a.Done:
		res.Drain()
	case ctx.Err() != nil:
		a.Err = ctx.Err()
	case res.Silent() && a.Finish == "":
		a.Err = ErrSilent
	}
	return replyOf(a, turn, d)
}

// deltas adapts yield to what an answer yields.
func deltas(yield func(Delta) bool) func(dialect.Kind, *dialect.ToolCall, []byte) bool {
	return func(_ dialect.Kind, c *dialect.ToolCall, text []byte) bool {
		switch {
		case c == nil:
			return yield(Delta{Text: text})
		case text == nil:
			return yield(Delta{Kind: CallStart, Index: c.Index, ID: c.ID, Name: c.Name})
		}
		return yield(Delta{Kind: Arguments, Index: c.Index, Text: text})
	}
}

// replyOf returns what has been yielded of an answer, and how it ended.
func replyOf(a *dialect.Answer, turn dialect.Turn, d *dialect.Dialect) Reply {
	turn.Parts = a.Parts()
	r := Reply{Refusal: a.Refusal.String(), Finish: Finish(a.Finish), Usage: Usage(a.Usage)}
	r.Role, r.Text, r.State = turn.Role, a.Text.Sent(), save(turn, d)
	for _, p := range turn.Parts {
		if p.Kind == dialect.Call {
			r.Calls = append(r.Calls, Call{p.ID, p.Name, p.Text})
		}
	}
	switch {
	case a.Stopped:
		r.Finish = Cut
	case r.Refusal != "":
		r.Finish = Refused
	case a.Err != nil && (r.Finish == "" || r.Finish == Stop), r.Finish == "" && !a.Done:
		r.Finish = Cut
	case r.Finish == "":
		r.Finish = Stop
	}
	return r
}
