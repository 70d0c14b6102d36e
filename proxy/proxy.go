// Package proxy serves streams over HTTP: typed partial values as server-sent
// events or over a WebSocket, then a value that passed its schema or a failure.
//
// A stream outlives its connection. Its producer writes to a journal and never
// waits; each reader has its own place in that journal, so it can resume, and
// gets coalesced updates when it is slow. docs/protocol.md describes the API,
// docs/deployment.md the access rules, and docs/configuration.md the limits.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamproxy/streamproxy/proxy/internal/store"
	"github.com/streamproxy/streamproxy/stream/conversation"
)

// A Proxy is an [http.Handler]. Its responses last as long as their streams, so a
// server around it must have no WriteTimeout; [Proxy.Serve] makes a fitting one.
type Proxy struct {
	config  Config
	limits  Limits
	log     *slog.Logger
	access  *access
	store   *store.Store
	metrics *metrics
	tracer  *tracer // nil without tracing
	routes  *http.ServeMux

	catalog atomic.Pointer[catalog]
	ledger  ledger
	feeds   feeds
	readers atomic.Int64
	sockets atomic.Int64

	draining                 atomic.Bool
	producing, reading       context.Context // cancelled when a shutdown stops waiting for producers, and for readers
	stopProducers, stopReads context.CancelCauseFunc
	closeStore               func()
}

// New checks the configuration and connects to Redis, if there is one. End the
// proxy with [Proxy.Shutdown].
func New(c Config) (*Proxy, error) {
	limits, err := c.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	if _, err := conversation.NewKey(c.StateKey, nil, ""); err != nil {
		return nil, err
	}
	p := &Proxy{config: c, limits: limits, log: cmp.Or(c.Logger, slog.Default())}
	p.config.Upstreams, p.config.Tasks = nil, nil // the catalog has the current ones
	if err := p.Reload(c.Upstreams, c.Tasks); err != nil {
		return nil, err
	}
	if p.access, err = newAccess(c, &p.limits, p.log); err != nil {
		return nil, err
	}
	p.store = store.New(store.Options{Unread: limits.Unread, Retention: limits.Retention, Retained: limits.Retained})
	if c.Redis != "" {
		if err := p.store.Connect(c.Redis, limits.NodeSilence, p.log); err != nil {
			return nil, err
		}
	}
	p.closeStore = sync.OnceFunc(p.store.Close)
	p.ledger = ledger{limits: &p.limits, used: map[share]amount{}}
	p.feeds = feeds{ledger: &p.ledger, held: map[*store.Stream]*feed{}}
	p.producing, p.stopProducers = context.WithCancelCause(context.Background())
	p.reading, p.stopReads = context.WithCancelCause(context.Background())
	p.metrics, p.tracer = newMetrics(p), newTracer(c)
	p.routes = p.newRoutes()
	return p, nil
}

// Limits returns the limits in force, with the defaults filled in.
func (p *Proxy) Limits() Limits { return p.limits }

// Listen listens on a TCP address. With no API key and no logins it refuses any but loopback.
func (p *Proxy) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if p.access.open() && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("listening on %s would let other machines spend the upstream's key: set an API key (--api-key)", address)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers on a listener until ctx is done. It then shuts the proxy down,
// giving open streams [Limits.Drain] to end, and returns nil.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           p,
		ConnContext:       withConn,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       p.limits.Stall, // of bodies that no handler reads
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
	}
	// The listener stays open meanwhile, for readers that resume and for /healthz.
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.limits.Drain)
	defer cancel()
	if p.Shutdown(drain) != nil {
		p.log.Warn("streams were cut short by the shutdown")
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownStep)
	defer cancel()
	if server.Shutdown(last) != nil {
		return errors.Join(err, server.Close())
	}
	return err
}

// shutdownStep is how long a shutdown waits for each of its last steps.
const shutdownStep = time.Second

var errShutdown = errors.New("the server is shutting down")

// Shutdown refuses new streams and waits for the open ones to end and be read.
// When ctx is done, it ends the rest with the failure "lost" and returns ctx's
// error. Call it before [http.Server.Shutdown], which knows nothing of sockets or
// of detached streams.
func (p *Proxy) Shutdown(ctx context.Context) error {
	p.draining.Store(true)
	err := awaitZero(ctx, p.openStreams, p.readers.Load)
	stopAndWait := func(stop context.CancelCauseFunc, counts ...func() int64) {
		stop(errShutdown)
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownStep)
		defer cancel()
		_ = awaitZero(last, counts...) // whoever is left has stalled, or reads another node's stream
	}
	stopAndWait(p.stopProducers, p.openStreams, p.readers.Load)
	stopAndWait(p.stopReads, p.readers.Load, p.sockets.Load)
	p.closeStore()
	return err
}

func (p *Proxy) openStreams() int64 { return int64(p.ledger.total().streams) }

// awaitZero waits for each count in turn to reach zero.
func awaitZero(ctx context.Context, counts ...func() int64) error {
	for _, count := range counts {
		for count() > 0 {
			select {
			case <-time.After(5 * time.Millisecond):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
