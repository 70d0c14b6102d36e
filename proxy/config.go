package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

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

	// APIKey is what callers must send as a bearer token, but for public tasks and
	// for streams whose id they know. Without a key, the proxy serves only callers
	// on this machine that reach it directly.
	APIKey string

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

// A Task keeps a prompt and a schema on the server, so that callers send only inputs.
type Task struct {
	// Public opens the task to callers without the key, within a rate limit.
	Public bool

	// Prepare checks the input, which is valid JSON, and calls no model. ask has the
	// caller's options and the server's limits; the task lowers or refuses them. An
	// error is a 400 whose text the caller sees, so it must not quote the prompt.
	Prepare func(input json.RawMessage, ask stream.Options) (stream.Run, error)
}

// Limits bound a [Proxy]. Zero means the default.
type Limits struct {
	Stream stream.Limits // on each stream's answers, schemas and retries

	Attempts      int // the most that a caller may ask for; default 10, then 400
	Request       int // bytes in a request; default 32 MiB, then 413
	PublicRequest int // bytes in a request for a public task; default 64 KiB, then 413
	PublicRate    int // streams that one client without the key may start a minute; default 30, then 429
	Streams       int // running streams; default 10,000, then 503
	Followers     int // sockets, and readers that did not start their stream; default 20,000, then 503
	SnapshotRate  int // bytes a second to one reader in the snapshot and ag-ui formats; default 64 KiB

	// Memory is the bytes that requests, running streams and their readers may hold;
	// default 1 GiB. As it runs out, new work gets 503; then a stream that grows
	// fails with too_large; and last a reader that grows is disconnected.
	Memory int

	// Retained is the bytes that ended streams may hold; default 128 MiB. Beyond it
	// the oldest are forgotten early.
	Retained int

	Heartbeat   time.Duration // the longest that a reader hears nothing; default 15 s
	Unread      time.Duration // until a stream with no reader is cancelled; default 15 s
	Retention   time.Duration // how long an ended stream stays readable; default 5 min
	Stall       time.Duration // until a client that takes or sends nothing is disconnected; default 1 min
	NodeSilence time.Duration // until the streams of a node that Redis does not hear are lost; default 10 s
	Drain       time.Duration // how long [Proxy.Serve] lets streams run when it stops; default 25 s
}

func (l Limits) withDefaults() (Limits, error) {
	valid := orDefault(&l.Attempts, 10) &&
		orDefault(&l.Request, 32<<20) &&
		orDefault(&l.PublicRequest, min(l.Request, 64<<10)) &&
		orDefault(&l.PublicRate, 30) &&
		orDefault(&l.Streams, 10_000) &&
		orDefault(&l.Followers, 20_000) &&
		orDefault(&l.SnapshotRate, 64<<10) &&
		orDefault(&l.Memory, 1<<30) &&
		orDefault(&l.Retained, 128<<20) &&
		orDefault(&l.Heartbeat, 15*time.Second) &&
		orDefault(&l.Unread, 15*time.Second) &&
		orDefault(&l.Retention, 5*time.Minute) &&
		orDefault(&l.Stall, time.Minute) &&
		orDefault(&l.NodeSilence, 10*time.Second) &&
		orDefault(&l.Drain, 25*time.Second)
	if !valid {
		return l, errors.New("a limit is negative")
	}
	return l, nil
}

func orDefault[T int | time.Duration](limit *T, fallback T) (valid bool) {
	*limit = cmp.Or(*limit, fallback)
	return *limit > 0
}
