//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"

	"github.com/streamproxy/streamproxy/internal/otlp"
	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// roleVariable makes this program one of its own servers.
const roleVariable = "LOAD_ROLE"

func play(role string) error {
	address, upstreamURL := "127.0.0.1:"+os.Getenv("PORT"), os.Getenv("UPSTREAM_URL")
	switch role {
	case "mock":
		return http.ListenAndServe(address, &mock{})
	case "bytes":
		return forwardBytes(address, upstreamURL)
	}
	return runProxy(address, upstreamURL)
}

// forwardBytes is the baseline: a reverse proxy that reads nothing of what it passes on.
func forwardBytes(address, upstreamURL string) error {
	target, err := url.Parse(upstreamURL)
	if err != nil {
		return err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 1000}
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // unless it is read first, the server may close it under the transport
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	}))
}

// runProxy serves with the default limits. Its log is written, and thrown away.
func runProxy(address, upstreamURL string) (err error) {
	log := slog.New(slog.NewJSONHandler(io.Discard, nil))
	traces, flush, err := otlp.FromEnvironment(context.Background(), log)
	if err != nil {
		return err
	}
	defer flush()
	p, err := proxy.New(proxy.Config{
		Upstreams: map[string]*upstream.Upstream{"": {URL: upstreamURL}},
		Redis:     os.Getenv("REDIS_URL"),
		Logger:    log,
		Traces:    traces,
	})
	if err != nil {
		return err
	}
	listener, err := p.Listen(address)
	if err != nil {
		return err
	}
	// Several proxies may run at once, so each writes its profiles whole, as it stops.
	var cpu, allocations bytes.Buffer
	if name := os.Getenv("PROFILE"); name != "" {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(name, cpu.Bytes(), 0o666))
		}()
	}
	if name := os.Getenv("ALLOCATIONS"); name != "" {
		runtime.MemProfileRate = 64
		defer func() {
			runtime.GC() // the profile is as of the last collection
			err = errors.Join(err, pprof.Lookup("allocs").WriteTo(&allocations, 0), os.WriteFile(name, allocations.Bytes(), 0o666))
		}()
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return p.Serve(ctx, listener)
}
