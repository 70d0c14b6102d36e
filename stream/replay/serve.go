package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"time"

	"github.com/buger/jsonparser"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// token matches about what a model's tokenizer takes for one token.
var token = regexp.MustCompile(`(?s) ?[\p{Latin}\p{Cyrillic}\p{Greek}]{1,7}|\d{1,3}|\pL{1,2}| ?[[:punct:]]{1,3}|\s{1,16}|.`)

func tokens(text string) []string { return token.FindAllString(text, -1) }

func quote(s string) []byte { return ordered.AppendQuote(nil, s) }

func errorJSON(message string) string {
	return fmt.Sprintf(`{"error":{"message":%s}}`, quote(message))
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, errorJSON(message))
}

func (a Answer) serve(ctx context.Context, w http.ResponseWriter, request []byte) {
	maps.Copy(w.Header(), a.Header)
	if a.Status != 0 && a.Status != http.StatusOK {
		writeError(w, a.Status, cmp.Or(a.Error, a.Text, http.StatusText(a.Status)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	model, _ := jsonparser.GetString(request, "model")
	s := &sender{ctx: ctx, w: w, delay: a.Delay, start: time.Now(), head: fmt.Sprintf(
		`data: {"id":"chatcmpl-replay","object":"chat.completion.chunk","created":%d,"model":%s,"system_fingerprint":"replay","choices":`,
		time.Now().Unix(), quote(model))}
	if a.recorded == "" {
		s.write(": a scripted answer; no model is running\n\n")
	} else {
		s.write(": a recording of " + a.recorded + "; no model is running\n\n")
	}
	s.chunk(`{"role":"assistant","content":""}`, "null")
	s.text("reasoning_content", tokens(a.Reasoning))
	s.text("refusal", tokens(a.Refusal))
	if a.Pieces == nil {
		a.Pieces = tokens(a.Text)
	}
	s.text("content", a.Pieces)
	s.calls(a.Calls)
	s.end(a, cmp.Or(a.Usage, upstream.Usage{InputTokens: len(request) / 4, OutputTokens: s.pieces}))
}

// A sender writes the events of one answer.
type sender struct {
	ctx    context.Context
	w      http.ResponseWriter
	head   string // what every chunk starts with
	delay  time.Duration
	start  time.Time
	pieces int
}

// write ignores errors: when the client has left, ctx ends.
func (s *sender) write(text string) { _, _ = io.WriteString(s.w, text) }

func (s *sender) flush() { _ = http.NewResponseController(s.w).Flush() }

func (s *sender) chunk(delta, finish string) {
	s.write(s.head + `[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + "}]}\n\n")
}

// piece sends a delta when it is due.
func (s *sender) piece(delta string) {
	s.pieces++
	if s.delay > 0 && s.ctx.Err() == nil {
		s.flush()
		select {
		case <-time.After(time.Until(s.start.Add(time.Duration(s.pieces) * s.delay))):
		case <-s.ctx.Done():
		}
	}
	if s.ctx.Err() == nil {
		s.chunk(delta, "null")
	}
}

func (s *sender) text(field string, pieces []string) {
	for _, piece := range pieces {
		s.piece(`{"` + field + `":` + string(quote(piece)) + "}")
	}
}

// calls sends a piece of each call in turn.
func (s *sender) calls(calls []upstream.Call) {
	arguments := make([][]string, len(calls))
	longest := 0
	for i, c := range calls {
		s.piece(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]}`,
			i, quote(cmp.Or(c.ID, fmt.Sprint("call_", i+1))), quote(c.Name)))
		arguments[i] = tokens(c.Arguments)
		longest = max(longest, len(arguments[i]))
	}
	for turn := range longest {
		for i, pieces := range arguments {
			if turn < len(pieces) {
				s.piece(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, quote(pieces[turn])))
			}
		}
	}
}

func (s *sender) end(a Answer, usage upstream.Usage) {
	switch {
	case s.ctx.Err() != nil, a.Finish == "cut":
	case a.Error != "":
		s.write("data: " + errorJSON(a.Error) + "\n\n")
	case a.Finish == "hang":
		s.flush()
		<-s.ctx.Done()
	default:
		reason := "stop"
		if len(a.Calls) > 0 {
			reason = "tool_calls"
		}
		s.chunk("{}", string(quote(cmp.Or(a.Finish, reason))))
		s.write(fmt.Sprintf(`%s[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`+"\n\ndata: [DONE]\n\n",
			s.head, usage.InputTokens, usage.OutputTokens, usage.InputTokens+usage.OutputTokens))
	}
}
