package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// Config says what a [Proxy] serves, and to whom.
type Config struct {
	// Upstreams are the model APIs that POST /v1/streams may call, by the name that
	// its query gives. The default one has the name "".
	Upstreams map[string]*upstream.Upstream

	// Tasks are served at /v1/tasks/{name}.
	Tasks map[string]Task

	// APIKey opens everything. Callers send it as a bearer token, or as X-Api-Key. Without
	// it they can run public tasks, and read streams whose id they know. With neither a key
	// nor Authorize, the proxy serves only callers on this machine that reach it directly.
	APIKey string

	// Authorize, if set, says which user sent a request that lacks the key; see [Bearer].
	// With no user the caller is anonymous. So it is after an error, whose text it is told
	// if it asks for more than a public task.
	Authorize func(*http.Request) (*User, error)

	// OnEnd, if set, gets the record of each stream before its readers get the ending.
	// It is called concurrently.
	OnEnd func(Ending)

	// Traces, if set, gets a span for each stream, under the caller's traceparent, and
	// one for each call to a model. They hold prompts and answers only with TraceContent.
	Traces       trace.TracerProvider
	TraceContent bool

	// StateKey encrypts the state in done's message. Nodes must share it. By default it
	// is derived from the upstream's key.
	StateKey string

	// AllowOrigins are the other sites whose pages may call the proxy, such as
	// "https://app.example.com", or "*" for all.
	AllowOrigins []string

	// TrustedProxies are the addresses or CIDR ranges of reverse proxies that append
	// the client's address to X-Forwarded-For. By default that header is ignored, so
	// all clients of one reverse proxy share one rate limit.
	TrustedProxies []string

	// Redis is the URL of a Redis through which several proxies share their streams.
	// By default streams are in this process's memory alone.
	Redis string

	// Demo, if set, serves every GET that is not the API's. It needs no key.
	Demo http.Handler

	// Logger gets no prompts, answers, keys or whole stream ids. The default is
	// [slog.Default].
	Logger *slog.Logger

	Limits Limits
}

// A User is a caller who is logged in. Each has a rate and a share of the limits.
type User struct {
	Subject string    // who it is; never empty
	Tasks   []string  // what it may start, besides public tasks
	Expires time.Time // if set, when its sockets are closed, so that it must log in again
}

// A Task keeps a prompt and a schema on the server, so that callers send only inputs.
type Task struct {
	// Public opens the task to callers without the key, within a rate limit.
	Public bool

	// Prepare checks the input, which is valid JSON, and calls no model. ask has the
	// caller's options and the server's limits; the task lowers or refuses them. An
	// error is a 400 whose text the caller sees, so it must not quote the prompt.
	Prepare func(input json.RawMessage, ask stream.Options) (stream.Run, error)

	// Attachments is the bytes by which a request may pass its usual limit, for files and a
	// conversation's encrypted states, up to [Limits.Request]. Files, if set, returns how
	// many of an input's bytes are such.
	Attachments int
	Files       func(input json.RawMessage) int
}

// Limits bound a [Proxy]. Zero means the value in [DefaultLimits].
type Limits struct {
	Stream stream.Limits // on each stream's answers, schemas and retries

	Attempts      int // the most that a caller may ask for; beyond it, 400
	Request       int // bytes in a request; beyond it, 413
	PublicRequest int // bytes in a request for a public task; beyond it, 413
	PublicRate    int // streams that one anonymous client may start a minute; beyond it, 429
	UserRate      int // the same for one [User]
	Streams       int // running streams; beyond it, 503
	Followers     int // sockets, and readers that did not start their stream; beyond it, 503
	SnapshotRate  int // bytes a second to one reader in the snapshot and ag-ui formats

	// Memory is the bytes that requests, running streams and their readers may hold.
	// As it runs out, new work gets 503; then a stream that grows fails with
	// too_large; and last a reader that grows is disconnected. Callers without the
	// key have only shares of Memory, Retained, Streams and Followers.
	Memory int

	// Retained is the bytes that ended streams may hold besides; by default an eighth
	// of Memory. Beyond it the oldest are forgotten early.
	Retained int

	Deadline    time.Duration // until a stream fails with timeout
	Heartbeat   time.Duration // the longest that a reader hears nothing
	Unread      time.Duration // until a stream with no reader is cancelled
	Retention   time.Duration // how long an ended stream stays readable
	Stall       time.Duration // until a client that takes or sends nothing is disconnected
	NodeSilence time.Duration // until the streams of a node that Redis does not hear are lost
	Drain       time.Duration // how long [Proxy.Serve] lets streams run when it stops
}

// DefaultLimits returns the limits that apply where none is set. It leaves out
// Retained, which follows Memory.
func DefaultLimits() Limits {
	return Limits{
		Stream:   stream.DefaultLimits(),
		Attempts: 10, Request: 32 << 20, PublicRequest: 64 << 10, PublicRate: 30, UserRate: 120,
		Streams: 10_000, Followers: 30_000, SnapshotRate: 64 << 10, Memory: 1 << 30,
		Deadline: 30 * time.Minute, Heartbeat: 15 * time.Second, Unread: 15 * time.Second, Retention: 5 * time.Minute,
		Stall: time.Minute, NodeSilence: 10 * time.Second, Drain: 25 * time.Second,
	}
}

// withDefaults leaves l.Stream to package stream, so that a task can tell which of
// those limits the server has set.
func (l Limits) withDefaults() (Limits, error) {
	d := DefaultLimits()
	valid := orDefault(&l.Attempts, d.Attempts) &&
		orDefault(&l.Request, d.Request) &&
		orDefault(&l.PublicRequest, d.PublicRequest) &&
		orDefault(&l.PublicRate, d.PublicRate) &&
		orDefault(&l.UserRate, d.UserRate) &&
		orDefault(&l.Streams, d.Streams) &&
		orDefault(&l.Followers, d.Followers) &&
		orDefault(&l.SnapshotRate, d.SnapshotRate) &&
		orDefault(&l.Memory, d.Memory) &&
		orDefault(&l.Retained, max(l.Memory/8, 1)) &&
		orDefault(&l.Deadline, d.Deadline) &&
		orDefault(&l.Heartbeat, d.Heartbeat) &&
		orDefault(&l.Unread, d.Unread) &&
		orDefault(&l.Retention, d.Retention) &&
		orDefault(&l.Stall, d.Stall) &&
		orDefault(&l.NodeSilence, d.NodeSilence) &&
		orDefault(&l.Drain, d.Drain)
	if !valid {
		return l, errors.New("a limit is negative")
	}
	return l, nil
}

func orDefault[T int | time.Duration](limit *T, fallback T) (valid bool) {
	*limit = cmp.Or(*limit, fallback)
	return *limit > 0
}
