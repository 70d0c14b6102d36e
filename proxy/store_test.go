package proxy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/streamproxy/streamproxy/proxy"
)

// The card, as the model writes it and as it stands in between.
const firstHalf, halfCard, secondHalf = `{"name":"Ada`, `{"name":"Ada"}`, ` Lovelace","age":36}`

// halfway starts a stream and reads it up to the middle.
func halfway(t *testing.T, model *puppet, n *node, query string) (*viewer, *reply) {
	t.Helper()
	model.say(firstHalf)
	r := n.do("POST", "/v1/streams?"+query, chat("hi"))
	return watch().until(t, r, halfCard), r
}

func TestResume(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		v, r := halfway(t, model, a, "format=patch")
		r.Body.Close()
		r = b.do("GET", v.path+"?format=patch&after=0", "", "Last-Event-ID", v.last.ID)
		model.say(" Love")
		v.until(t, r, `{"name":"Ada Love"}`)
		r.Body.Close()
		model.say(`lace","age":36}`, stop)
		v.expect(t, b.dial().send(`{"type":"follow","ref":"x","stream":%q,"after":%q}`, idOf(v.path), v.last.ID), card)

		equal(t, model.calls.Load(), 1)
		equal(t, b.do("GET", v.path, "", "Last-Event-ID", v.last.ID).code(), "204")
		for _, id := range []string{"2", "99999", "junk"} {
			equal(t, b.do("GET", v.path+"?after="+id, "").code(), "400 bad_event_id")
		}
		equal(t, b.do("GET", "/v1/streams/UNKNOWN", "").code(), "404 not_found")
		equal(t, b.do("DELETE", "/v1/streams/UNKNOWN", "").code(), "404 not_found")
	})
}

func TestSeveralReaders(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		path := a.detach()
		model.say(firstHalf)
		viewers := map[*reply]*viewer{}
		for _, format := range []string{"patch", "snapshot", "patch"} {
			r := b.do("GET", path+"?format="+format, "")
			viewers[r] = watch().until(t, r, halfCard)
		}
		text := b.do("GET", path+"?format=text", "")
		model.say(secondHalf, stop)
		for r, v := range viewers {
			equal(t, v.expect(t, r, card).path, path)
		}
		equal(t, text.text(), card)
		equal(t, b.do("DELETE", path, "").code(), "204") // too late to matter
		equal(t, event{Data: []byte(b.do("GET", path+"?format=json", "").text())}.get("value"), card)
		equal(t, model.calls.Load(), 1)
	})
}

func TestCancel(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		v, r := halfway(t, model, a, "")
		equal(t, b.do("DELETE", v.path, "").code(), "204")
		equal(t, v.expect(t, r, "cancelled").last.get("partial"), halfCard)
		model.awaitHangUp(t)
		equal(t, b.do("GET", v.path+"?format=json", "").code(), "409 cancelled")
	})
}

func TestUnreadStreamsStop(t *testing.T) {
	const unread = 1500 * time.Millisecond
	eachStore(t, proxy.Limits{Unread: unread}, func(t *testing.T, model *puppet, a, b *node) {
		v, first := halfway(t, model, a, "")
		second := b.do("GET", v.path, "")
		first.Body.Close()
		never := a.detach()
		model.awaitHangUp(t)
		watch().expect(t, b.do("GET", never, ""), "cancelled")

		time.Sleep(unread / 2)
		equal(t, a.metric("open_streams"), 1) // the second reader keeps its stream going
		second.Body.Close()
		model.awaitHangUp(t)
	})
}

func TestStreamsThatCannotResumeStopAtOnce(t *testing.T) {
	t.Parallel()
	model := newPuppet()
	n := serve(t, model, proxy.Config{Limits: proxy.Limits{Unread: time.Hour}})
	model.say(firstHalf)
	n.do("POST", "/v1/streams?format=text", chat("hi")).Body.Close()
	model.awaitHangUp(t)
}

func TestEndedStreamsExpire(t *testing.T) {
	eachStore(t, proxy.Limits{Retention: 300 * time.Millisecond}, func(t *testing.T, model *puppet, a, b *node) {
		model.say(card, stop)
		v := watch().expect(t, a.do("POST", "/v1/streams", chat("hi")), card)
		eventually(t, "the stream is gone", func() bool { return b.do("GET", v.path, "").code() == "404 not_found" })
		equal(t, a.metric("retained_bytes"), 0)
	})
}

// A reader that takes nothing holds up neither the model nor another reader. When
// it comes back, what it missed arrives in a few events.
func TestStalledReader(t *testing.T) {
	eachStore(t, proxy.Limits{}, func(t *testing.T, model *puppet, a, b *node) {
		const pieces, size = 300, 40 << 10 // more than the sockets hold
		model.say(`{"age":1,"name":"`)
		stalled := a.do("POST", "/v1/streams?format=patch", chat("hi"))
		v := watch().until(t, stalled, `{"age":1,"name":""}`)
		other := b.do("GET", v.path+"?format=patch", "")
		for received := 0; received < pieces*size; {
			model.say(strings.Repeat("ü", size/2))
			for goal := received + size; received < goal; {
				e, err := other.next()
				if err != nil {
					t.Fatal(err)
				}
				received += 2 * strings.Count(string(e.Data), "ü")
			}
		}
		model.say(`"}`, stop)
		eventually(t, "the stream ends", func() bool {
			done, _ := a.findMetric(`streams_total{outcome="done",task=""}`)
			return done == 1
		})
		text := stalled.text()
		equal(t, strings.Count(text, "ü"), pieces*size) // half in patches, half in done
		if events := strings.Count(text, "event: patch"); events >= pieces {
			t.Errorf("%d patches: none was coalesced", events)
		}
	})
}
