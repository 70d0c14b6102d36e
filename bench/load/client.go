//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gorilla/websocket"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// peerKey is sent with every request, for a peer that must have a key.
var peerKey = "sk-" + rand.Text() + rand.Text()

// A call is one stream's request, and what its response must hold.
type call struct {
	document
	body   []byte
	want   []byte // in the end of the response
	chunks int
}

// A receipt takes a response, and keeps only its size, its end and its delays.
type receipt struct {
	size   int
	tail   []byte // at least the last keep bytes
	keep   int
	timed  bool
	latest int64
	delays []time.Duration
}

func (r *receipt) Write(data []byte) (int, error) {
	if len(r.tail) > 2*r.keep {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-r.keep:]...)
	}
	r.size, r.tail = r.size+len(data), append(r.tail, data...)
	if r.timed {
		r.note(r.tail[max(0, len(r.tail)-len(data)-20):]) // a time may span two reads
	}
	return len(data), nil
}

// note records how long ago each new time in a clock's text was sent.
func (r *receipt) note(text []byte) {
	for piece := range bytes.SplitSeq(text, []byte("@")) {
		digits, _, whole := bytes.Cut(piece, []byte(";"))
		if sent, err := strconv.ParseInt(string(digits), 10, 64); whole && err == nil && sent > r.latest {
			r.latest, r.delays = sent, append(r.delays, time.Since(time.UnixMicro(sent)))
		}
	}
}

// fetch reads one stream from a running server.
func (s *running) fetch(ctx context.Context, c call) (*receipt, error) {
	r := &receipt{keep: 2*len(c.want) + 4096, timed: c.shape == clock}
	read := s.readHTTP
	if s.socket {
		read = s.readSocket
	}
	if err := read(ctx, c.body, r); err != nil {
		return r, err
	}
	if !bytes.Contains(r.tail, c.want) {
		return r, fmt.Errorf("%s: the stream ended with %q", s.name, r.tail[max(0, len(r.tail)-300):])
	}
	return r, nil
}

func (s *running) readHTTP(ctx context.Context, body []byte, to io.Writer) error {
	url := s.processes[0].url() + "/v1/streams?format=" + s.format
	if s.format == vendors || s.format == "" {
		url = s.processes[0].url() + "/v1/chat/completions"
	}
	if len(s.processes) < 3 {
		return exchange(ctx, http.MethodPost, url, body, to)
	}
	var accepted bytes.Buffer
	if err := exchange(ctx, http.MethodPost, url+"&detach=true", body, &accepted); err != nil {
		return err
	}
	var stream struct{ URL string }
	if err := json.Unmarshal(accepted.Bytes(), &stream); err != nil {
		return err
	}
	return exchange(ctx, http.MethodGet, s.processes[1].url()+stream.URL, nil, to)
}

func exchange(ctx context.Context, method, url string, body []byte, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+peerKey)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return fmt.Errorf("%s: %s", response.Status, text)
	}
	_, err = io.Copy(to, response.Body)
	return err
}

// readSocket opens a socket for one stream, which is the dearest way to use one.
func (s *running) readSocket(ctx context.Context, body []byte, to io.Writer) error {
	conn, _, err := new(websocket.Dialer).DialContext(ctx, "ws://"+s.processes[0].address+"/v1/ws", nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err = conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"type":"start","ref":"a","options":{"format":%q},"request":%s}`, s.format, body))
	for err == nil {
		var message []byte
		_, message, err = conn.ReadMessage()
		_, _ = to.Write(message)
		if head := message[:min(len(message), 50)]; bytes.Contains(head, []byte(`"id":"end"`)) || bytes.Contains(head, []byte(`"rejected"`)) {
			break
		}
	}
	return err
}
