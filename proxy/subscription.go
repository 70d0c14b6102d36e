package proxy

import (
	"context"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
)

// A subscription is one stream on a socket, under the client's ref. It is an eventWriter.
type subscription struct {
	socket *socket
	ref    string
	cancel func() *refusal // stops its stream
	ctx    context.Context
	stop   context.CancelFunc // stops only the reading
	head   []byte             // room for the start of a message
	wrote  bool
}

func (s *socket) subscribe(ref string, cancel func() *refusal) *subscription {
	sub := &subscription{socket: s, ref: ref, cancel: cancel}
	sub.ctx, sub.stop = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions[ref] = sub
	return sub
}

// release frees the ref. That comes before the last message, since the client may
// use the ref again as soon as it reads that.
func (sub *subscription) release() {
	sub.socket.mu.Lock()
	defer sub.socket.mu.Unlock()
	if sub.socket.subscriptions[sub.ref] == sub {
		delete(sub.socket.subscriptions, sub.ref)
	}
}

// forward delivers a stream. If it cannot, the socket closes, so that the client resumes.
func (sub *subscription) forward(r *reader) {
	defer sub.stop()
	defer r.close()
	defer func() {
		if cause := recover(); cause != nil { // as net/http does for its own goroutines
			logPanic(sub.socket.proxy.log, cause)
			sub.socket.close()
		}
	}()
	if !r.deliver(sub.ctx, sub) && sub.ctx.Err() == nil {
		sub.socket.close()
	}
}

var closingBrace = []byte("}")

// Send implements [format.Sink].
func (sub *subscription) Send(e format.Event) {
	if e.Data == nil {
		return // the socket has its own heartbeat
	}
	if e.ID == format.End {
		sub.release()
	}
	sub.head = append(e.ID.Append(append(appendHead(sub.head[:0], sub.ref, e.Name), `,"id":"`...)), `","data":`...)
	sub.socket.send(sub.ctx, append(append(append(make([][]byte, 0, 8), sub.head, e.Data), e.More...), closingBrace)...)
	sub.wrote = true
}

// hurry implements eventWriter. Other streams share the socket, so a write may always wait.
func (*subscription) hurry(bool) bool { return false }

// Flush implements eventWriter. Each event has been written already.
func (sub *subscription) Flush(time.Time) (wrote bool, err error) {
	wrote, sub.wrote = sub.wrote, false
	return wrote, sub.ctx.Err()
}
