package proxy_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/streamproxy/streamproxy/proxy"
)

// do runs one command on a Redis.
func (d *daemon) do(command string, args ...any) (any, error) {
	conn, err := redis.Dial("tcp", d.address)
	if err != nil {
		d.t.Fatal(err)
	}
	defer conn.Close()
	return conn.Do(command, args...)
}

func (d *daemon) must(command string, args ...any) {
	d.t.Helper()
	if _, err := d.do(command, args...); err != nil {
		d.t.Fatal(err)
	}
}

func keyOf(path string) string {
	return "streamproxy:v1:stream:" + idOf(path)
}

// relay forwards connections to an address, until cut is called.
func relay(t *testing.T, to string) (address string, cut func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var work sync.WaitGroup
	work.Go(func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			defer in.Close()
			if out, err := net.Dial("tcp", to); err == nil {
				defer out.Close()
				work.Go(func() { _, _ = io.Copy(in, out) })
				work.Go(func() { _, _ = io.Copy(out, in) })
			}
		}
	})
	cut = func() {
		listener.Close()
		work.Wait()
	}
	t.Cleanup(cut)
	return listener.Addr().String(), cut
}

// To the others, a node that has lost Redis for good is dead.
func TestNodeDeath(t *testing.T) {
	t.Parallel()
	server, model, limits := startRedis(t), newPuppet(), proxy.Limits{NodeSilence: 2 * time.Second}
	address, cut := relay(t, server.address)
	a := serve(t, model, proxy.Config{Redis: "redis://" + address, Limits: limits})
	b := serve(t, model, proxy.Config{Redis: server.url(), Limits: limits})
	own, ownReply := halfway(t, model, a, "format=patch")
	r := b.do("GET", own.path+"?format=patch", "")
	v := watch().until(t, r, halfCard)

	cut()
	model.say(" Love")
	own.until(t, ownReply, `{"name":"Ada Love"}`)
	ahead := b.do("GET", own.path+"?format=patch", "", "Last-Event-ID", own.last.ID)
	equal(t, strings.Join(watch().expect(t, ahead, "lost").names, " "), "failed")
	equal(t, v.expect(t, r, "lost").last.get("partial"), halfCard)
	watch().expect(t, b.do("GET", own.path, ""), "lost")
	equal(t, b.do("DELETE", own.path, "").code(), "204")

	model.say(`lace","age":36}`, stop)
	own.expect(t, ownReply, card)
}

func TestRedisLoss(t *testing.T) {
	t.Parallel()
	server, model := startRedis(t), newPuppet()
	config := proxy.Config{Redis: server.url(), Limits: proxy.Limits{NodeSilence: 2 * time.Second}}
	a, b := serve(t, model, config), serve(t, model, config)
	own, ownReply := halfway(t, model, a, "format=patch")
	r := b.do("GET", own.path, "")
	v := watch().until(t, r, halfCard)

	server.kill()
	v.expect(t, r, "lost")
	model.say(secondHalf, stop)
	own.expect(t, ownReply, card)
	equal(t, a.do("GET", "/healthz", "").text(), `{"status":"degraded"}`+"\n")
	equal(t, b.do("GET", own.path, "").code(), "503 store_unavailable")
	equal(t, a.do("POST", "/v1/streams?detach=true", chat("hi")).code(), "503 store_unavailable")
	equal(t, model.calls.Load(), 1)
	model.say(card, stop)
	meanwhile := watch().expect(t, a.do("POST", "/v1/streams", chat("hi")), card)

	server.start() // empty
	for _, path := range []string{own.path, meanwhile.path} {
		eventually(t, "the stream is in Redis again", func() bool { return b.do("GET", path+"?format=json", "").code() == "200" })
	}
}

func TestRedisRestartsFromASnapshot(t *testing.T) {
	t.Parallel()
	for _, endsFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("the stream ends first: ", endsFirst), func(t *testing.T) {
			t.Parallel()
			server, model := startRedis(t), newPuppet()
			a, b := serve(t, model, proxy.Config{Redis: server.url()}), serve(t, model, proxy.Config{Redis: server.url()})
			own, ownReply := halfway(t, model, a, "")
			r := b.do("GET", own.path+"?format=patch", "")
			v := watch().until(t, r, halfCard)
			// The snapshot is so old that the nodes' inboxes in it have expired.
			server.must("EVAL", `for _, key in ipairs(redis.call('KEYS', '*:node:*')) do redis.call('DEL', key) end`, 0)
			server.must("SAVE")
			model.say(" Love")
			v.until(t, r, `{"name":"Ada Love"}`)
			finish := func() {
				model.say(`lace","age":36}`, stop)
				own.expect(t, ownReply, card)
				v.expect(t, r, card)
			}
			if endsFirst {
				finish()
				r.text()
			}
			server.kill()
			server.start()
			if !endsFirst {
				finish()
			}
			watch().expect(t, serve(t, model, proxy.Config{Redis: server.url()}).do("GET", own.path, ""), card)
		})
	}
}

// These entries are as the first release wrote them.
func TestStreamOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	key, edit, ending := keyOf("OLD"), "\x01\x00\x0c"+firstHalf, "\x05\x00\x20"+card+"\x06\x00\x0e"+`{"attempts":1}`
	server.must("XADD", key, "0-1", "node", "GONE")
	server.must("XADD", key, fmt.Sprint(len(edit), "-1"), "records", edit)
	server.must("XADD", key, fmt.Sprint(len(edit+ending), "-1"), "records", ending)
	n := serve(t, newPuppet(), proxy.Config{Redis: server.url()})
	watch().expect(t, n.do("GET", "/v1/streams/OLD?format=patch", ""), card)
	watch().expect(t, n.do("GET", fmt.Sprint("/v1/streams/OLD?after=", len(edit)), ""), card)
}

// The producer lives, but Redis lacks the ending of a stream that it has forgotten.
func TestRedisLostTheEnding(t *testing.T) {
	t.Parallel()
	server, model := startRedis(t), newPuppet()
	config := proxy.Config{Redis: server.url()}
	a, b := serve(t, model, config), serve(t, model, config)
	path := a.detach()
	server.must("COPY", keyOf(path), keyOf(path)+"OLD")
	watch().expect(t, b.do("GET", path+"OLD", ""), "lost")
}

func TestRedisKeys(t *testing.T) {
	t.Parallel()
	server, model := startRedis(t), newPuppet()
	a := serve(t, model, proxy.Config{Redis: server.url()})
	check := func(count int) {
		t.Helper()
		keys, _ := redis.Strings(server.do("KEYS", "*"))
		equal(t, len(keys), count)
		for _, key := range keys {
			if ttl, _ := redis.Int(server.do("PTTL", key)); ttl <= 0 || !strings.HasPrefix(key, "streamproxy:v1:") {
				t.Errorf("%s expires in %v", key, ttl)
			}
		}
	}
	v, r := halfway(t, model, a, "")
	check(2)
	model.say(secondHalf, stop)
	v.expect(t, r, card)
	_ = a.Shutdown(t.Context())
	check(1)
	watch().expect(t, serve(t, model, proxy.Config{Redis: server.url()}).do("GET", v.path, ""), card)
}

func TestRedisOptionsAreRefused(t *testing.T) {
	t.Parallel()
	_, err := proxy.New(proxy.Config{Redis: startRedis(t).url() + "?db=2"})
	equal(t, strings.Contains(fmt.Sprint(err), `option "db"`), true)
}

func TestRedisMustBeThereAtStart(t *testing.T) {
	t.Parallel()
	address, cut := relay(t, "")
	cut()
	for _, url := range []string{"redis://user:hunter2@" + address, "redis://user:hunter2@%"} {
		if _, err := proxy.New(proxy.Config{Redis: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
