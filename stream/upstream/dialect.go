package upstream

import (
	"net/http"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A dialect knows where one API keeps the parts of a request, and reads its
// responses. Its methods change a body in place.
type dialect interface {
	traits() traits
	authorize(h http.Header, key string)

	// check refuses a conversation that is misshapen, or missing with no more turns to come.
	check(body *ordered.Value, more bool) error
	// addTurns appends messages, which have been through [sendable].
	addTurns(body *ordered.Value, messages []Message)
	addSystem(body *ordered.Value, text string)
	// complete adds, last of all, what the API needs and callers tend to leave out.
	complete(body *ordered.Value)

	// format returns the response format, if any, as one flat object: type,
	// and perhaps schema, name, description and strict.
	format(body *ordered.Value) *ordered.Value
	// setFormat is the inverse of format. Nil removes the format.
	setFormat(body, format *ordered.Value)

	// function returns the object in an entry of tools that has its name and
	// description, and the name of its schema's member. It returns nil for a
	// tool that the vendor runs.
	function(tool *ordered.Value) (fields *ordered.Value, schemaKey string)
	newTool(name string, description, schema *ordered.Value) *ordered.Value

	newReader(a *answer) reader
}

type traits struct {
	path          string // beneath the base URL
	jsonMode      bool   // there is a response format json_object
	continues     bool   // the model goes on from a last turn that is its own
	closedObjects bool   // a response schema must forbid additional properties
}

// A reader turns one response into calls on an [answer].
type reader interface {
	// event reads the data of one event, which looks like a JSON object.
	event(data []byte)
	// whole reads a response that was not streamed, which is valid JSON. It
	// reports whether that is one of this dialect.
	whole(body []byte) bool
	// echo returns what must be sent back with the answer, or nil.
	echo() *echo
}

var dialects = map[Dialect]dialect{Chat: chat{}, Responses: responses{}, Anthropic: anthropic{}}

// bearer is the authorisation of OpenAI's APIs.
type bearer struct{}

func (bearer) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}
