package main

import (
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestLimitsDefaultToThoseOfThePackages(t *testing.T) {
	for _, args := range [][]string{nil, {"serve"}} {
		var c cli
		if _, err := kong.Must(&c).Parse(args); err != nil {
			t.Fatal(err)
		}
		got, silence := c.Serve.ServerLimits.with(c.Serve.Limits.limits()), time.Duration(c.Serve.Limits.Silence)
		if got != proxy.DefaultLimits() || silence != upstream.DefaultSilence {
			t.Errorf("%q gives %+v and a silence of %v", args, got, silence)
		}
	}
}
