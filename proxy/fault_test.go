package proxy_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streamproxy/streamproxy/proxy"
	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func cardOf(number int) string {
	return fmt.Sprintf(`{"name":"第 %d 号 \"guest\"","age":%d}`, number, number)
}

// faultyModel answers "guest N" with that guest's card, about half of the time.
func faultyModel() http.Handler {
	var mu sync.Mutex
	calls, guest := map[int]uint64{}, regexp.MustCompile(`guest (\d+)`)
	return replay.Func(func(body []byte) replay.Answer {
		number, _ := strconv.Atoi(string(guest.FindSubmatch(body)[1]))
		mu.Lock()
		calls[number]++
		rng := rand.New(rand.NewPCG(uint64(number), calls[number]))
		mu.Unlock()
		a := replay.Answer{Text: cardOf(number), Delay: time.Duration(rng.IntN(2)) * time.Millisecond}
		switch half := strings.ToValidUTF8(a.Text[:rng.IntN(len(a.Text))], ""); rng.IntN(14) {
		case 0:
			a.Text, a.Finish = half, "cut"
		case 1:
			a.Text, a.Finish = half, "hang"
		case 2:
			a.Text, a.Error = half, "overloaded"
		case 3:
			a.Status = http.StatusTooManyRequests
		case 4:
			a.Text = `{"name":"someone else","extra":[1,2],"age":-1}`
		case 5:
			a.Text = "Here you are:\n```json\n" + strings.Replace(a.Text, "}", ",}", 1) + "\n```"
		}
		return a
	})
}

// Thousands of streams meet faults of the model and of their readers. Each has one
// ending, and its patches rebuild its value. TestMain sees that no goroutine stays.
func TestFaults(t *testing.T) {
	for store, count := range map[string]int{"memory": 2000, "redis": 1000} {
		t.Run(store, func(t *testing.T) {
			var redis string
			if store == "redis" {
				redis = startRedis(t).url()
			}
			model := faultyModel()
			start := func() *node {
				return serve(t, model, proxy.Config{Redis: redis, Upstreams: map[string]*upstream.Upstream{"": {Silence: time.Second}}})
			}
			nodes := []*node{start()}
			if redis != "" {
				nodes = append(nodes, start())
			}
			outcomes := make([]string, count)
			var clients errgroup.Group
			clients.SetLimit(150)
			for number := range count {
				clients.Go(func() (err error) {
					outcomes[number], err = faultyClient(nodes, number)
					return err
				})
			}
			if err := clients.Wait(); err != nil {
				t.Fatal(err)
			}
			done, counted := strings.Count(strings.Join(outcomes, " "), "done"), 0
			for _, n := range nodes {
				n.awaitIdle()
				here, _ := n.findMetric(`streams_total{outcome="done",task=""}`) // a node may have finished none
				counted += int(here)
			}
			if done != counted || done < count/2 || done == count {
				t.Errorf("of %d streams, clients saw %d done and the proxy counted %d", count, done, counted)
			}
		})
	}
}

// faultyClient reads a stream through stalls and reconnections, to any node and by
// either transport, and returns the name of its ending.
func faultyClient(nodes []*node, number int) (string, error) {
	rng, v := rand.New(rand.NewPCG(uint64(number), 0)), watch()
	for !v.ended() {
		n := nodes[rng.IntN(len(nodes))]
		events, conn, err := connect(n, v, number, rng.IntN(3) == 0)
		if err != nil {
			return "", err
		}
		for left := 1 + rng.IntN(20); left > 0 && err == nil && !v.ended(); left-- {
			var e event
			if e, err = events.next(); err == nil {
				err = v.take(e)
			}
			switch rng.IntN(100) {
			case 0, 1, 2:
				time.Sleep(50 * time.Millisecond)
			case 3:
				var r *reply
				if r, _ = nodes[0].try("DELETE", v.path, ""); r != nil {
					r.Body.Close()
				}
			}
		}
		if r, ok := events.(*reply); ok && v.ended() {
			if e, after := r.next(); !errors.Is(after, io.EOF) {
				err = fmt.Errorf("%+v after the ending: %w", e, after)
			}
		}
		if conn.Close(); err != nil {
			return "", fmt.Errorf("guest %d, after %v: %w", number, v.names, err)
		}
	}
	if v.last.Name == "rejected" || v.outcome() == "lost" || v.last.Name == "done" && (v.outcome() != cardOf(number) || !v.patched) {
		return "", fmt.Errorf("guest %d got %s", number, v.last.Data)
	}
	return v.last.Name, nil
}

// connect starts a guest's stream, or resumes it where the viewer is.
func connect(n *node, v *viewer, number int, bySocket bool) (source, io.Closer, error) {
	request := chat(fmt.Sprint("guest ", number))
	if bySocket {
		s, _, err := n.tryDial()
		switch {
		case err != nil:
			return nil, nil, err
		case v.path == "":
			return s.send(`{"type":"start","ref":"a","request":%s,"options":{"raw":%t}}`, request, number%5 == 0), s, nil
		}
		return s.send(`{"type":"follow","ref":"a","stream":%q,"after":%q}`, idOf(v.path), v.last.ID), s, nil
	}
	method, path := "POST", "/v1/streams"
	if v.path != "" {
		method, path, request = "GET", v.path, ""
	}
	r, err := n.try(method, path+"?format=patch", request, "Last-Event-ID", v.last.ID)
	if err != nil {
		return nil, nil, err
	}
	return r, r.Body, nil
}
