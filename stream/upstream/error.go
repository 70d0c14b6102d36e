package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

const (
	maxUnseen    = 32 << 20 // bytes in one event, and in all of an answer's reasoning
	blockCost    = 256      // what one block or call counts for beside its text
	maxErrorBody = 64 << 10
)

var (
	// ErrSilent means that the upstream sent nothing for [Upstream.Silence].
	ErrSilent = errors.New("the upstream fell silent")

	// ErrTooLarge means that one event, or the reasoning of one answer, passed 32 MiB.
	ErrTooLarge = errors.New("the upstream sent an event or reasoning of more than 32 MiB")
)

// An Error is a failure of the upstream, or of the way to it.
type Error struct {
	Status     int           // the HTTP status; 0 in mid-stream, or without a response
	Message    string        // the vendor's, less any key or credentials
	Temporary  bool          // asking again may help
	RetryAfter time.Duration // how long the vendor asked to be left alone, if it did

	labels string // the vendor's type, code and param
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "upstream: " + e.Message
	}
	return fmt.Sprintf("upstream answered %d: %s", e.Status, e.Message)
}

func errMalformed() error {
	return &Error{Message: "the response holds broken JSON", Temporary: true}
}

// errorBody parses an error, which Gemini puts in a list.
func errorBody(body []byte) *ordered.Value {
	v, _ := ordered.Parse(body)
	return cmp.Or(v.At("0"), v)
}

func isError(body []byte) bool {
	v := errorBody(body)
	return is(v.Get("error"), ordered.Object) || str(v, "error") != "" || str(v, "object") == "error"
}

var (
	outOfCredit = regexp.MustCompile(`(?i)insufficient_quota|billing`)
	permanent   = regexp.MustCompile(`(?i)invalid|bad_?request|authenticat|permission|not_?found|too_large|context_(length|size)|policy|content_filter`)
)

// vendorError reads an error in any vendor's form. Status is 0 in mid-stream.
func vendorError(status int, body []byte) *Error {
	root := errorBody(body)
	v := root
	if is(root.Get("error"), ordered.Object) {
		v = root.Get("error")
	}
	e := &Error{
		Status: status,
		Message: cmp.Or(str(v, "message"), str(v, "error"), str(v, "detail"), str(v),
			string(bytes.TrimSpace(body)), http.StatusText(status), "unknown error"),
		labels: strings.Join([]string{str(v, "type"), str(v, "code"), str(v, "param")}, " "),
	}
	if cause := str(v, "metadata", "raw"); cause != "" { // OpenRouter quotes its provider
		e.Message += ": " + cause
	}
	code := cmp.Or(status, integer(v, "status_code"), integer(v, "code"))
	if status != 0 || code >= 400 && code < 600 {
		e.Temporary = code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
	} else {
		e.Temporary = !permanent.MatchString(e.labels)
	}
	e.Temporary = e.Temporary && !outOfCredit.MatchString(e.labels)
	return e
}
