package dialect

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// Errors belong to no one dialect: a gateway passes on whatever the vendor behind
// it said, in that vendor's form.

// An Error is a failure that a vendor reported, or that its response showed.
type Error struct {
	Status     int // 0 in mid-stream
	Message    string
	Code       string
	Param      string // the member of the request at fault, if the vendor says
	Labels     string // the vendor's type, code and param
	Temporary  bool
	RetryAfter time.Duration
	Header     http.Header // of a response that is an error
	Body       []byte      // of that response, or of the event, if it is in a vendor's form
	Invalid    *Turn       // the model's answer, if the vendor itself has rejected that
	OfCalls    bool        // and did so for its calls
}

func (e *Error) Error() string { return e.Message }

// Await notes that the answer waits for the caller to do something other than run a
// function. Unless it is relayed, that is an error: asking again would only bring the same.
func (a *Answer) Await(what string) {
	if a.Changed(); a.Relay != nil {
		a.Waiting = true
		return
	}
	a.Fail(&Error{Code: "action_required", Message: fmt.Sprintf("the model's answer has a %.80s, which the caller must act on; only function calls can be streamed", what)})
}

// A Failure is an error of ours, for a vendor's SDK to read.
type Failure struct {
	Status        int // that it has, or would have before the first byte
	Code, Message string
}

// OpenAI returns f as the error object that OpenAI's APIs share.
func (f Failure) OpenAI() *ordered.Value {
	kind := "invalid_request_error"
	if f.Status == http.StatusTooManyRequests {
		kind = "rate_limit_error"
	} else if f.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return ordered.NewObject("message", f.Message, "type", kind, "param", &ordered.Value{}, "code", f.Code)
}

// errorBody parses an error, which may be the one element of a list.
func errorBody(body []byte) *ordered.Value {
	v, _ := ordered.Parse(body)
	return cmp.Or(v.At("0"), v)
}

// IsError reports whether a body is an error in any vendor's form.
func IsError(body []byte) bool {
	v := errorBody(body)
	return v.Get("error").Is(ordered.Object) || v.Str("error") != "" || v.Str("object") == "error"
}

var (
	outOfCredit = regexp.MustCompile(`(?i)insufficient_quota|billing`)
	permanent   = regexp.MustCompile(`(?i)invalid|bad_?request|authenticat|permission|not_?found|too_large|context_(length|size)|policy|content_filter`)
)

// ReadError reads an error in any vendor's form.
func ReadError(status int, body []byte) *Error {
	v := errorBody(body)
	if v.Get("error").Is(ordered.Object) {
		v = v.Get("error")
	}
	e := &Error{
		Status: status,
		Message: cmp.Or(v.Str("message"), v.Str("error"), v.Str("detail"), v.Str(),
			string(bytes.TrimSpace(body)), http.StatusText(status), "unknown error"),
		Code: cmp.Or(v.Str("code"), v.Str("status"), v.Str("type")), Param: v.Str("param"),
		Labels: strings.Join([]string{v.Str("type"), v.Str("code"), v.Str("param")}, " "),
	}
	if status != 0 || IsError(body) {
		e.Body = bytes.Clone(body)
	}
	if cause := v.Str("metadata", "raw"); cause != "" { // OpenRouter quotes its provider
		e.Message += ": " + cause
	}
	for _, detail := range v.List("details") { // Google's Retry-After
		if delay, err := time.ParseDuration(detail.Str("retryDelay")); err == nil {
			e.RetryAfter = max(delay, 0)
		}
	}
	if text := v.Get("failed_generation"); text.Is(ordered.String) { // Groq validates by itself
		e.OfCalls = e.Code == "tool_use_failed"
		e.Invalid = failedGeneration(text.Text, e.OfCalls)
	}
	code := cmp.Or(status, v.Int("status_code"), v.Int("code"))
	if status != 0 || code >= 400 && code < 600 {
		e.Temporary = code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
	} else {
		e.Temporary = !permanent.MatchString(e.Labels)
	}
	e.Temporary = e.Temporary && e.Invalid == nil && !outOfCredit.MatchString(e.Labels)
	return e
}

// failedGeneration reads what the model wrote: its text, or its calls as
// {"name", "arguments"}, alone or in a list.
func failedGeneration(text string, isCalls bool) *Turn {
	turn := &Turn{Role: "assistant"}
	if !isCalls {
		turn.Parts = []Part{{Kind: Text, Text: text}}
		return turn
	}
	calls, _ := ordered.Parse([]byte(text))
	if !calls.Is(ordered.Array) {
		calls = ordered.NewArray(calls)
	}
	for _, call := range calls.Items {
		arguments := cmp.Or(call.Get("arguments"), call.Get("parameters"))
		if call.Str("name") == "" || arguments == nil {
			return &Turn{Role: "assistant"}
		}
		turn.Parts = append(turn.Parts, Part{Kind: Call, Name: call.Str("name"), Text: cmp.Or(arguments.Str(), string(arguments.JSON()))})
	}
	return turn
}
