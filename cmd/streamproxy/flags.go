package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/streamproxy/streamproxy/internal/bytesize"
	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/batch"
	"github.com/streamproxy/streamproxy/stream/extract"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// textLimits bound the reading of one answer.
type textLimits struct {
	MaxDepth      count `help:"Levels of nesting."`
	MaxAnswer     size  `help:"Size of one answer."`
	MaxSchema     size  `help:"Size of one schema."`
	MaxWhitespace size  `help:"Unbroken whitespace in an answer."`
}

func (f textLimits) limits() stream.Limits {
	return stream.Limits{Depth: int(f.MaxDepth), Answer: int(f.MaxAnswer), Schema: int(f.MaxSchema), Whitespace: int(f.MaxWhitespace)}
}

// callLimits bound one stream's use of a model.
type callLimits struct {
	textLimits
	Retries uint16   `help:"Upstream calls in one stream, beyond one for each attempt."`
	Silence duration `help:"How long an upstream may send nothing."`
}

func (f callLimits) limits() stream.Limits {
	limits := f.textLimits.limits()
	limits.Retries = cmp.Or(int(f.Retries), -1)
	return limits
}

// serverLimits bound the proxy.
type serverLimits struct {
	MaxAttempts      count    `help:"The most attempts that a caller may ask for."`
	MaxRequest       size     `help:"Size of a request."`
	MaxPublicRequest size     `help:"Size of a request for a public task."`
	PublicRate       count    `help:"Streams that an anonymous client may start in a minute."`
	UserRate         count    `help:"Streams that the subject of a token may start in a minute."`
	MaxStreams       count    `help:"Running streams."`
	MaxFollowers     count    `help:"Sockets, and readers that did not start their stream."`
	MaxMemory        size     `help:"Memory for requests, running streams and their readers."`
	MaxRetained      size     `help:"Memory for ended streams; by default an eighth of --max-memory."`
	SnapshotRate     size     `help:"Snapshots sent to one reader in a second."`
	Deadline         duration `help:"Until a stream fails with timeout."`
	Heartbeat        duration `help:"The longest that a reader hears nothing."`
	Unread           duration `help:"Until a stream with no reader is cancelled."`
	Retention        duration `help:"How long an ended stream stays readable."`
	Stall            duration `help:"Until a client that takes or sends nothing is disconnected."`
	NodeSilence      duration `help:"Until the streams of a node that Redis does not hear are lost."`
	Drain            duration `help:"How long streams may go on after SIGTERM or SIGINT."`
}

func (f serverLimits) with(each stream.Limits) proxy.Limits {
	return proxy.Limits{
		Stream: each, Attempts: int(f.MaxAttempts), Request: int(f.MaxRequest), PublicRequest: int(f.MaxPublicRequest),
		PublicRate: int(f.PublicRate), UserRate: int(f.UserRate), Streams: int(f.MaxStreams), Followers: int(f.MaxFollowers),
		Memory: int(f.MaxMemory), Retained: int(f.MaxRetained), SnapshotRate: int(f.SnapshotRate),
		Deadline: time.Duration(f.Deadline), Heartbeat: time.Duration(f.Heartbeat), Unread: time.Duration(f.Unread), Retention: time.Duration(f.Retention),
		Stall: time.Duration(f.Stall), NodeSilence: time.Duration(f.NodeSilence), Drain: time.Duration(f.Drain),
	}
}

// BeforeReset is the first hook that kong calls. It gives each limit's flag its
// default, from the package that owns the limit.
func (*cli) BeforeReset(parser *kong.Kong) error {
	l := proxy.DefaultLimits()
	defaults := map[string]any{
		"max-depth": l.Stream.Depth, "max-answer": size(l.Stream.Answer), "max-schema": size(l.Stream.Schema),
		"max-whitespace": size(l.Stream.Whitespace), "retries": l.Stream.Retries, "silence": duration(upstream.DefaultSilence),
		"max-attempts": l.Attempts, "max-request": size(l.Request), "max-public-request": size(l.PublicRequest),
		"public-rate": l.PublicRate, "user-rate": l.UserRate, "max-streams": l.Streams, "max-followers": l.Followers,
		"max-memory": size(l.Memory), "deadline": duration(l.Deadline), "snapshot-rate": size(l.SnapshotRate),
		"heartbeat": duration(l.Heartbeat), "unread": duration(l.Unread), "retention": duration(l.Retention),
		"stall": duration(l.Stall), "node-silence": duration(l.NodeSilence), "drain": duration(l.Drain),
		"max-wait": duration(batch.DefaultMaxWait), "concurrency": batch.DefaultConcurrency, "part-size": size(extract.DefaultPartSize),
	}
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && defaults[flag.Name] != nil {
			flag.Default, flag.HasDefault = fmt.Sprint(defaults[flag.Name]), true
		}
		return next(nil)
	})
}

// The types of limits refuse zero, which the packages would take for "the default".
type (
	count    int
	size     int // bytes
	duration time.Duration
)

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if *c = count(n); err != nil || n < 1 {
		return errors.New("expected a whole number from 1")
	}
	return nil
}

func (s *size) UnmarshalText(text []byte) error {
	n, err := bytesize.Parse(string(text))
	*s = size(n)
	return err
}

func (s size) String() string {
	for i, name := range []string{"GiB", "MiB", "KiB"} {
		if unit := 1 << (30 - 10*i); int(s)%unit == 0 {
			return strconv.Itoa(int(s)/unit) + name
		}
	}
	return strconv.Itoa(int(s))
}

// String writes 5m for 5m0s.
func (d duration) String() string { return strings.Replace(time.Duration(d).String(), "m0s", "m", 1) }

func (d *duration) UnmarshalText(text []byte) error {
	n, err := time.ParseDuration(string(text))
	if *d = duration(n); err != nil || n <= 0 {
		return fmt.Errorf("expected a duration above zero, such as 500ms, 30s or 5m, not %q", text)
	}
	return nil
}
