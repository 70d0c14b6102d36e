package proxy

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/buger/jsonparser"
	"github.com/gorilla/websocket"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A socket is a WebSocket that carries many streams, each under the client's ref.
type socket struct {
	proxy  *Proxy
	caller caller
	header http.Header // of the request that opened it
	conn   *websocket.Conn
	ctx    context.Context
	close  context.CancelFunc

	// lookups has a value for each follow that has yet to be answered. A client that sends
	// more, and reads nothing, is made to wait.
	lookups chan struct{}

	writing  sync.Mutex
	deadline deadline

	mu            sync.Mutex
	subscriptions map[string]*subscription // by ref
}

var socketBuffers sync.Pool

// socketProtocol is the subprotocol to offer beside a token. A browser needs one of its
// offers to be taken, and a token is not sent back.
const socketProtocol = "streamproxy"

// controlTimeout is how long a ping may take to write. A close frame gets half, to
// fit within the [shutdownStep] that waits for it.
const controlTimeout = shutdownStep

func (p *Proxy) getSocket(w http.ResponseWriter, r *http.Request) (refused *refusal) {
	c := p.access.identify(r)
	held := p.ledger.lease(c)
	if refused := held.follower(connectionCost + c.head); refused != nil {
		return refused
	}
	defer held.release()
	c.head = 0 // its streams need not pay for that again
	p.sockets.Add(1)
	defer p.sockets.Add(-1)
	upgrader := websocket.Upgrader{
		WriteBufferPool: &socketBuffers,
		Subprotocols:    []string{socketProtocol},
		CheckOrigin:     func(*http.Request) bool { return true }, // ServeHTTP has checked it
		Error: func(_ http.ResponseWriter, _ *http.Request, _ int, reason error) {
			refused = badRequest("%v", reason)
		},
	}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return refused
	}
	s := &socket{proxy: p, caller: c, header: r.Header, conn: conn, lookups: make(chan struct{}, 32), subscriptions: map[string]*subscription{}}
	s.deadline = deadline{set: conn.SetWriteDeadline, stall: p.limits.Stall}
	s.ctx, s.close = context.WithCancel(p.reading)
	if c.user != nil && !c.user.Expires.IsZero() {
		defer time.AfterFunc(time.Until(c.user.Expires), s.close).Stop()
	}
	var pinger sync.WaitGroup
	defer pinger.Wait()
	defer s.close()
	pinger.Go(s.keepAlive)
	s.listen()
	return nil
}

// keepAlive pings the client, and closes the connection when the socket is done.
func (s *socket) keepAlive() {
	beats := time.NewTicker(s.proxy.limits.Heartbeat)
	defer beats.Stop()
	for {
		select { // if a ping cannot be written no pong comes, and listen times out
		case <-beats.C:
			_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(controlTimeout))
		case <-s.ctx.Done():
			frame := websocket.FormatCloseMessage(websocket.CloseGoingAway, "reconnect and follow")
			_ = s.conn.WriteControl(websocket.CloseMessage, frame, time.Now().Add(controlTimeout/2))
			_ = s.conn.Close()
			return
		}
	}
}

// listen takes the client's messages until the connection fails.
func (s *socket) listen() {
	heard := func(string) error {
		return s.conn.SetReadDeadline(time.Now().Add(s.proxy.limits.Heartbeat + s.proxy.limits.Stall))
	}
	s.conn.SetPongHandler(heard)
	for heard("") == nil {
		const envelope = 4 << 10
		limit := s.proxy.catalog.Load().maxRequest(s.caller, &s.proxy.limits) + envelope
		s.conn.SetReadLimit(int64(2 * limit)) // up to here a message is rejected; beyond, the socket closes
		_, r, err := s.conn.NextReader()
		if err != nil {
			return
		}
		s.receive(r, limit)
	}
}

func (s *socket) receive(r io.Reader, limit int) {
	m := message{held: s.proxy.ledger.lease(s.caller)}
	defer m.held.release()
	text, refused := m.held.readBody(r, -1, limit)
	if refused == nil {
		refused = s.handle(&m, text)
	}
	if refused != nil {
		ref, _ := jsonparser.GetString(text, "ref") // which finds it in a message that is not whole
		s.reject(s.ctx, ref[:min(len(ref), maxRef+1)], refused)
	}
}

func (s *socket) reject(ctx context.Context, ref string, r *refusal) {
	s.proxy.metrics.refusals.WithLabelValues(r.Code).Inc()
	s.send(ctx, append(append(appendHead(nil, ref, "rejected"), `,"data":`...), append(encode(r), '}')...))
}

func appendHead(dst []byte, ref, event string) []byte {
	dst = ordered.AppendQuote(append(dst, `{"ref":`...), ref)
	return append(append(append(dst, `,"event":"`...), event...), '"')
}

// send writes one message, given in pieces, unless ctx is done. If it cannot, the socket closes.
func (s *socket) send(ctx context.Context, pieces ...[]byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if ctx.Err() != nil {
		return
	}
	w, err := s.conn.NextWriter(websocket.TextMessage)
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = s.deadline.write(w, pieces[i], time.Now())
	}
	if err != nil || w.Close() != nil {
		s.close()
	}
}
