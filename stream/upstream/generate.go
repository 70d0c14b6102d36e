package upstream

import (
	"cmp"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// Generate asks any model for one answer, and holds it to what an [Upstream] does:
// the deltas add up to the reply, each ends on a whole character, every call has an
// ID of its own, and nothing is yielded once yield has returned false or ctx is done.
func Generate(ctx context.Context, m Model, r Request, yield func(Delta) bool) (reply Reply, err error) {
	// This is on the stack for as long as the model writes, so it makes no copy of r or reply.
	if u, ok := m.(*Upstream); ok && len(u.Fallbacks) == 0 {
		err = u.ask(ctx, &r, &reply, yield)
	} else {
		err = generate(ctx, m, &r, &reply, yield)
	}
	return reply, err
}

func generate(ctx context.Context, m Model, r *Request, reply *Reply, yield func(Delta) bool) (err error) {
	switch m.(type) {
	case *Upstream, alone, Fallbacks:
		*reply, err = m.Generate(ctx, *r, yield)
		return err
	}
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &collector{ctx: inner, cancel: cancel, yield: yield, ids: map[string]bool{}}
	if *reply, err = m.Generate(inner, *r, c.receiver()); err == nil {
		c.finish(reply.Message)
	}
	reply.Role, reply.Text, reply.Calls = "assistant", string(c.text.sent()), nil
	for _, call := range c.calls {
		reply.Calls = append(reply.Calls, Call{call.id, call.name, string(call.sent())})
	}
	if err = cmp.Or(c.err, ctx.Err(), err); c.stopped {
		err = nil
	}
	if err != nil || c.stopped {
		reply.Finish = Cut
	} else if reply.Refusal != "" {
		reply.Finish = Refused
	}
	reply.Model, reply.Finish, reply.Requests = cmp.Or(reply.Model, r.Model), cmp.Or(reply.Finish, Stop), max(reply.Requests, 1)
	if size := reply.size() + c.reasoning; size > 0 {
		reply.Usage = reply.Usage.estimate(*r, size, false)
	}
	return err
}

// A collector stands between a model and the caller's yield.
type collector struct {
	ctx    context.Context
	cancel context.CancelFunc
	yield  func(Delta) bool

	text      collected
	calls     []*collected
	ids       map[string]bool
	reasoning int // bytes

	stopped bool  // yield returned false
	err     error // the model's mistake
}

// collected is the text of an answer, or a call.
type collected struct {
	id, name string
	text     []byte
	held     int // bytes at the end that are part of a character
}

func (c *collected) sent() []byte { return c.text[:len(c.text)-c.held] }

// receiver returns add, with a short way for text that ends on a whole character, as nearly
// all deltas do. A method value would copy each, which costs as much as parsing it.
func (c *collector) receiver() func(Delta) bool {
	return func(d Delta) bool {
		text := d.Text
		if d.Kind != Text || c.text.held > 0 || len(text) == 0 || text[len(text)-1] >= utf8.RuneSelf || c.ctx.Err() != nil {
			return c.add(d)
		}
		if c.text.text = append(c.text.text, text...); !c.yield(Delta{Text: text}) {
			c.stop()
		}
		return !c.stopped
	}
}

func (c *collector) add(d Delta) bool {
	switch {
	case c.ctx.Err() != nil:
		return false
	case d.Kind == Text:
		c.extend(&c.text, d, false)
	case d.Kind == CallStart:
		call := &collected{id: relay.UniqueID(d.ID, c.ids), name: d.Name}
		index := len(c.calls)
		c.calls = append(c.calls, call)
		c.pass(Delta{Kind: CallStart, Index: index, ID: call.id, Name: call.name})
		c.extend(call, Delta{Kind: Arguments, Index: index, Text: d.Text}, false)
	case d.Kind == Arguments && (d.Index < 0 || d.Index >= len(c.calls)):
		c.err = fmt.Errorf("the model gave arguments for call %d, which has not started", d.Index)
		c.cancel()
	case d.Kind == Arguments:
		c.extend(c.calls[d.Index], d, false)
	case d.Kind == Reasoning:
		if c.reasoning += len(d.Text); c.reasoning > dialect.MaxHidden {
			c.err = ErrTooLarge
			c.cancel()
		}
		c.pass(d)
	case d.Kind == Begin:
		c.text, c.calls, c.ids = collected{}, nil, map[string]bool{}
		fallthrough
	default:
		c.pass(d)
	}
	return c.ctx.Err() == nil
}

func (c *collector) pass(d Delta) {
	if c.ctx.Err() == nil && !c.yield(d) {
		c.stop()
	}
}

func (c *collector) stop() {
	c.stopped = true
	c.cancel()
}

// extend adds d's text, and passes on all but an unfinished last character.
func (c *collector) extend(to *collected, d Delta, final bool) {
	from := len(to.sent())
	to.text, to.held = append(to.text, d.Text...), 0
	for n := 1; n < utf8.UTFMax && n <= len(to.text)-from && !final; n++ {
		if last := to.text[len(to.text)-n:]; utf8.RuneStart(last[0]) {
			if !utf8.FullRune(last) {
				to.held = n
			}
			break
		}
	}
	if d.Text = to.sent()[from:]; len(d.Text) > 0 {
		c.pass(d)
	}
}

// finish yields what was held back, and what the model only put in its reply.
func (c *collector) finish(reply Message) {
	if len(c.text.text) == 0 {
		c.add(Delta{Text: []byte(reply.Text)})
	}
	if len(c.calls) == 0 {
		for _, call := range reply.Calls {
			c.add(Delta{Kind: CallStart, ID: call.ID, Name: call.Name, Text: []byte(call.Arguments)})
		}
	}
	c.extend(&c.text, Delta{}, true)
	for i, call := range c.calls {
		c.extend(call, Delta{Kind: Arguments, Index: i}, true)
	}
}
