// Package dropin stands between a vendor's own SDK and its API, so that every JSON answer
// and every call of a function arrives valid, or as an error in that vendor's form.
//
// It serves OpenAI's Chat Completions and Responses and Anthropic's Messages, streamed or
// not, with the mending, repair and validation of package stream. All else that the vendor
// sends passes through. A Go program needs only [Transport]. [Prepare] is for a server.
package dropin

import (
	"net/http"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/anthropic"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/chat"
	"github.com/streamproxy/streamproxy/stream/internal/dialect/responses"
)

// Options say how answers are read, repaired and sent. The zero value is the default.
type Options struct {
	stream.Options // but for FailFast, Raw, Reasoning and Settle, which do not apply

	Hold Hold

	// Heartbeat is the longest that a stream is silent while something is held, after which
	// it gets a comment. Zero means no limit.
	Heartbeat time.Duration
}

// Hold says what waits until it is valid. What has not been sent can have any kind of repair;
// what has can only be continued.
type Hold string

// By default an answer streams, and a call is held unless tool_choice names its tool.
const (
	HoldAll  Hold = "all"  // answers too
	HoldNone Hold = "none" // the first call streams too
)

// uncheckedHeader says why the JSON that a request asks for is only relayed.
const uncheckedHeader = "Streamproxy-Unchecked"

// dialectOf returns the dialect of the SDK that made a request, and whether the request
// is for an answer.
func dialectOf(r *http.Request) (_ *dialect.Dialect, answers bool) {
	for _, d := range []*dialect.Dialect{&chat.Dialect, &responses.Dialect, &anthropic.Dialect} {
		if strings.HasSuffix(r.URL.Path, d.Path) && r.Method == http.MethodPost {
			return d, true
		}
	}
	if r.Header.Get("Anthropic-Version") != "" || strings.Contains(r.URL.Path, anthropic.Dialect.Path) {
		return &anthropic.Dialect, false
	}
	return &chat.Dialect, false
}

// ErrorBody returns the JSON of an error in the form that the SDK which made r reads.
func ErrorBody(r *http.Request, status int, code, message string) []byte {
	d, _ := dialectOf(r)
	_, body := d.Failure(dialect.Failure{Status: status, Code: code, Message: message}, false)
	return body.JSON()
}

// summaryOf returns what a response says of our work on it.
func summaryOf(result *stream.Result) *ordered.Value {
	fixes := ordered.NewArray()
	for _, fix := range result.Fixes {
		fixes.Items = append(fixes.Items, ordered.NewObject("kind", fix.Kind, "path", fix.Path))
	}
	return ordered.NewObject("attempts", result.Attempts, "fixes", fixes, "fix_count", result.FixCount)
}
