package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// token matches about what a model's tokenizer takes for one token.
var token = regexp.MustCompile(`(?s) ?[\p{Latin}\p{Cyrillic}\p{Greek}]{1,7}|\d{1,3}|\pL{1,2}| ?[[:punct:]]{1,3}|\s{1,16}|.`)

func tokens(text string) []string { return token.FindAllString(text, -1) }

// A format writes an answer as one API does.
type format struct {
	// stream sends the events before the ending. Those of the ending, and the body of a
	// response that is not streamed, come from end.
	stream func(*sender)
	end    func(*sender) (body *ordered.Value, events []*ordered.Value)
	named  bool // its events have names
}

var formats = map[string]format{
	"/chat/completions": {streamChat, endChat, false},
	"/responses":        {streamResponse, endResponse, true},
	"/messages":         {streamMessage, endMessage, true},
}

// errorOf is an error that all three APIs' clients can read.
func errorOf(message string) *ordered.Value {
	return ordered.NewObject("type", "error", "error", ordered.NewObject("message", message))
}

func writeJSON(w http.ResponseWriter, status int, body *ordered.Value) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body.JSON())
}

func (a Answer) serve(ctx context.Context, w http.ResponseWriter, f format, request []byte) {
	maps.Copy(w.Header(), a.Header)
	if a.Status != 0 && a.Status != http.StatusOK {
		writeJSON(w, a.Status, errorOf(cmp.Or(a.Error, a.Text, http.StatusText(a.Status))))
		return
	}
	s := &sender{Answer: a, ctx: ctx, w: io.Discard, flush: func() {}, named: f.named, start: time.Now()}
	s.model, _ = jsonparser.GetString(request, "model")
	s.complete()
	streamed, _ := jsonparser.GetBoolean(request, "stream")
	if streamed {
		w.Header().Set("Content-Type", "text/event-stream")
		s.w, s.flush = w, func() { _ = http.NewResponseController(w).Flush() }
	}
	if a.recorded == "" {
		s.write(": a scripted answer; no model is running\n\n")
	} else {
		s.write(": a recording of " + a.recorded + "; no model is running\n\n")
	}
	f.stream(s)
	s.Usage = cmp.Or(a.Usage, upstream.Usage{InputTokens: len(request) / 4, OutputTokens: s.pieces})
	switch {
	case ctx.Err() != nil, a.Finish == "cut":
	case a.Error != "" && streamed:
		s.send(errorOf(a.Error))
	case a.Error != "":
		writeJSON(w, http.StatusInternalServerError, errorOf(a.Error))
	case a.Finish == "hang":
		s.flush()
		<-ctx.Done()
	default:
		body, events := f.end(s)
		if s.send(events...); !streamed {
			writeJSON(w, http.StatusOK, body)
		}
	}
}

// A sender writes the events of one answer.
type sender struct {
	Answer
	ctx    context.Context
	w      io.Writer
	flush  func()
	named  bool
	model  string
	start  time.Time
	pieces int
	events int
}

// complete fills in what the script has left out.
func (s *sender) complete() {
	if s.Pieces == nil {
		s.Pieces = tokens(s.Text)
	}
	s.Text, s.Calls = strings.Join(s.Pieces, ""), slices.Clone(s.Calls)
	for i := range s.Calls {
		s.Calls[i].ID = cmp.Or(s.Calls[i].ID, fmt.Sprint("call_", i+1))
	}
}

// reason returns the reason for finishing, in the words of Chat Completions.
func (s *sender) reason() string {
	if len(s.Calls) > 0 {
		return cmp.Or(s.Finish, "tool_calls")
	}
	return cmp.Or(s.Finish, "stop")
}

// write ignores errors: when the client has left, ctx ends.
func (s *sender) write(text string) { _, _ = io.WriteString(s.w, text) }

// send sends events. One that is a string is sent bare.
func (s *sender) send(events ...*ordered.Value) {
	for _, e := range events {
		name := ""
		if s.named {
			name = "event: " + e.Str("type") + "\n"
		}
		s.write(name + "data: " + cmp.Or(e.Str(), string(e.JSON())) + "\n\n")
	}
}

// piece sends the event of one token when it is due.
func (s *sender) piece(event *ordered.Value) {
	s.pieces++
	if s.Delay > 0 && s.ctx.Err() == nil {
		s.flush()
		select {
		case <-time.After(time.Until(s.start.Add(time.Duration(s.pieces) * s.Delay))):
		case <-s.ctx.Done():
		}
	}
	if s.ctx.Err() == nil {
		s.send(event)
	}
}

// closes reports whether the last block of the answer gets its closing events.
func (s *sender) closes() bool { return s.Finish != "cut" && s.Finish != "hang" && s.Error == "" }

var (
	object = ordered.NewObject
	list   = ordered.NewArray
	null   = &ordered.Value{}
)
