//go:build linux

// Command soak puts hostile and ordinary clients on one proxy together.
//
// Each load gets a fresh process of the real binary, on loopback, in front of a scripted
// model. Meanwhile ordinary clients start streams and resume them. The run fails unless
// every one of those ends done, and the process stays within 1.5 times --max-memory.
//
//	go run ./soak                    # every load, then all at once
//	go run ./soak -loads prose,list
//	go run ./soak -loads together -length 10m
//
// It needs 8,000 file descriptors.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	only := flag.String("loads", "", "the loads to run; by default all")
	length := flag.Duration("length", 5*time.Second, "the least time for which a load is repeated")
	binary := flag.String("binary", "", "the streamproxy to run; by default it is built")
	flag.Parse()
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		*binary = filepath.Join(dir, "streamproxy")
		build := exec.Command("go", "build", "-C", "..", "-o", *binary, "./cmd/streamproxy")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	model := httptest.NewServer(model{})
	defer model.Close()

	fmt.Println("| Load | --max-memory | Peak RSS | Ordinary streams done | The load got |\n|---|--:|--:|--:|---|")
	var failures []error
	for _, l := range append(loads, together) {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), l.name) {
			continue
		}
		s, err := start(*binary, dir, model.URL, l.memory)
		if err != nil {
			return err
		}
		if err := soak(s, l, *length); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", l.name, err))
		}
		s.stop()
	}
	return errors.Join(failures...)
}

// soak runs a load beside ordinary clients, and prints its row.
func soak(s *server, l load, length time.Duration) error {
	var ordinary, hostile tally
	var clients sync.WaitGroup
	ctx, finish := context.WithCancel(context.Background())
	for i := range 12 {
		clients.Go(func() {
			for ctx.Err() == nil {
				ordinary.add(s.ordinary(i))
			}
		})
	}
	for began := time.Now(); time.Since(began) < length; {
		l.run(s, &hostile)
	}
	finish()
	clients.Wait()

	peak := s.peakMemory()
	fmt.Printf("| %s | %d MiB | %d MiB | %d of %d | %s |\n", l.name, l.memory/mib, peak/mib, ordinary.counts["done"], ordinary.total, &hostile)
	switch {
	case ordinary.counts["done"] < ordinary.total:
		return fmt.Errorf("ordinary streams got %s", &ordinary)
	case peak > l.memory*3/2:
		return errors.New("too much memory")
	case l.ordinary && hostile.counts["done"] < hostile.total:
		return errors.New("work of an ordinary size was refused")
	}
	return nil
}

// A tally counts outcomes.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
	total  int
}

func (t *tally) add(outcome string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[outcome]++
	t.total++
}

func (t *tally) String() string {
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(t.counts)) {
		parts = append(parts, fmt.Sprint(t.counts[outcome], " ", outcome))
	}
	return strings.Join(parts, ", ")
}
