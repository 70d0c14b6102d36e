package relay

import (
	"bytes"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// maxIdleBuffer is the largest buffer that is kept between writes.
const maxIdleBuffer = 8 << 10

// A Client is the connection to the SDK. Nothing is written to it before there is something
// to say, so that a failure can still have a status of its own.
type Client struct {
	w         http.ResponseWriter
	control   *http.ResponseController
	passes    func(header string) bool
	heartbeat time.Duration
	gone      func(error)
	buffer    []byte // events that are yet to be written

	mu     sync.Mutex // guards w and what follows, against the heartbeat
	vendor http.Header
	begun  bool
	wrote  time.Time
	timer  *time.Timer
	closed bool
}

// NewClient returns a client that gets those of the vendor's headers that pass, and hears
// something in every heartbeat of a stream. It calls gone if a write fails.
func NewClient(w http.ResponseWriter, passes func(header string) bool, heartbeat time.Duration, gone func(error)) *Client {
	return &Client{w: w, control: http.NewResponseController(w), passes: passes, heartbeat: heartbeat, gone: gone}
}

// IsStream reports whether a response is of server-sent events.
func IsStream(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "text/event-stream")
}

// Adopt takes the header of the vendor's latest response.
func (c *Client) Adopt(vendor http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vendor = vendor
	if c.timer == nil && c.heartbeat > 0 && IsStream(vendor) {
		c.wrote, c.timer = time.Now(), time.AfterFunc(c.heartbeat, c.beat)
	}
}

// streams reports whether the client gets events, or is about to.
func (c *Client) streams() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.begun || IsStream(c.vendor)
}

func (c *Client) beat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	if time.Since(c.wrote) >= c.heartbeat {
		c.write(http.StatusOK, eventStream, []byte(":\n\n"))
	}
	c.timer.Reset(c.heartbeat - time.Since(c.wrote))
}

// Begun reports whether the response has its status. No heartbeat follows, so the
// answer stays true: call it only when the ending is about to be sent.
func (c *Client) Begun() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.timer != nil {
		c.timer.Stop()
	}
	return c.begun || len(c.buffer) > 0
}

// Close stops the heartbeat.
func (c *Client) Close() { c.Begun() }

// Respond sends more of a response, after its header if that has not been sent. The
// media type is by default the vendor's.
func (c *Client) Respond(status int, mediaType string, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(status, mediaType, body)
}

const eventStream = "text/event-stream; charset=utf-8"

func (c *Client) write(status int, mediaType string, body []byte) {
	if h := c.w.Header(); !c.begun {
		vendor := maps.Clone(c.vendor)
		maps.DeleteFunc(vendor, func(name string, _ []string) bool { return !c.passes(name) })
		if maps.Copy(h, vendor); mediaType != "" {
			h.Set("Content-Type", mediaType)
		}
		h.Set("X-Accel-Buffering", "no") // or nginx holds events back
		c.w.WriteHeader(status)
		c.begun, c.vendor = true, nil
	}
	_, err := c.w.Write(body)
	if c.wrote = time.Now(); err == nil {
		err = c.control.Flush()
	}
	if err != nil {
		c.gone(err)
	}
}

// Event sends one event at once.
func (c *Client) Event(name string, data []byte) {
	c.event([]byte(name), data)
	c.Flush()
}

func (c *Client) event(name, data []byte) {
	b := c.buffer
	if len(name) > 0 {
		b = append(append(append(b, "event: "...), name...), '\n')
	}
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		b = append(append(append(b, "data: "...), line...), '\n')
	}
	c.buffer = append(b, '\n')
}

// Flush writes the events that wait.
func (c *Client) Flush() {
	if len(c.buffer) > 0 {
		c.Respond(http.StatusOK, eventStream, c.buffer)
	}
	if c.buffer = c.buffer[:0]; cap(c.buffer) > maxIdleBuffer {
		c.buffer = nil
	}
}
