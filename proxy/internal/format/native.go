package format

import (
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// native has the events that the snapshot and patch formats share.
type native struct{ base }

func (n native) start() {
	n.data = append(ordered.AppendQuote(append(n.data[:0], `{"id":`...), n.options.Stream), '}')
	n.send(Event{Name: "start", Data: n.data})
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
	n.data = append(append(n.data[:0], `{"value":`...), n.doc.Tape()...)
	n.data = append(append(n.data, ','), rest[1:]...)
	n.send(Event{Name: "done", ID: End, Data: n.data})
}

func (n native) failed(f failure) {
	n.flush()
	n.send(f.event())
}

// sendValue closes the event being built with "invalid" and "open", and sends it.
func (n native) sendValue(name string) {
	if n.invalid != nil {
		n.data = append(append(append(n.data, `,"invalid":[`...), n.invalid...), ']')
	}
	n.data = append(n.doc.AppendOpen(append(n.data, `,"open":`...)), '}')
	n.send(Event{Name: name, ID: ID{n.pos, n.pos}, Data: n.data})
}

// snapshots sends the whole value each time, paced by its size.
type snapshots struct{ native }

func (s snapshots) show() time.Duration {
	s.data = append(append(s.data[:0], `{"value":`...), s.doc.Snapshot()...)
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
