//go:build linux

// Command load measures the proxy beside a reverse proxy that only forwards bytes.
//
// A mock upstream, the server under test and the clients are separate processes
// on loopback. Every run is bounded in streams and in time, and a stream counts
// only if it ends with the right value; of the drop-in, only its verdict is checked, and of
// a peer the status and a closing brace. The tables are Markdown. Figures vary by a fifth between runs.
//
//	go run ./load                  # every table, in a few minutes
//	go run ./load -rows paced,paced,open
//	go run ./load -rows unpaced -clients 4
//	go run ./load -rows unpaced -peer 'Other=node other.mjs'
//
// A peer is a shell command. It must listen on 127.0.0.1:$PORT, and answer a POST
// to /v1/chat/completions by calling $UPSTREAM_URL with that model and schema.
// Requests have $PEER_KEY as their bearer token.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

// A bench is one invocation.
type bench struct {
	shapes, sizes []string
	rounds        int
	chunks        int
	clients       int
	streams       int
	turns         int
	length        time.Duration
	peers         []server
	profile       string
	allocations   string
	mock          *process
}

var tables = []struct {
	name  string
	print func(*bench) error
}{
	{"unpaced", (*bench).unpaced}, {"paced", (*bench).paced}, {"dropin", (*bench).dropIn}, {"open", (*bench).open}, {"bytes", (*bench).bytes},
	{"repair", (*bench).repair}, {"formats", (*bench).formats}, {"tools", (*bench).tools}, {"redis", (*bench).redis},
	{"traces", (*bench).traces},
}

func main() {
	log.SetFlags(0)
	run := drive
	if role := os.Getenv(roleVariable); role != "" {
		run = func() error { return play(role) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func drive() error {
	var b bench
	var names []string
	for _, table := range tables {
		names = append(names, table.name)
	}
	rows := flag.String("rows", strings.Join(names, ","), "the tables to print")
	shapes := flag.String("shapes", "records,code,chinese", "the documents; tables of one document take the first")
	sizes := flag.String("sizes", "2,16,64,256", "their sizes in KB, for the unpaced table")
	flag.IntVar(&b.rounds, "rounds", 12, "rounds of each unpaced run")
	flag.IntVar(&b.chunks, "chunks", 20_000, "chunks in one unpaced round")
	flag.IntVar(&b.clients, "clients", 1, "streams at a time in an unpaced round")
	flag.IntVar(&b.streams, "streams", 500, "streams at a time in a paced run")
	flag.IntVar(&b.turns, "turns", 1, "streams that each client of a paced run reads, one after another")
	flag.DurationVar(&b.length, "length", 6*time.Second, "how long a paced stream lasts")
	flag.StringVar(&b.profile, "profile", "", "write a CPU profile of the last proxy that stops to this `file`")
	flag.StringVar(&b.allocations, "allocations", "", "write a profile of all that the last proxy allocated to this `file`, which slows it")
	flag.Func("peer", "also measure `name=command` in the unpaced, paced and dropin tables; may be repeated", func(s string) error {
		name, command, ok := strings.Cut(s, "=")
		if !ok {
			return errors.New("want name=command")
		}
		b.peers = append(b.peers, server{name: name, command: command})
		return nil
	})
	flag.Parse()
	b.shapes, b.sizes = strings.Split(*shapes, ","), strings.Split(*sizes, ",")

	var err error
	if b.mock, err = startRole("mock"); err != nil {
		return err
	}
	defer b.mock.stop()
	for row := range strings.SplitSeq(*rows, ",") {
		i := slices.Index(names, row)
		if i < 0 {
			return fmt.Errorf("-rows takes %s", strings.Join(names, ", "))
		}
		if err := tables[i].print(&b); err != nil {
			return fmt.Errorf("%s: %w", row, err)
		}
	}
	return nil
}
