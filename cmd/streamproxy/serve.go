package main

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/streamproxy/streamproxy/internal/otlp"
	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/web/demo"
)

type serveCmd struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"Where to listen; by default ${default}. Beyond loopback it needs --api-key or tokens."`
	modelFlags
	APIKey string `placeholder:"KEY" help:"The key that opens everything, sent as a bearer token or as X-Api-Key."`
	tokenFlags
	StateKey     string       `placeholder:"KEY" help:"A secret that all nodes share, to encrypt the state in done's message. By default it is derived from the upstream's key."`
	AllowOrigin  []string     `placeholder:"ORIGIN" help:"Another site whose pages may call the proxy, or * for all. Repeatable."`
	TrustedProxy []string     `placeholder:"CIDR" help:"A reverse proxy whose X-Forwarded-For is believed. Repeatable."`
	Redis        string       `placeholder:"URL" help:"A Redis through which several proxies share their streams."`
	LogFormat    string       `default:"text" enum:"text,json" help:"The log's format: text or json."`
	LogLevel     slog.Level   `default:"info" help:"The least level to log: debug, info, warn or error."`
	TraceContent bool         `help:"Put prompts and answers in traces, which the OTEL_* variables turn on."`
	ServerLimits serverLimits `embed:"" group:"Limits"`
}

func (c *serveCmd) Run(ctx context.Context) error {
	c.stateKey = c.StateKey
	log := c.logger()
	slog.SetDefault(log)
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	config, err := c.load()
	if err != nil {
		return err
	}
	authorize, err := c.authorizer(context.WithoutCancel(ctx), log) // tokens are checked during the drain too
	if err != nil {
		return err
	}
	traces, flush, err := otlp.FromEnvironment(ctx, log)
	if err != nil {
		return err
	}
	defer flush()
	p, err := proxy.New(proxy.Config{
		Upstreams: config.Upstreams, Tasks: served(config.Tasks), Demo: demoPage(config),
		APIKey: c.APIKey, Authorize: authorize, StateKey: c.StateKey, AllowOrigins: c.AllowOrigin, TrustedProxies: c.TrustedProxy,
		Redis: c.Redis, Logger: log, Traces: traces, TraceContent: c.TraceContent, Limits: c.ServerLimits.with(c.Limits.limits()),
	})
	if err != nil {
		return err
	}
	listener, err := p.Listen(c.Listen)
	if err != nil {
		return err
	}
	if offline(config) {
		log.Info(scripted)
	}
	log.Info("listening", "url", "http://"+listener.Addr().String(), "tasks", len(config.Tasks), "version", version())
	limitCollector(p.Limits())
	go func() {
		for range hangUps {
			c.reload(p, log)
		}
	}()
	return p.Serve(ctx, listener)
}

// reload reads the configuration file again.
func (c *serveCmd) reload(p *proxy.Proxy, log *slog.Logger) {
	config, err := c.load()
	if err == nil {
		err = p.Reload(config.Upstreams, served(config.Tasks))
	}
	if err != nil {
		log.Error("the configuration was not reloaded", "error", err)
		return
	}
	log.Info("reloaded", "tasks", len(config.Tasks))
}

// limitCollector has the garbage collector keep the process near what the proxy counts.
// Left alone, it would let the heap grow to twice that.
func limitCollector(l proxy.Limits) {
	if os.Getenv("GOMEMLIMIT") == "" {
		const least = 48 << 20 // below which it would do little else
		counted := float64(l.Memory) + float64(l.Retained)
		debug.SetMemoryLimit(int64(min(max(1.1*counted, least), 1<<62)))
	}
}

func (c *serveCmd) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func served(tasks map[string]*task.Task) map[string]proxy.Task {
	served := map[string]proxy.Task{}
	for name, t := range tasks {
		served[name] = proxy.Task{Public: t.Public, Prepare: t.Prepare, Attachments: t.AttachmentBytes(), Files: t.AttachedBytes}
	}
	return served
}

func demoPage(config *task.Config) http.Handler {
	if u := config.Upstreams[""]; u != nil && !offline(config) {
		return demo.Handler(demo.Config{Live: true, Dialect: string(u.Dialect)})
	}
	return demo.Handler(demo.Config{})
}
