package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// smallBody is the size up to which a body is part of what its connection costs, so
// that a socket's cancel always gets through.
const smallBody = 2 << 10

// costOf estimates the memory that a request takes while its stream runs: a few
// copies of its text, and its values as trees.
func costOf(body []byte) int { return 3*len(body) + ordered.TreeBytes(body) }

// costOfHead estimates the memory that a request's URL and headers take, beyond what is
// part of any connection's cost.
func costOfHead(r *http.Request) int {
	const usual, perValue = 4 << 10, 128
	size := 3 * len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + perValue
		}
	}
	return max(size-usual, 0)
}

// readBody reads a request of at most limit bytes, and charges for it; expected is its
// size, or -1. If it refuses, it also returns what it had read. The lease grows as bytes
// arrive, so a large Content-Length alone reserves nothing.
func (l *lease) readBody(r io.Reader, expected int64, limit int) ([]byte, *refusal) {
	before, body := l.size, make([]byte, 0, min(max(expected+1, 512), smallBody))
	for {
		n, err := r.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case len(body) > limit:
			return body, tooLarge(limit)
		case errors.Is(err, io.EOF) && len(body) <= smallBody:
			return trimBOM(body), nil
		case errors.Is(err, io.EOF):
			return trimBOM(body), l.resize(before+costOf(body), newWork)
		case err != nil:
			return nil, badRequest("the request did not arrive whole")
		case len(body) < cap(body):
			continue
		}
		more := min(len(body), limit+1-len(body))
		if rest := int(expected) + 1 - len(body); rest > 0 { // the body is kept, so it should have no room to spare
			more = min(more, rest)
		}
		if size := len(body) + more; size > smallBody {
			if refused := l.resize(before+size, newWork); refused != nil {
				return body, refused
			}
		}
		body = append(make([]byte, 0, len(body)+more), body...)
	}
}

func trimBOM(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\uFEFF")) }
