package proxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

// maxRef is the length of the longest ref. Every event repeats it.
const maxRef = 128

// A message is what a socket's client sends.
type message struct {
	Type    string          `json:"type"`
	Ref     string          `json:"ref"`
	Options map[string]any  `json:"options"`
	Request json.RawMessage `json:"request"` // start
	Task    string          `json:"task"`    // start
	Input   json.RawMessage `json:"input"`   // start
	Stream  string          `json:"stream"`  // follow
	After   string          `json:"after"`   // follow

	held lease // its memory
}

// handle reads text into m and acts on it.
func (s *socket) handle(m *message, text []byte) *refusal {
	if err := json.Unmarshal(text, m); err != nil {
		return badRequest("the message cannot be read: %v", err)
	}
	if m.Type == "ping" { // a page cannot see ping frames
		s.send(s.ctx, []byte(`{"event":"pong"}`))
		return nil
	}
	if m.Ref == "" || len(m.Ref) > maxRef {
		return badRequest("a message needs a ref of 1 to %d bytes", maxRef)
	}
	s.mu.Lock()
	sub := s.subscriptions[m.Ref]
	s.mu.Unlock()
	switch m.Type {
	case "cancel": // with no subscription, the ending is already on its way
		if sub != nil {
			return sub.cancel()
		}
	case "leave":
		if sub != nil {
			sub.stop()
			sub.release()
		}
	case "start", "follow":
		if sub != nil {
			return refuse(http.StatusConflict, "ref_in_use", "this ref already names a stream on this socket")
		}
		return s.open(m)
	default:
		return badRequest("type must be start, follow, cancel, leave or ping")
	}
	return nil
}

func (s *socket) open(m *message) *refusal {
	query := url.Values{}
	for name, value := range m.Options {
		if value != nil {
			query.Set(name, fmt.Sprint(value))
		}
	}
	options, refused := s.proxy.parseOptions(query, socketFormats)
	switch {
	case refused != nil:
		return refused
	case m.Type == "start":
		return s.handleStart(m, options)
	}
	return s.handleFollow(m, options)
}

func (s *socket) handleStart(m *message, o options) *refusal {
	if (m.Task == "") == (m.Request == nil || string(m.Request) == "null") {
		return badRequest("start takes either a request or a task")
	}
	if o.detach {
		return badRequest("a socket has no detach: its streams outlive it anyway")
	}
	size := m.held.size
	m.held.release() // the job takes it over
	j, refused := s.proxy.admit(s.caller, m.Task, s.header)
	if refused != nil {
		return refused
	}
	defer j.releaseUnbegun()
	if !j.Reserve(size) {
		return j.denied
	}
	body := m.Request
	if m.Task != "" {
		body = m.Input
	}
	_, r, refused := s.proxy.start(s.ctx, j, o, body)
	if refused != nil {
		return refused
	}
	go s.subscribe(m.Ref, func() *refusal {
		r.cancel()
		return nil
	}).forward(r)
	return nil
}

func (s *socket) handleFollow(m *message, o options) *refusal {
	c, ref, id, after := s.caller, m.Ref, clip(m.Stream), clip(m.After)
	c.socket = fmt.Sprintf("%p", s)
	paid := s.proxy.ledger.lease(c)
	if refused := paid.follower(subscriptionCost); refused != nil {
		return refused
	}
	s.lookups <- struct{}{}
	sub := s.subscribe(ref, func() *refusal { return s.proxy.cancelStream(s.ctx, id) })
	go func() { // finding the stream may take a while, and the socket has other work
		defer paid.release()
		defer sub.stop()
		r, refused := s.proxy.follow(sub.ctx, c, id, after, o.format, &paid)
		if r != nil {
			<-s.lookups
			sub.forward(r)
			return
		}
		sub.release()
		s.reject(sub.ctx, ref, cmp.Or(refused, refuse(http.StatusGone, "ended", "that event was the stream's ending")))
		<-s.lookups
	}()
	return nil
}
