package format

import (
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// native has the events that the snapshot and patch formats share.
type native struct{ base }

func (n native) start() {
	n.out.begin(`{"id":`)
	n.out.data = append(ordered.AppendQuote(n.out.data, n.options.Stream), '}')
	n.sendBuilt(Event{Name: "start"})
}

func (n native) notice(name string, data []byte) {
	if followsValue(name) {
		n.flush()
	}
	id := ID{n.next, n.next}
	if n.stale {
		id.Shown = n.shown
	}
	n.send(Event{Name: name, ID: id, Data: data})
}

func (n native) heartbeat() { n.send(Event{}) }

func (n native) done(rest []byte) {
	n.out.begin(`{"value":`)
	n.out.add(n.text)
	n.out.data = append(n.out.data, ',')
	n.out.add(rest[1:])
	n.sendBuilt(Event{Name: "done", ID: End})
}

func (n native) failed(f failure) {
	n.flush()
	n.send(f.event())
}

// sendValue closes the event being built with "invalid" and "open", and sends it.
func (n native) sendValue(name string) {
	if n.invalid != nil {
		n.out.data = append(append(append(n.out.data, `,"invalid":[`...), n.invalid...), ']')
	}
	n.out.data = append(n.doc.AppendOpen(append(n.out.data, `,"open":`...)), '}')
	n.sendBuilt(Event{Name: name, ID: ID{n.pos, n.pos}})
}

// snapshots sends the whole value each time, paced by its size.
type snapshots struct{ native }

func (s snapshots) show() time.Duration {
	s.out.begin(`{"value":`)
	s.addSnapshot()
	s.sendValue("partial")
	return s.pace()
}

// beforeFinal makes sure that a reader gets at least one partial, however fast the
// answer came. If it has had one, another would only delay done.
func (s snapshots) beforeFinal() {
	if s.shown == 0 {
		s.flush()
	}
}

// endingOnly sends the data of done or failed, and nothing else.
type endingOnly struct{ base }

func (e endingOnly) done(rest []byte) { native(e).done(rest) }
func (e endingOnly) failed(f failure) { e.send(f.event()) }
