package proxy

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"syscall"
)

// A direct is a response's own TCP connection, to which a producer can write without
// ever waiting. At a model's pace, waking a second goroutine for each token would cost
// more than parsing it.
//
// It writes whole chunks of HTTP/1.1's chunked encoding, between those of net/http, which
// holds nothing back once it has been flushed.
type direct struct {
	conn    *net.TCPConn
	raw     syscall.RawConn
	backlog []byte                // chunks that the connection has yet to take
	try     func(fd uintptr) bool // writes what it can of the backlog
}

type connKey struct{}

// withConn is the ConnContext of [Proxy.Serve]. Under any other server, a middleware may
// stand between a response and its connection.
func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// directOf returns nil unless the response to r is chunked over plain TCP.
func directOf(r *http.Request) *direct {
	conn, _ := r.Context().Value(connKey{}).(*net.TCPConn)
	if conn == nil || writeNow == nil || r.ProtoMajor != 1 || r.ProtoMinor != 1 {
		return nil
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	d := &direct{conn: conn, raw: raw}
	d.try = func(fd uintptr) bool {
		n, _ := writeNow(int(fd), d.backlog) // whoever writes the rest meets the error again
		d.backlog = d.backlog[:copy(d.backlog, d.backlog[max(n, 0):])]
		return true
	}
	return d
}

// queue adds a chunk to the backlog.
func (d *direct) queue(data []byte) {
	if len(data) > 0 { // an empty chunk would end the response
		d.backlog = append(strconv.AppendInt(d.backlog, int64(len(data)), 16), "\r\n"...)
		d.backlog = append(append(d.backlog, data...), "\r\n"...)
	}
}

// flush writes as much of the backlog as the connection takes at once.
func (d *direct) flush() {
	_ = d.raw.Write(d.try)
	if len(d.backlog) == 0 && cap(d.backlog) > 1<<10 {
		d.backlog = nil
	}
}
