package proxy

import (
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
}

// obey reads text into m and acts on it.
func (s *socket) obey(m *message, text []byte) *refusal {
	if err := json.Unmarshal(text, m); err != nil {
		return badRequest("the message cannot be read: %v", err)
	}
	if m.Ref == "" || len(m.Ref) > maxRef {
		return badRequest("a message needs a ref of 1 to %d bytes", maxRef)
	}
	s.mu.Lock()
	cancel, inUse := s.refs[m.Ref]
	s.mu.Unlock()
	query := url.Values{}
	for name, value := range m.Options {
		if value != nil {
			query.Set(name, fmt.Sprint(value))
		}
	}
	options, refused := s.parseOptions(query, socketFormats)
	switch {
	case refused != nil:
		return refused
	case m.Type == "cancel" && inUse:
		return cancel()
	case m.Type == "cancel":
		return nil // its ending is on the way, and the ref may soon name another stream
	case m.Type != "start" && m.Type != "follow":
		return badRequest("type must be start, follow or cancel")
	case inUse:
		return refuse(http.StatusConflict, "ref_in_use", "this ref already names a stream on this socket")
	case m.Type == "start":
		return s.obeyStart(m, options)
	}
	return s.obeyFollow(m, options)
}

func (s *socket) obeyStart(m *message, o options) *refusal {
	if (m.Task == "") == (m.Request == nil) {
		return badRequest("start takes either a request or a task")
	}
	if o.detach {
		return badRequest("a socket has no detach: its streams outlive it anyway")
	}
	order, refused := s.authorize(s.caller, m.Task, o)
	if refused != nil {
		return refused
	}
	body := m.Request
	if m.Task != "" {
		body = m.Input
	}
	_, r, refused := s.start(s.ctx, order, body)
	if refused != nil {
		return refused
	}
	s.claim(m.Ref, func() *refusal {
		r.cancel()
		return nil
	})
	go s.carry(m.Ref, r)
	return nil
}

func (s *socket) obeyFollow(m *message, o options) *refusal {
	// Finding the stream may take a while, and the socket has other work.
	if !s.followers.enter(s.limits.Followers) {
		return manyFollowers
	}
	s.claim(m.Ref, func() *refusal {
		if err := s.store.Cancel(s.ctx, m.Stream); err != nil {
			return storeRefusal(err)
		}
		return nil
	})
	go func() {
		r, refused := s.follow(s.ctx, s.caller, m.Stream, m.After, o.format)
		if r != nil {
			s.followers.leave()
			s.carry(m.Ref, r)
			return
		}
		defer s.followers.leave()
		if refused == nil {
			refused = refuse(http.StatusGone, "ended", "that event was the stream's ending")
		}
		s.release(m.Ref)
		s.reject(m.Ref, refused)
	}()
	return nil
}

// carry delivers a stream under its ref.
func (s *socket) carry(ref string, r *reader) {
	defer r.close()
	defer func() {
		if cause := recover(); cause != nil { // as net/http does for its own goroutines
			s.logPanic(cause)
			s.close()
		}
	}()
	if !r.deliver(s.ctx, &channel{socket: s, ref: ref}) {
		s.close()
	}
}

func (s *socket) claim(ref string, cancel func() *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refs[ref] = cancel
}

func (s *socket) release(ref string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.refs, ref)
}
