package proxy_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/streamproxy/streamproxy/proxy"
)

func init() { logging.Disable() }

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

// The producer lives, but Redis lacks the ending of a stream that it has forgotten.
func TestRedisLostTheEnding(t *testing.T) {
	t.Parallel()
	server, model := startRedis(t), newPuppet()
	config := proxy.Config{Redis: server.url()}
	a, b := serve(t, model, config), serve(t, model, config)
	client := redis.NewClient(&redis.Options{Addr: server.address})
	defer client.Close()
	path := a.detach()
	key := "streamproxy:v1:stream:" + strings.TrimPrefix(path, "/v1/streams/")
	equal(t, client.Copy(t.Context(), key, key+"OLD", 0, false).Val(), 1)
	watch().expect(t, b.do("GET", path+"OLD", ""), "lost")
}

func TestRedisKeys(t *testing.T) {
	t.Parallel()
	server, model := startRedis(t), newPuppet()
	a := serve(t, model, proxy.Config{Redis: server.url()})
	client := redis.NewClient(&redis.Options{Addr: server.address})
	defer client.Close()
	check := func(count int) {
		t.Helper()
		keys := client.Keys(t.Context(), "*").Val()
		equal(t, len(keys), count)
		for _, key := range keys {
			if ttl := client.PTTL(t.Context(), key).Val(); ttl <= 0 || !strings.HasPrefix(key, "streamproxy:v1:") {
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
