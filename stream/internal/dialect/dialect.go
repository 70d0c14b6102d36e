// Package dialect is the seam between the code that all model APIs share and each
// API's wire format. A folder beneath this one holds one format, all of it, and
// exports one [Dialect].
//
// On the way up, a dialect decodes the caller's body into a [Request]. Shared code
// changes that for each call, as when it adds a turn or loosens a schema, and the
// dialect encodes it again. On the way down, the dialect's [Reader] turns events
// into calls on an [Answer].
package dialect

import (
	"net/http"
	"net/url"
	"regexp"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A Dialect is one wire format.
type Dialect struct {
	Name string
	Path string // of the endpoint, beneath the base URL

	// Address, if set, completes the endpoint for a model.
	Address   func(endpoint *url.URL, model string)
	Authorize func(h http.Header, key string)

	// Decode reads a body, which is an object and may be only part of a request.
	Decode func(body *ordered.Value) (Request, error)
	// Unforce returns a copy of a decoded body in which a demand for a call is a mere offer.
	Unforce func(body *ordered.Value) *ordered.Value
	// Encode returns the body of a streamed request, or of one that is relayed. It changes nothing in r.
	Encode func(r Request) *ordered.Value
	// Continues, if set, reports whether the model goes on from a last turn that is
	// its own and has this text.
	Continues func(text string) bool

	NewReader func(a *Answer, r Request) Reader
	// Padding names members whose value differs in each event and means nothing.
	Padding []string

	// NewRewriter and Failure are set if the dialect's SDKs can be served. Failure returns
	// an error of ours as a response's body, or as an event with that name.
	NewRewriter func(r Reader, request Request, slots *relay.Slots) relay.Rewriter
	Failure     func(f Failure, inStream bool) (name string, body *ordered.Value)

	JSONMode      bool // it can ask for JSON without a schema
	ClosedObjects bool // a schema that it enforces must forbid additional properties
	ResultFiles   bool // the result of a call can hold files

	// These match the names that errors use for the response format, for a tool's
	// schema, and for what [Request.Plain] leaves out. Each may be nil.
	FormatField, ToolField, Extras *regexp.Regexp
}

// A Reader reads one response.
type Reader interface {
	// Event reads the data of one event, which looks like a JSON object.
	Event(data []byte)
	// Whole reads a response that was not streamed, which is valid JSON. It
	// reports whether that is one of this dialect.
	Whole(body []byte) bool
	// Close returns the [Turn.Fields] of the answer, if it has any.
	Close() *ordered.Value
}

// Bearer authorises a request with a bearer token.
func Bearer(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}
