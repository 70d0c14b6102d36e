package dialect

import (
	"bytes"
	"cmp"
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
	Labels     string // the vendor's type, code and param
	Temporary  bool
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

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
		Labels: strings.Join([]string{v.Str("type"), v.Str("code"), v.Str("param")}, " "),
	}
	if cause := v.Str("metadata", "raw"); cause != "" { // OpenRouter quotes its provider
		e.Message += ": " + cause
	}
	code := cmp.Or(status, v.Int("status_code"), v.Int("code"))
	if status != 0 || code >= 400 && code < 600 {
		e.Temporary = code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
	} else {
		e.Temporary = !permanent.MatchString(e.Labels)
	}
	e.Temporary = e.Temporary && !outOfCredit.MatchString(e.Labels)
	return e
}
