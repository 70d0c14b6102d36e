package journal

import (
	"slices"
	"sync"
)

// A Journal is the records of one stream. The zero value is empty. It is safe
// for concurrent use, and writing never waits for a reader.
type Journal struct {
	mu       sync.Mutex
	data     []byte
	ended    bool
	watchers []Signal

	Arrays // of data
}

// Append adds records, all at once, and returns the journal's size. It does
// nothing after an ending, so there is never a second one.
func (j *Journal) Append(records ...Record) (size int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range records {
		j.add(r)
	}
	j.notify()
	return len(j.data)
}

// Copy adds a piece of another journal, whole records that end at offset end,
// and skips what it has already. It reports false for a piece that leaves a gap
// or is damaged.
func (j *Journal) Copy(end int, piece []byte) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.notify()
	known := len(j.data) - (end - len(piece))
	if known < 0 {
		return false
	}
	for piece = piece[min(known, len(piece)):]; len(piece) > 0; {
		r, size := Next(piece)
		if size == 0 {
			return false
		}
		j.add(r)
		piece = piece[size:]
	}
	return true
}

func (j *Journal) add(r Record) {
	if j.ended {
		return
	}
	const head, ending = 16, 512
	room, more := cap(j.data), head+len(r.Data)
	if (r.Kind == Final || r.Kind.Ends()) && more > room-len(j.data) { // it is kept for long, and grows no further
		j.data = append(make([]byte, 0, len(j.data)+more+ending), j.data...)
	}
	if j.data, j.ended = r.append(Grow(j.data, more)), r.Kind.Ends(); cap(j.data) != room {
		j.MovedTo(j.data)
	}
}

func (j *Journal) notify() {
	for _, signal := range j.watchers {
		signal.Notify()
	}
}

// Bytes returns the encoded records so far, which never change, and whether the
// last of them is an ending.
func (j *Journal) Bytes() (data []byte, ended bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.data, j.ended
}

// Watch notifies the signal whenever the journal grows, until [Journal.Unwatch].
func (j *Journal) Watch(signal Signal) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.watchers = append(j.watchers, signal)
}

// Unwatch undoes [Journal.Watch].
func (j *Journal) Unwatch(signal Signal) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.watchers = slices.DeleteFunc(j.watchers, func(s Signal) bool { return s == signal })
}

// A Signal wakes one goroutine, which receives from it. Notifications that come
// while it is busy count as one.
type Signal chan struct{}

// NewSignal returns a signal with no notification pending.
func NewSignal() Signal { return make(Signal, 1) }

// Notify wakes the receiver. It never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
