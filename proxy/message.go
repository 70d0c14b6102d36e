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

// obey reads text into m and acts on it.
func (s *socket) obey(m *message, text []byte) *refusal {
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
	c := s.channels[m.Ref]
	s.mu.Unlock()
	switch m.Type {
	case "cancel": // with no channel, the ending is already on its way
		if c != nil {
			return c.cancel()
		}
	case "leave":
		if c != nil {
			c.stop()
			c.release()
		}
	case "start", "follow":
		if c != nil {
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
		return s.obeyStart(m, options)
	}
	return s.obeyFollow(m, options)
}

func (s *socket) obeyStart(m *message, o options) *refusal {
	if (m.Task == "") == (m.Request == nil || string(m.Request) == "null") {
		return badRequest("start takes either a request or a task")
	}
	if o.detach {
		return badRequest("a socket has no detach: its streams outlive it anyway")
	}
	order, refused := s.proxy.authorize(s.caller, m.Task, o, &m.held)
	if refused != nil {
		return refused
	}
	body := m.Request
	if m.Task != "" {
		body = m.Input
	}
	_, r, refused := s.proxy.start(s.ctx, order, body)
	if refused != nil {
		return refused
	}
	go s.newChannel(m.Ref, func() *refusal {
		r.cancel()
		return nil
	}).carry(r)
	return nil
}

func (s *socket) obeyFollow(m *message, o options) *refusal {
	if !s.proxy.followers.enter(s.proxy.limits.Followers) {
		return manyFollowers
	}
	c := s.newChannel(m.Ref, func() *refusal { return s.proxy.cancelStream(s.ctx, m.Stream) })
	go func() { // finding the stream may take a while, and the socket has other work
		defer s.proxy.followers.leave()
		defer c.stop()
		r, refused := s.proxy.follow(c.ctx, s.caller, m.Stream, m.After, o.format)
		if r != nil {
			c.carry(r)
			return
		}
		c.release()
		s.reject(c.ctx, m.Ref, cmp.Or(refused, refuse(http.StatusGone, "ended", "that event was the stream's ending")))
	}()
	return nil
}
