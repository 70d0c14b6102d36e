package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/internal/transport"
	"github.com/streamproxy/streamproxy/stream/upstream/internal/stepdown"
)

// Generate implements [Model]. Each delta holds all that has arrived.
//
// Until there is output, it asks again after a temporary failure, and in a plainer
// way if the vendor rejects a schema, up to r.Retries times; a turn that the vendor
// pauses is continued from the same budget. If yield returns false,
// the request is cancelled, and the reply so far comes back as [Cut] with a nil
// error. So does an answer whose connection broke.
//
// The reply holds what had arrived, also beside an error. That is an [*Error],
// [ErrSilent], [ErrTooLarge], ctx's error, or that of [Upstream.Check] or
// [Upstream.Decode].
func (u *Upstream) Generate(ctx context.Context, r Request, yield func(Delta) bool) (Reply, error) {
	if err := u.Check(); err != nil {
		return Reply{Finish: Cut}, err
	}
	all := Fallbacks{{Upstream: alone{u}}}
	for _, f := range u.Fallbacks {
		f.Upstream = alone{f.Upstream.(*Upstream)}
		all = append(all, f)
	}
	if len(all) == 1 {
		return alone{u}.Generate(ctx, r, yield)
	}
	return all.Generate(ctx, r, yield)
}

// alone is an upstream without its fallbacks.
type alone struct{ *Upstream }

func (u alone) Generate(ctx context.Context, r Request, yield func(Delta) bool) (reply Reply, err error) {
	err = u.ask(ctx, &r, &reply, yield)
	return reply, err
}

// ask asks u alone, and leaves the answer in reply.
func (u *Upstream) ask(ctx context.Context, r *Request, reply *Reply, yield func(Delta) bool) error {
	c := &call{Upstream: u, request: *r, yield: yield}
	if err := c.prepare(relay.From(ctx)); err != nil {
		reply.Finish = Cut
		return err
	}
	err := c.run(ctx)
	if failure, ok := errors.AsType[*dialect.Error](err); ok {
		if failure.OfCalls && (c.request.NoTools || len(c.request.Tools) == 0) { // no other answer would do better
			failure.Invalid = nil
		}
		err = redacted(failure, c.post)
	}
	*reply = c.reply
	return err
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

// A call is the requests that it takes to get one answer.
type call struct {
	*Upstream
	dialect *dialect.Dialect
	request Request
	post    transport.Request
	yield   func(Delta) bool
	relay   *relay.Relay // if set, the response goes on to an SDK, which retries and continues by itself

	form   *stepdown.Stepper // nil once it has worked
	answer *dialect.Answer
	reply  Reply
}

func (c *call) prepare(to *relay.Relay) error {
	if err := c.checkOwn(); err != nil {
		return err
	}
	if to != nil && !to.Finished {
		c.relay = to
	}
	if err := c.begin(); err != nil {
		return err
	}
	c.dialect = c.request.dialect
	if c.post = c.Upstream.request(c.dialect, c.dialect.Path, c.request.Model); to != nil {
		c.addCallers(&c.post, to.Header, to.Query)
	}
	return nil
}

func (c *call) run(ctx context.Context) error {
	for wait := c.backoff(); ; {
		c.exchange(ctx)
		a, mayRetry := c.answer, c.reply.Requests <= c.request.Retries
		if a.Err == nil {
			c.worked()
		}
		failure, _ := errors.AsType[*dialect.Error](a.Err)
		switch paused := a.Finish == dialect.Paused && !a.Over() && c.relay == nil; {
		case paused && !mayRetry:
			return &dialect.Error{Code: "paused", Message: "the model paused its turn, and no retry is left with which to continue it"}
		case paused:
			if err := c.goOn(); err != nil {
				return err
			}
		case failure == nil || a.Output || !mayRetry || c.relay != nil && c.relay.Committed:
			return a.Err
		case !c.form.Next(failure) && (!c.waitsOut(failure) || !wait.Sleep(ctx, failure.RetryAfter)):
			return cmp.Or(ctx.Err(), a.Err)
		case a.Resumed:
			a.Resume()
		}
	}
}

// goOn readies the request that continues a paused turn.
func (c *call) goOn() error {
	question := c.request.Messages
	if last := len(question) - 1; last >= 0 && question[last].Role == "assistant" {
		question = question[:last] // a prefill or an earlier pause, which the answer holds
	}
	c.request.Messages = append(slices.Clip(question), c.reply.Message)
	c.answer.Resume()
	return c.begin()
}

// waitsOut reports whether a failure is one after which to wait and ask again.
func (c *call) waitsOut(failure *dialect.Error) bool {
	return failure.Temporary && !c.request.impatient && c.relay == nil && (failure.Status != http.StatusTooManyRequests || !c.request.NoRateLimitRetry)
}

// begin puts the request in the first form to try.
func (c *call) begin() error {
	trees, err := c.decode(&c.request)
	if err == nil {
		request := c.request.forDialect(trees)
		request.Relayed = c.relay != nil
		c.form = stepdown.New(c.request.dialect, request, firstSteps[c.Schemas], &c.memory)
	}
	return err
}

// worked notes that the vendor has taken the request's form, and lets go of its trees.
func (c *call) worked() {
	if c.form != nil {
		c.form.Worked()
		c.form = nil
	}
}

// exchange makes one HTTP request, and leaves its error in the answer.
func (c *call) exchange(ctx context.Context) {
	if c.answer == nil || !c.answer.Resumed {
		c.answer = dialect.NewAnswer(c.delta)
	}
	a, turn := c.answer, dialect.Turn{Role: "assistant"}
	if a.Relay = c.relay; c.relay != nil {
		c.relay.Drop()
		defer c.tellRelay(&turn)
	}
	defer c.record(&turn)
	res := c.open(ctx)
	if res == nil {
		return
	}
	defer res.Close()
	if a.Stopped = !a.Resumed && !c.yield(Delta{Kind: Begin, Wrapped: c.form.Wrapped}); !a.Stopped {
		turn.Fields = c.dialect.Read(a, &c.form.Request, res)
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
}

// open posts the request. If that fails, it returns nil and leaves the error in the answer.
func (c *call) open(ctx context.Context) *transport.Response {
	post := c.post
	post.Body = c.form.Body.JSON()
	res, err := c.send(ctx, post)
	c.answer.Err, c.reply.Host, c.reply.RequestID = err, post.URL.Host, ""
	if e, ok := errors.AsType[*dialect.Error](err); ok {
		c.reply.RequestID = transport.RequestID(e.Header)
	} else if err == nil {
		if c.reply.RequestID = transport.RequestID(res.Header); c.relay != nil {
			c.relay.Client.Adopt(res.Header)
		}
	}
	return res
}

func (c *call) delta(kind dialect.Kind, tool *dialect.ToolCall, text []byte) bool {
	if kind != dialect.Reasoning {
		c.worked()
	}
	d := Delta{Text: text}
	switch {
	case kind == dialect.Reasoning:
		d.Kind = Reasoning
	case kind == dialect.Commentary:
		d.Kind = Commentary
	case tool != nil && text == nil:
		d.Kind, d.Index, d.ID, d.Name = CallStart, tool.Index, tool.ID, tool.Name
	case tool != nil:
		d.Kind, d.Index = Arguments, tool.Index
	}
	return c.yield(d)
}

// record puts in the reply what has been yielded of the answer, and how it ended.
func (c *call) record(turn *dialect.Turn) {
	a, r := c.answer, &c.reply
	turn.Parts = a.Parts()
	r.Message = Message{Role: turn.Role, Text: a.Text.Sent(), Calls: callsOf(*turn), State: save(*turn, c.dialect)}
	r.Model, r.Refusal, r.Finish, r.Requests = c.request.Model, a.Refusal.String(), Finish(a.Finish), r.Requests+1
	usage := Usage{InputTokens: a.Usage.Input, OutputTokens: a.Usage.Output, CachedTokens: a.Usage.Cached, ReasoningTokens: a.Usage.Reasoning}
	if _, failed := errors.AsType[*dialect.Error](a.Err); !failed || a.Size > 0 { // a request that is refused costs nothing
		usage = usage.estimate(c.request, a.Size, a.Finish == "" && !a.Done)
	}
	r.Usage.Add(usage)
	switch {
	case a.Stopped || a.Finish == dialect.Paused:
		r.Finish = Cut
	case r.Refusal != "":
		r.Finish = Refused
	case a.Err != nil && (r.Finish == "" || r.Finish == Stop), r.Finish == "" && !a.Done:
		r.Finish = Cut
	case r.Finish == "":
		r.Finish = Stop
	}
}
