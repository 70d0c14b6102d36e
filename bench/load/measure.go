//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/streamproxy/streamproxy/partialjson"
)

// A server is something to measure: the proxy if it has a format, a peer if it has
// a command, and otherwise the baseline.
type server struct {
	name    string
	format  string
	socket  bool
	nodes   int // that share a Redis; with 2, streams start on one and are read on the other
	command string
	traced  bool // it sends its spans to the mock
}

var (
	baseline = server{name: "bytes only"}
	patch    = server{name: "streamproxy", format: "patch"}
	dropIn   = server{name: "streamproxy, drop-in", format: vendors}
)

// vendors stands for the vendor's own format, in which the drop-in answers.
const vendors = "chat"

// running is a server's processes: its nodes, and then its Redis.
type running struct {
	server
	processes []*process
}

// with starts a server afresh, for the time of one function.
func (b *bench) with(s server, use func(*running) error) (err error) {
	r, env := &running{server: s}, []string{"UPSTREAM_URL=" + b.mock.url() + "/v1", "PROFILE=" + b.profile, "ALLOCATIONS=" + b.allocations}
	defer func() {
		client.CloseIdleConnections()
		for _, p := range r.processes {
			p.stop()
		}
	}()
	add := func(p *process, failed error) {
		if err = cmp.Or(err, failed); failed == nil {
			r.processes = slices.Insert(r.processes, 0, p)
		}
	}
	if s.traced {
		env = append(env, "OTEL_EXPORTER_OTLP_ENDPOINT="+b.mock.url())
	}
	if s.nodes > 0 {
		if add(startShell(`redis-server --bind 127.0.0.1 --port $PORT --save ""`)); err != nil {
			return err
		}
		env = append(env, "REDIS_URL=redis://"+r.processes[0].address)
	}
	switch {
	case s.command != "":
		add(startShell(s.command, append(env, "PEER_KEY="+peerKey)...))
	case s.format == "":
		add(startRole("bytes", env...))
	default:
		for range max(s.nodes, 1) {
			add(startRole("proxy", env...))
		}
	}
	if err != nil {
		return err
	}
	return use(r)
}

// prepare asks the mock how many chunks a document has, and says how it must end.
func (b *bench) prepare(s server, d document) (call, error) {
	c := call{document: d, body: d.request(), want: []byte("data: [DONE]")}
	unpaced := d
	unpaced.rate = 0
	response, err := client.Post(b.mock.url(), "application/json", bytes.NewReader(unpaced.request()))
	if err != nil {
		return c, err
	}
	response.Body.Close()
	if c.chunks, _ = strconv.Atoi(response.Header.Get(chunksHeader)); response.StatusCode != http.StatusOK {
		return c, fmt.Errorf("there is no shape named %q", d.shape)
	}
	switch {
	case s.command != "":
		c.want = []byte("}") // a peer's format is its own
	case s.format == "":
	case s.format == vendors:
		c.want = []byte(`"streamproxy":{"attempts":1,`)
	case d.shape == clock:
		c.want = []byte(`;"}` + map[string]string{"patch": `,"attempts"`, "snapshot": `,"attempts"`}[s.format])
	default:
		c.want, err = partialjson.Repair(d.text())
	}
	return c, err
}

// A result sums up one run.
type result struct {
	streams       int // at a time
	chunks, bytes int
	cpu           time.Duration // of all the server's processes
	memory        int           // growth of their peak resident size
	delays        []time.Duration
	lost          int
	err           error // the first stream's that was lost
}

func (r result) cpuPerChunk() float64 { return r.cpu.Seconds() * 1e6 / float64(r.chunks) }

func (r result) memoryPerStream() float64 { return float64(r.memory) / 1024 / float64(r.streams) }

// delay returns a percentile of the time from the mock to the client, in ms.
func (r result) delay(percent int) float64 {
	if len(r.delays) == 0 {
		return 0
	}
	return r.delays[len(r.delays)*percent/100].Seconds() * 1000
}

// run makes the calls from a number of clients, whose starts are spread over ramp.
func (s *running) run(calls []call, clients int, ramp, limit time.Duration) result {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	total := result{streams: clients}
	for _, p := range s.processes {
		total.cpu, total.memory = total.cpu-p.cpu(), total.memory-p.memory("VmRSS")
	}
	var mu sync.Mutex
	var work sync.WaitGroup
	for first := range clients {
		work.Go(func() {
			time.Sleep(ramp * time.Duration(first) / time.Duration(clients))
			for i := first; i < len(calls); i += clients {
				r, err := s.fetch(ctx, calls[i])
				mu.Lock()
				total.chunks, total.bytes, total.delays = total.chunks+calls[i].chunks, total.bytes+r.size, append(total.delays, r.delays...)
				if err != nil {
					total.lost, total.err = total.lost+1, cmp.Or(total.err, err)
				}
				mu.Unlock()
			}
		})
	}
	work.Wait()
	for _, p := range s.processes {
		total.cpu, total.memory = total.cpu+p.cpu(), total.memory+p.memory("VmHWM")
	}
	slices.Sort(total.delays)
	return total
}

// flatOut streams a document with no pauses, and returns each server's CPU a chunk
// in µs. That depends much on how the scheduler batches the chunks, so the servers
// take turns in short rounds.
func (b *bench) flatOut(servers []server, d document) (micros []float64, err error) {
	calls, totals := make([][]call, len(servers)), make([]result, len(servers))
	for i, s := range servers {
		c, err := b.prepare(s, d)
		if err != nil {
			return nil, err
		}
		count := b.chunks / c.chunks
		if s.command != "" {
			count /= 10 // a peer may be slower by orders of magnitude
		}
		calls[i] = slices.Repeat([]call{c}, max(count, b.clients))
	}
	err = b.withAll(servers, nil, func(all []*running) error {
		for round := range 1 + b.rounds {
			for i, r := range all {
				got := r.run(calls[i], b.clients, 0, 2*time.Minute)
				if got.err != nil {
					return got.err
				}
				if round > 0 { // the first warms up
					totals[i].cpu, totals[i].chunks = totals[i].cpu+got.cpu, totals[i].chunks+got.chunks
				}
			}
		}
		return nil
	})
	for _, total := range totals {
		micros = append(micros, total.cpuPerChunk())
	}
	return micros, err
}

func (b *bench) withAll(servers []server, started []*running, use func([]*running) error) error {
	if len(servers) == 0 {
		return use(started)
	}
	return b.with(servers[0], func(r *running) error { return b.withAll(servers[1:], append(started, r), use) })
}

// atPace runs many streams at once. One in twenty is a clock. With several turns, the starts
// are spread evenly, so that streams begin and end all the time.
func (b *bench) atPace(s server, streams, rate int, tool bool) (got result, err error) {
	const bytesPerToken = 3
	chunks := max(int(b.length.Seconds()*float64(rate)), 3)
	c, err := b.prepare(s, document{b.shapes[0], chunks * bytesPerToken, rate, tool})
	timed, timedErr := b.prepare(s, document{clock, chunks, rate, false})
	if err = cmp.Or(err, timedErr); err != nil {
		return got, err
	}
	calls, ramp := slices.Repeat([]call{c}, streams*b.turns), b.length/5
	for i := 0; i < len(calls); i += 20 {
		calls[i] = timed
	}
	if b.turns > 1 {
		ramp = b.length
	}
	err = b.with(s, func(r *running) error {
		got = r.run(calls, streams, ramp, time.Duration(3+b.turns)*b.length+10*time.Second)
		return nil
	})
	return got, err
}
