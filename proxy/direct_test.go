package proxy_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/proxy"
)

// narrow gives its connections a small buffer, which a few events fill.
type narrow struct{ net.Listener }

func (l narrow) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		err = tcp.SetWriteBuffer(4 << 10)
	}
	return conn, err
}

// Under Serve, a producer writes to its first reader's connection itself.
func TestProducerNeverWaitsForItsReader(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{})
	listener, err := n.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, signal := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- n.Serve(ctx, narrow{listener}) }()
	defer func() { signal(); equal(t, <-served, nil) }()
	n.url = "http://" + listener.Addr().String()

	for _, format := range []string{"patch", "text", "snapshot"} {
		want := `{"age":1,"name":"`
		model.say(want)
		r := n.do("POST", "/v1/streams?format="+format, chat("hi"))
		for i := range 200 { // more than the client's buffer takes, while it reads nothing
			piece := strings.Repeat(fmt.Sprint(i, " "), 400)
			model.say(piece)
			want += piece
			time.Sleep(time.Millisecond) // so that each piece is a small event of its own
		}
		model.say(`"}`, stop)
		eventually(t, "the stream ends", func() bool { return n.metric("open_streams") == 0 })
		if want += `"}`; format == "text" {
			equal(t, r.text() == want, true)
		} else {
			watch().expect(t, r, want)
			r.text()
		}
	}

	// Such a connection is good for another request.
	n.client.CloseIdleConnections()
	v, r := halfway(t, model, n, "format=patch")
	time.Sleep(time.Millisecond)
	model.say(" Love")
	v.until(t, r, `{"name":"Ada Love"}`)
	model.say(`lace","age":36}`, stop)
	v.expect(t, r, card)
	r.text()
	reused := false
	request, _ := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused = c.Reused }}), "GET", n.url+"/healthz", nil)
	response, err := n.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, (&reply{Response: response, t: t}).code(), "200")
	equal(t, reused, true)
	n.client.CloseIdleConnections()
}
