package proxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/r3labs/sse/v2"

	"github.com/streamproxy/streamproxy/proxy/internal/patchtest"
)

var withKey = []string{"Authorization", "Bearer " + apiKey}

// A reply is an HTTP response.
type reply struct {
	*http.Response
	t      *testing.T
	blocks *sse.EventStreamReader
}

// try sends a request with headers given as name, value, and so on.
func (n *node) try(method, path, body string, headers ...string) (*reply, error) {
	request, err := http.NewRequest(method, n.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := n.client.Do(request)
	if err != nil {
		return nil, err
	}
	return &reply{response, n.t, sse.NewEventStreamReader(response.Body, 64<<20)}, nil
}

func (n *node) do(method, path, body string, headers ...string) *reply {
	n.t.Helper()
	r, err := n.try(method, path, body, headers...)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { r.Body.Close() })
	return r
}

// detach starts a stream and returns its path.
func (n *node) detach(headers ...string) string {
	n.t.Helper()
	r := n.do("POST", "/v1/streams?detach=true", chat("hi"), headers...)
	var accepted struct{ ID, URL string }
	if text := r.text(); json.Unmarshal([]byte(text), &accepted) != nil || r.StatusCode != 202 || accepted.URL != "/v1/streams/"+accepted.ID {
		n.t.Fatalf("detach gave %d %s", r.StatusCode, text)
	}
	return accepted.URL
}

func (r *reply) text() string {
	r.t.Helper()
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		r.t.Fatalf("after %q: %v", body, err)
	}
	return string(body)
}

// code returns the status, and the code in the body if there is one.
func (r *reply) code() string {
	r.t.Helper()
	var body struct{ Code string }
	_ = json.Unmarshal([]byte(r.text()), &body)
	return strings.TrimSpace(fmt.Sprint(r.StatusCode, " ", body.Code))
}

// An event came by either transport.
type event struct {
	Ref, ID string
	Name    string `json:"event"`
	Data    json.RawMessage
}

// get returns a member of the data: the text of a string, or else its JSON.
func (e event) get(name string) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(e.Data, &members)
	text := string(members[name])
	_ = json.Unmarshal(members[name], &text)
	return text
}

// A source gives events, and io.EOF after the last.
type source interface{ next() (event, error) }

// next gives a comment as an event named ":".
func (r *reply) next() (event, error) {
	block, err := r.blocks.ReadEvent()
	var e event
	for line := range strings.Lines(string(block)) {
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "id":
			e.ID = value
		case "event":
			e.Name = value
		case "data":
			e.Data = []byte(value)
		case ":":
			e.Name = field
		default:
			return e, fmt.Errorf("%d: not SSE: %q", r.StatusCode, block)
		}
	}
	return e, err
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

func (n *node) tryDial(headers ...string) (*socket, *http.Response, error) {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	conn, response, err := new(websocket.Dialer).Dial("ws"+strings.TrimPrefix(n.url, "http")+"/v1/ws", header)
	return &socket{conn, n.t}, response, err
}

func (n *node) dial(headers ...string) *socket {
	n.t.Helper()
	s, _, err := n.tryDial(headers...)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { s.Close() })
	return s
}

func (s *socket) send(format string, args ...any) *socket {
	if err := s.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, format, args...)); err != nil {
		s.t.Error(err)
	}
	return s
}

func (s *socket) next() (e event, err error) {
	_ = s.SetReadDeadline(time.Now().Add(patience))
	return e, s.ReadJSON(&e)
}

// A viewer builds a stream's value as a frontend does, and checks the protocol.
type viewer struct {
	value   patchtest.Value
	patched bool
	names   []string // of the events so far, each run of one name once
	path    string   // of the stream
	last    event
}

func (v *viewer) take(e event) error {
	if e.Name == ":" {
		return nil
	}
	if v.ended() || e.Name == "start" && v.path != "" {
		return fmt.Errorf("%s after %v", e.Name, v.names)
	}
	if e.Name != v.last.Name {
		v.names = append(v.names, e.Name)
	}
	switch v.last = e; e.Name {
	case "start":
		v.path = "/v1/streams/" + e.get("id")
	case "partial":
		v.value.Set([]byte(e.get("value")))
	case "patch":
		v.patched = true
		return v.value.Apply([]byte(e.get("ops")))
	case "done":
		if v.patched && !v.value.Is([]byte(e.get("value"))) {
			return fmt.Errorf("the patches gave %s, but done has %s", &v.value, e.Data)
		}
	}
	return nil
}

func (v *viewer) ended() bool {
	return v.last.Name == "done" || v.last.Name == "failed" || v.last.Name == "rejected"
}

// outcome is the value of done, or the code of another ending.
func (v *viewer) outcome() string { return v.last.get("value") + v.last.get("code") }

// until reads until the value is want, or with "" until the ending.
func (v *viewer) until(t *testing.T, s source, want string) *viewer {
	t.Helper()
	for !v.ended() && !v.value.Is([]byte(want)) {
		e, err := s.next()
		if err == nil {
			err = v.take(e)
		}
		if err != nil {
			t.Fatalf("after %v with %s: %v", v.names, &v.value, err)
		}
	}
	if want != "" && v.ended() {
		t.Fatalf("got %s %s before %s", v.last.Name, v.last.Data, want)
	}
	return v
}

// expect reads to the ending, and checks the outcome.
func (v *viewer) expect(t *testing.T, s source, outcome string) *viewer {
	t.Helper()
	if v.until(t, s, ""); v.outcome() != outcome {
		t.Fatalf("got %s %s, want %s", v.last.Name, v.last.Data, outcome)
	}
	return v
}

func watch() *viewer { return &viewer{} }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// idOf returns the id in a stream's path.
func idOf(path string) string { return strings.TrimPrefix(path, "/v1/streams/") }
