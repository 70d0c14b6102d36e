package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	patience    = 20 * time.Second
	apiKey      = "key-of-the-proxy"
	upstreamKey = "key-of-the-upstream"
	cardSchema  = `{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer","minimum":0}},"required":["name","age"]}`
	card        = `{"name":"Ada Lovelace","age":36}`
)

// chat returns a request for a card.
func chat(prompt string) string {
	return fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%q}],
		"response_format":{"type":"json_schema","json_schema":{"name":"card","schema":%s}}}`, prompt, cardSchema)
}

// A node is a proxy on a socket.
type node struct {
	*proxy.Proxy
	t      *testing.T
	url    string
	client *http.Client
	log    *lockedBuffer
}

// serve starts a proxy in front of a model. It has the tasks "card", which is
// public, and "private"; their prompt is a secret and the input.
func serve(t *testing.T, model http.Handler, c proxy.Config) *node {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 200}
	t.Cleanup(transport.CloseIdleConnections)
	modelServer := httptest.NewServer(model)
	t.Cleanup(modelServer.Close)
	u := c.Upstreams[""]
	if u == nil {
		u = &upstream.Upstream{}
	}
	u.URL, u.Key, u.Transport, u.Backoff = modelServer.URL, upstreamKey, transport, time.Millisecond
	prepare := func(input json.RawMessage, ask stream.Options) (stream.Run, error) {
		return stream.Client{Upstream: u}.Prepare(stream.Request{Model: "m", Prompt: "secret " + string(input), Schema: []byte(cardSchema), Options: ask})
	}
	c.Upstreams = map[string]*upstream.Upstream{"": u}
	if c.Tasks == nil {
		c.Tasks = map[string]proxy.Task{"card": {Public: true, Prepare: prepare}, "private": {Prepare: prepare}}
	}
	n := &node{t: t, client: &http.Client{Transport: transport, Timeout: 3 * patience}, log: &lockedBuffer{}}
	c.Logger = slog.New(slog.NewJSONHandler(n.log, nil))
	var err error
	if n.Proxy, err = proxy.New(c); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(n.Proxy)
	n.url = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		_ = n.Shutdown(t.Context()) // which is done by now
		server.Close()
	})
	return n
}

// eachStore runs a test against one node with its memory, and against two that
// share a Redis. Streams start on a, and are followed on b.
func eachStore(t *testing.T, limits proxy.Limits, test func(t *testing.T, model *puppet, a, b *node)) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) {
		t.Parallel()
		model := newPuppet()
		n := serve(t, model, proxy.Config{Limits: limits})
		test(t, model, n, n)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		model, config := newPuppet(), proxy.Config{Limits: limits, Redis: startRedis(t).url()}
		test(t, model, serve(t, model, config), serve(t, model, config))
	})
}

// A puppet is a model that writes what a test tells it to, when it does.
type puppet struct {
	pieces  chan string
	calls   atomic.Int32
	hangUps chan struct{} // gets a value when the proxy drops a call
}

const stop = "<stop>"

func newPuppet() *puppet {
	return &puppet{pieces: make(chan string, 1000), hangUps: make(chan struct{}, 1000)}
}

func (p *puppet) say(pieces ...string) {
	for _, piece := range pieces {
		p.pieces <- piece
	}
}

func (p *puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	p.calls.Add(1)
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			p.hangUps <- struct{}{}
			return
		case piece := <-p.pieces:
			if piece == stop {
				fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
				return
			}
			text, _ := json.Marshal(piece)
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s}}]}`+"\n\n", text)
		}
	}
}

func (p *puppet) awaitHangUp(t *testing.T) {
	t.Helper()
	select {
	case <-p.hangUps:
	case <-time.After(patience):
		t.Fatal("the model's call was not cancelled")
	}
}

// A daemon is a program that listens on a free port until the test ends.
type daemon struct {
	t       *testing.T
	address string
	command func() *exec.Cmd
	running *exec.Cmd
}

func newDaemon(t *testing.T, program string, args func(port string) []string) *daemon {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		if path, err = exec.LookPath("/usr/sbin/" + program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	d := &daemon{t: t, address: listener.Addr().String()}
	_, port, _ := net.SplitHostPort(d.address)
	d.command = func() *exec.Cmd { return exec.Command(path, args(port)...) }
	t.Cleanup(d.kill)
	d.start()
	return d
}

func (d *daemon) start() {
	d.t.Helper()
	d.running = d.command()
	if err := d.running.Start(); err != nil {
		d.t.Fatal(err)
	}
	eventually(d.t, d.running.Path+" listens", func() bool {
		conn, err := net.Dial("tcp", d.address)
		return err == nil && conn.Close() == nil
	})
}

func (d *daemon) kill() {
	_ = d.running.Process.Kill()
	_ = d.running.Wait()
}

func (d *daemon) url() string { return "redis://" + d.address }

func startRedis(t *testing.T) *daemon {
	t.Helper()
	dir := t.TempDir()
	return newDaemon(t, "redis-server", func(port string) []string {
		return []string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", dir}
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// metric returns the value of a series, which must exist.
func (n *node) metric(series string) float64 {
	n.t.Helper()
	value, found := n.findMetric(series)
	if !found {
		n.t.Fatalf("there is no metric %s", series)
	}
	return value
}

// findMetric is for a series with labels, which exists only once it has been counted.
func (n *node) findMetric(series string) (value float64, found bool) {
	n.t.Helper()
	_, rest, _ := strings.Cut(n.do("GET", "/metrics", "", withKey...).text(), "\nstreamproxy_"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	return value, err == nil
}

// shutDown begins a shutdown, and returns a function that waits for its result.
func (n *node) shutDown(ctx context.Context) func() error {
	result := make(chan error, 1)
	go func() { result <- n.Shutdown(ctx) }()
	eventually(n.t, "the proxy drains", func() bool { return n.do("GET", "/healthz", "").code() == "503 draining" })
	return func() error { return <-result }
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
