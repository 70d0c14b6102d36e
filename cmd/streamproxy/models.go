package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/internal/vendorkey"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// modelFlags are shared by the commands that call a model.
type modelFlags struct {
	Upstream string     `placeholder:"URL" help:"Base URL of a model API, such as http://localhost:11434/v1. Its key is read from STREAMPROXY_UPSTREAM_KEY. Without one, a scripted replay answers."`
	Dialect  string     `default:"chat" enum:"chat,responses,anthropic,gemini" help:"The API that --upstream speaks: chat, responses, anthropic or gemini."`
	Schemas  string     `default:"auto" enum:"auto,json_object,prompt" help:"How --upstream is first given a schema: auto, json_object or prompt."`
	Config   string     `placeholder:"FILE" help:"YAML file of upstreams and tasks."`
	Limits   callLimits `embed:"" group:"Limits"`

	stateKey string // serve's flag, for its tasks
}

// demoName is the upstream under which the replay is always served.
const demoName = "demo"

const scripted = "no upstream configured: answers are scripted, not a model's; set --upstream to use one"

// load returns the upstreams and tasks. The first call starts the replay, which runs until the process ends.
func (f *modelFlags) load() (*task.Config, error) {
	demo, err := startReplay()
	if err != nil {
		return nil, err
	}
	defaults := task.Defaults{
		Upstreams: map[string]*upstream.Upstream{demoName: demo}, Offline: demo,
		Silence: time.Duration(f.Limits.Silence), Limits: f.Limits.limits(), StateKey: f.stateKey,
	}
	if f.Upstream != "" {
		defaults.Upstreams[""] = f.upstream()
		if err := defaults.Upstreams[""].Check(); err != nil {
			return nil, fmt.Errorf("--upstream: %w", err)
		}
	}
	config := defaults.Config()
	if f.Config != "" {
		if config, err = task.Load(f.Config, defaults); err != nil {
			return nil, err
		}
	}
	if offline(config) {
		addScenarios(config, defaults.Limits)
	}
	return config, nil
}

func (f *modelFlags) upstream() *upstream.Upstream {
	return &upstream.Upstream{
		URL: f.Upstream, Dialect: upstream.Dialect(f.Dialect), Schemas: f.Schemas, Silence: time.Duration(f.Limits.Silence),
		Key: cmp.Or(os.Getenv("STREAMPROXY_UPSTREAM_KEY"), os.Getenv(vendorkey.Variable(f.Upstream))),
	}
}

// offline reports whether the default upstream is the replay.
func offline(config *task.Config) bool { return config.Upstreams[""] == config.Upstreams[demoName] }

// startReplay serves the scripted model on a loopback port, so that it is called like any other.
var startReplay = sync.OnceValues(func() (*upstream.Upstream, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the replay: %w", err)
	}
	server := &http.Server{Handler: replay.Demo(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return &upstream.Upstream{URL: "http://" + listener.Addr().String() + "/v1"}, nil
})

// addScenarios offers each of the replay's scenarios as a task, unless its name is taken.
func addScenarios(config *task.Config, limits stream.Limits) {
	for _, scenario := range replay.Scenarios() {
		name := strings.TrimPrefix(scenario.Name, "demo-")
		config.Tasks[name] = cmp.Or(config.Tasks[name], &task.Task{
			Name: name, Upstream: config.Upstreams[demoName], Params: scenario.Request,
			Options: stream.Options{Raw: true, Limits: limits},
		})
	}
}
