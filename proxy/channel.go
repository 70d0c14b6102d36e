package proxy

import (
	"context"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
)

// A channel is the outlet of one ref of a socket.
type channel struct {
	socket *socket
	ref    string
	cancel func() *refusal // stops its stream
	ctx    context.Context
	stop   context.CancelFunc // stops only the reading
	buffer []byte
	wrote  bool
}

func (s *socket) newChannel(ref string, cancel func() *refusal) *channel {
	c := &channel{socket: s, ref: ref, cancel: cancel}
	c.ctx, c.stop = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.channels[ref] = c
	return c
}

// release frees the ref. That comes before the last message, since the client may
// use the ref again as soon as it reads that.
func (c *channel) release() {
	c.socket.mu.Lock()
	defer c.socket.mu.Unlock()
	if c.socket.channels[c.ref] == c {
		delete(c.socket.channels, c.ref)
	}
}

// carry delivers a stream. If it cannot, the socket closes, so that the client resumes.
func (c *channel) carry(r *reader) {
	defer c.stop()
	defer r.close()
	defer func() {
		if cause := recover(); cause != nil { // as net/http does for its own goroutines
			logPanic(c.socket.proxy.log, cause)
			c.socket.close()
		}
	}()
	if !r.deliver(c.ctx, c) && c.ctx.Err() == nil {
		c.socket.close()
	}
}

// Send implements [format.Sink].
func (c *channel) Send(e format.Event) {
	if e.Data == nil {
		return // the socket has its own heartbeat
	}
	if e.ID == format.End {
		c.release()
	}
	b := e.ID.Append(append(appendHead(c.buffer[:0], c.ref, e.Name), `,"id":"`...))
	c.buffer = append(append(append(b, `","data":`...), e.Data...), '}')
	c.socket.send(c.ctx, c.buffer)
	c.wrote = true
}

// Flush implements outlet. Each event has been written already.
func (c *channel) Flush(time.Time) (wrote bool, err error) {
	wrote, c.wrote = c.wrote, false
	return wrote, c.ctx.Err()
}
