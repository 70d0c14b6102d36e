//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"
)

func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// against writes a figure and its ratio to the baseline's.
func against(figure, base float64) string { return fmt.Sprintf("%.2f (%.2f ×)", figure, figure/base) }

func (b *bench) unpaced() error {
	servers := append([]server{baseline, patch, dropIn}, b.peers...)
	columns := []string{"Document"}
	for _, s := range servers {
		columns = append(columns, s.name)
	}
	heading(fmt.Sprintf("µs of CPU a chunk, unpaced, %d at a time (target: at most 1 × for patch)", b.clients), columns...)
	for _, shape := range b.shapes {
		for _, size := range b.sizes {
			kilobytes, err := strconv.Atoi(size)
			if err != nil {
				return err
			}
			micros, err := b.flatOut(servers, document{shape: shape, size: kilobytes << 10})
			if err != nil {
				return err
			}
			cells := []string{shape + ", " + size + " KB"}
			for _, figure := range micros {
				cells = append(cells, against(figure, micros[0]))
			}
			row(cells...)
		}
	}
	return nil
}

func (b *bench) paced() error {
	return b.compare(" (targets: 1.05 × the CPU, 1.5 × the memory, 5 ms more at p99)", b.streams, 50, false, append([]server{patch}, b.peers...)...)
}

func (b *bench) dropIn() error {
	const targets = " (targets: 1.25 × the CPU, 1.75 × the memory)"
	if err := b.compare(targets, b.streams, 50, false, append([]server{dropIn}, b.peers...)...); err != nil {
		return err
	}
	return b.compare(", as tool calls", b.streams, 50, true, dropIn)
}

func (b *bench) open() error { return b.compare(" (target: none lost)", 5000, 5, false, patch) }

func (b *bench) tools() error { return b.compare(", as tool calls", b.streams, 50, true, patch) }

func (b *bench) formats() error {
	var servers []server
	for _, format := range []string{"patch", "snapshot", "json", "text", "ag-ui"} {
		servers = append(servers, server{name: format + ", HTTP", format: format})
		if format != "text" && format != "ag-ui" {
			servers = append(servers, server{name: format + ", WebSocket", format: format, socket: true})
		}
	}
	return b.compare(", by format", b.streams, 50, false, servers...)
}

func (b *bench) traces() error {
	return b.compare(", with tracing", b.streams, 50, false, patch, server{name: "traced", format: "patch", traced: true})
}

func (b *bench) redis() error {
	return b.compare(", with Redis (all nodes and Redis together)", b.streams, 50, false, patch,
		server{name: "read where produced", format: "patch", nodes: 1}, server{name: "read on another node", format: "patch", nodes: 2})
}

// compare prints a table of paced runs, with an unpaced one beside each.
func (b *bench) compare(about string, streams, rate int, tool bool, servers ...server) error {
	heading(fmt.Sprintf("%d streams of %d chunks a second%s", streams, rate, about),
		"Server", "µs of CPU a chunk", "KB a stream", "Delay p50, ms", "p99, ms", "Lost", "µs a chunk unpaced, 16 KB")
	var base result
	servers = append([]server{baseline}, servers...)
	unpaced, err := b.flatOut(servers, document{shape: b.shapes[0], size: 16 << 10, tool: tool})
	if err != nil {
		return err
	}
	for i, s := range servers {
		got, err := b.atPace(s, streams, rate, tool)
		if err != nil {
			return err
		}
		if i == 0 {
			base = got
		}
		row(s.name, against(got.cpuPerChunk(), base.cpuPerChunk()), against(got.memoryPerStream(), base.memoryPerStream()),
			fmt.Sprintf("%.2f", got.delay(50)), fmt.Sprintf("%.2f", got.delay(99)), strconv.Itoa(got.lost), against(unpaced[i], unpaced[0]))
		if got.err != nil {
			log.Print(got.err)
		}
	}
	return nil
}

// bytes paces its streams, so that each chunk has an event of its own.
func (b *bench) bytes() error {
	heading("Bytes a chunk (target: fewer than the upstream sent)", "Document", "From the upstream", "To a patch client")
	for _, shape := range append([]string{"deep", "numbers"}, b.shapes...) {
		cells, base := []string{shape + ", 2 KB"}, 0.0
		for _, s := range []server{baseline, patch} {
			c, err := b.prepare(s, document{shape: shape, size: 2 << 10, rate: 500})
			if err != nil {
				return err
			}
			if err := b.with(s, func(r *running) error {
				got := r.run([]call{c}, 1, 0, time.Minute)
				size := float64(got.bytes) / float64(got.chunks)
				base = cmp.Or(base, size)
				cells = append(cells, against(size, base))
				return got.err
			}); err != nil {
				return err
			}
		}
		row(cells...)
	}
	return nil
}

// repair shows what the proxy asks for. The mock gives the least that would do.
func (b *bench) repair() error {
	s := server{format: "json"}
	c, err := b.prepare(s, document{shape: flawed, size: 16 << 10})
	if err != nil {
		return err
	}
	return b.with(s, func(r *running) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		got, err := r.fetch(ctx, c)
		if err != nil {
			return err
		}
		var done struct {
			Usage struct {
				Output int `json:"output_tokens"`
			}
		}
		if err := json.Unmarshal(got.tail, &done); err != nil {
			return err
		}
		heading("Output tokens to mend one value in 16 KB, from a scripted model (target: at most 0.01 ×)", "A new answer", "The repair")
		row(strconv.Itoa(c.chunks), fmt.Sprintf("%d (%.3f ×)", done.Usage.Output-c.chunks, float64(done.Usage.Output)/float64(c.chunks)-1))
		return nil
	})
}
