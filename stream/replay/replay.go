// Package replay is a scripted model: a server whose answers were written beforehand.
// It speaks OpenAI's Chat Completions and Responses and Anthropic's Messages, streamed
// or not. [Demo] lets the proxy run offline; [Script] and [Func] stand in for a
// model in tests.
package replay

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

const maxRequest = 64 << 20

// An Answer is what the scripted model says to one request.
type Answer struct {
	Text      string
	Pieces    []string        // the text chunk by chunk, in place of Text
	Reasoning string          // sent first
	Refusal   string          // sent in place of an answer
	Calls     []upstream.Call // sent after the text, in Chat Completions interleaved; an empty ID is made up

	// Finish is the finish reason as Chat Completions has it, such as "length"; by default "stop" or
	// "tool_calls". With "cut" the body ends without one, and with "hang" it
	// stays open until the client leaves.
	Finish string

	// Status, if it is not 0 or 200, makes the response an HTTP error whose
	// message is Error, or else Text.
	Status int
	Error  string      // without a Status, an error event that follows the text
	Header http.Header // such as Retry-After

	Delay time.Duration  // before each piece; 0 sends all at once
	Usage upstream.Usage // by default a quarter of the request's bytes, and the number of pieces

	recorded string // the real model that said this, if one did
}

// Func returns a server whose answers are computed from the body of the request.
// It calls answer concurrently.
func Func(answer func(body []byte) Answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for path, f := range formats {
			if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, path) {
				continue
			}
			if body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
				writeJSON(w, http.StatusBadRequest, errorOf(err.Error()))
			} else {
				answer(body).serve(r.Context(), w, f, body)
			}
			return
		}
		writeJSON(w, http.StatusNotFound, errorOf("the scripted model answers only POST /chat/completions, /responses and /messages"))
	})
}

// A Server gives a fixed list of answers. It is safe for concurrent use.
type Server struct {
	answers []Answer

	mu       sync.Mutex
	requests [][]byte
}

// Script returns a server that gives the answers in turn. The last one repeats.
func Script(answers ...Answer) *Server {
	if len(answers) == 0 {
		answers = []Answer{{}}
	}
	return &Server{answers: answers}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { Func(s.next).ServeHTTP(w, r) }

func (s *Server) next(body []byte) Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, bytes.Clone(body))
	return s.answers[min(len(s.requests), len(s.answers))-1]
}

// Requests returns the bodies received so far, in order.
func (s *Server) Requests() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
