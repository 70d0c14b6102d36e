// Streamproxy turns a model's stream of tokens into typed partial JSON, and ends
// with a value that passed its schema or with a clear failure.
//
// Run "streamproxy --help" for the commands; docs/configuration.md describes them.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version." env:"-"`

	Serve   serveCmd   `cmd:"" default:"withargs" help:"Serve streams over HTTP and WebSocket (the default)."`
	Parse   parseCmd   `cmd:"" help:"Read the one JSON value in a model's text."`
	Batch   batchCmd   `cmd:"" help:"Run a task for each row of a file."`
	Eval    evalCmd    `cmd:"" help:"Measure a task's success rate, cost and latency over the rows of a file."`
	Extract extractCmd `cmd:"" help:"Get one value from a long document."`
}

// The exit statuses besides 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	// Container tools pass a variable that has no value as an empty one.
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "STREAMPROXY_") {
			_ = os.Unsetenv(name)
		}
	}
	parser := kong.Must(&cli{},
		kong.Name("streamproxy"),
		kong.Description("Streams a model's JSON as typed partial values, then validates and repairs it.\n\n"+
			"With no command it serves, offline unless it has an --upstream URL or a --config FILE."),
		kong.DefaultEnvars("STREAMPROXY"),
		kong.Vars{"version": "streamproxy " + version()},
		kong.BindToProvider(untilSignal),
	)
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		exit(exitUsage, fmt.Errorf("%w (see streamproxy --help)", err))
	}
	if err := command.Run(); errors.Is(err, context.Canceled) {
		exit(exitInterrupted, err)
	} else if err != nil {
		exit(exitFailure, err)
	}
}

func exit(status int, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, "streamproxy:", line)
	}
	os.Exit(status)
}

// untilSignal gives the commands that ask for one a context that the first SIGINT or
// SIGTERM cancels. The second ends the process.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// release is the version that the linker is given. An image needs it, since it is built without Git's history.
var release string

func version() string {
	built := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(release, built) + " " + runtime.Version()
}
