package dropin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
	"github.com/streamproxy/streamproxy/stream/internal/nohost"
	"github.com/streamproxy/streamproxy/stream/internal/payload"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An Exchange is one request of an SDK, ready to be served once.
type Exchange struct {
	options  Options
	host     host
	dialect  *dialect.Dialect
	upstream *upstream.Upstream
	request  *http.Request // for the upstream: a path beneath its URL, and the headers that go up
	body     []byte
	model    string
	answers  bool                     // the response is a model's answer
	passes   func(header string) bool // which of the vendor's come back

	run       stream.Run // nil if the request is only relayed
	unchecked string     // why it is, though it may ask for JSON
	relay     relay.Relay
	streams   map[relay.Kind]bool
	namedCall []byte // what precedes the arguments of a call of the tool that the request names, if it does
	hasTools  bool
	jsonMode  bool
	mustCall  bool
}

// An Ending says how an exchange went.
type Ending struct {
	// At most one of these is set. With neither, there was nothing to check.
	Result  *stream.Result
	Failure *stream.Failure

	Unchecked string // why a request that may ask for JSON was only relayed; it does not quote the request
	Status    int    // the upstream's, if the request was only relayed
	Broken    bool   // the response stops short with no error in it, so the connection must be broken
}

var (
	goesUp    = regexp.MustCompile(`^(Anthropic-(Version|Beta)|Openai-Beta)$`).MatchString
	comesBack = regexp.MustCompile(`^(Content-Type|(X-)?Request-Id|Retry-After(-Ms)?|X-Should-Retry|(X|Anthropic)-Ratelimit-.*|Openai-(Processing-Ms|Version))$`).MatchString
)

// Prepare readies a request that a server has been sent, whose body it has read, for an
// upstream. The path of r is beneath the upstream's URL, such as /chat/completions. Of its
// headers only the vendors' versions and betas go up, and so not its key.
//
// It fails only if the options' Host has no memory for the request's schemas.
func Prepare(u *upstream.Upstream, r *http.Request, body []byte, o Options) (*Exchange, error) {
	return prepare(u, r, body, o, goesUp, comesBack)
}

func prepare(u *upstream.Upstream, r *http.Request, body []byte, o Options, up, back func(header string) bool) (*Exchange, error) {
	d, answers := dialectOf(r)
	x := &Exchange{options: o, dialect: d, upstream: u.In(upstream.Dialect(d.Name)), body: body, answers: answers, passes: back}
	x.host = host{Exchange: x, server: cmp.Or[stream.Host](o.Host, nohost.Host{})}
	x.request = &http.Request{Method: r.Method, URL: r.URL, Header: maps.Clone(r.Header)}
	maps.DeleteFunc(x.request.Header, func(name string, _ []string) bool { return !up(name) })
	if !answers {
		return x, nil
	}
	tree, _ := payload.Parse(body)
	if !tree.Is(ordered.Object) {
		x.unchecked = "the request is not a JSON object"
		return x, nil
	}
	asked, err := d.Decode(tree)
	x.model = strings.Clone(asked.Model)
	switch {
	case err != nil:
		x.unchecked = "for the answer to be checked, " + err.Error()
	case asked.Format == nil && len(asked.Tools) == 0:
	case asked.Detached:
		x.unchecked = "the answer is made in the background"
	case asked.Format != nil && asked.Prefill != "":
		x.unchecked = "the request has the start of the answer"
	default:
		if err := x.compile(asked); x.host.denied {
			return nil, err
		} else if err != nil {
			x.unchecked = "the request's schemas cannot be compiled"
		}
	}
	return x, nil
}

// anyJSON stands in for a schema in JSON mode. Without one, text beside tools is plain text.
var anyJSON = json.RawMessage(`{ }`)

// compile readies the generation for a request that asks for JSON.
func (x *Exchange) compile(asked dialect.Request) (err error) {
	r := stream.Request{Body: x.body, Options: x.options.Options}
	r.FailFast, r.Raw, r.Reasoning, r.Settle, r.Host = false, false, false, true, &x.host
	x.hasTools, x.jsonMode = len(asked.Tools) > 0, asked.Format != nil && asked.Format.Schema == nil
	if x.hasTools && x.jsonMode {
		r.Schema = anyJSON
	}
	hold := x.options.Hold
	x.mustCall = asked.MustCall && !asked.Hosted
	named := asked.MustCall && len(asked.Allowed) == 1
	if named {
		x.namedCall = append(ordered.AppendQuote([]byte(`"name":`), asked.Allowed[0]), slotKeys[relay.Call]...)
	}
	x.streams = map[relay.Kind]bool{relay.Text: hold != HoldAll, relay.Call: hold == HoldNone || hold != HoldAll && named}
	x.relay = relay.Relay{Header: x.request.Header, Query: x.request.URL.Query(), JudgesText: asked.Format != nil, Reserve: x.host.Reserve}
	x.run, err = stream.Client{Upstream: x.upstream}.Prepare(r)
	return err
}

// mayStream reports whether a slot is sent before it is valid, given its start and what
// precedes it in the partial.
func (x *Exchange) mayStream(kind relay.Kind, before, start []byte) bool {
	if kind == relay.Call {
		return x.streams[kind] && bytes.HasSuffix(before, x.namedCall)
	}
	// JSON mode promises an object, so a bracket there is as likely to open a footnote as the answer.
	return x.streams[kind] && (!x.jsonMode || len(start) == 0 || start[0] == '{')
}

// Serve makes the exchange, and writes all of its response to w, which must be able to
// flush. If watch is set, it sees the events of the generation. The upstream's call ends
// with ctx, or when a write fails.
func (x *Exchange) Serve(ctx context.Context, w http.ResponseWriter, watch func(stream.Event)) Ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if x.run == nil {
		if x.unchecked != "" {
			w.Header().Set(uncheckedHeader, x.unchecked)
		}
		return x.forward(ctx, relay.NewClient(w, x.passes, 0, func(error) { cancel() }))
	}
	x.relay.Client = relay.NewClient(w, x.passes, x.options.Heartbeat, func(error) { cancel() })
	defer x.relay.Client.Close()
	first := firstSlot{inParts: x.hasTools}
	for event, err := range x.run(relay.With(ctx, &x.relay)) {
		if watch != nil && err == nil {
			watch(event)
		}
		switch {
		case err != nil:
			failure, _ := errors.AsType[*stream.Failure](err)
			return x.endWithout(cmp.Or(failure, &stream.Failure{Code: stream.Lost, Message: err.Error()}))
		case event.Kind == stream.Done:
			return x.endWith(event.Result)
		case x.relay.Finished: // a repair is under way, and is sent when it is done
		case event.Kind != stream.Partial:
			first = firstSlot{inParts: x.hasTools}
			x.relay.Unsettle()
		default:
			if kind, text, kept := first.settled(&event); x.mayStream(kind, event.Value[:first.start], text) {
				x.relay.Settle(kind, text, kept)
			} else {
				x.relay.Unsettle()
			}
		}
	}
	return x.endWithout(&stream.Failure{Code: stream.Lost, Message: "the stream stopped without an ending"})
}
