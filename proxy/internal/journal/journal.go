package journal

import (
	"slices"
	"sync"
)

// A Journal is the records of one stream. The zero value is empty. It is safe
// for concurrent use, and writing never waits for a reader.
type Journal struct {
	mu    sync.Mutex
	data  []byte
	ended bool
	bells []Bell
}

// Append adds records, all at once, and returns the journal's size. It does
// nothing after an ending, so there is never a second one.
func (j *Journal) Append(records ...Record) (size int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range records {
		j.add(r)
	}
	j.ring()
	return len(j.data)
}

// Copy adds a piece of another journal, whole records that end at offset end,
// and skips what it has already. It reports false for a piece that leaves a gap
// or is damaged.
func (j *Journal) Copy(end int, piece []byte) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.ring()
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
	if !j.ended {
		j.data, j.ended = r.append(j.data), r.Kind.Ends()
	}
}

func (j *Journal) ring() {
	for _, bell := range j.bells {
		bell.Ring()
	}
}

// Bytes returns the encoded records so far, which never change, and whether the
// last of them is an ending.
func (j *Journal) Bytes() (data []byte, ended bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.data, j.ended
}

// Watch rings the bell whenever the journal grows, until [Journal.Unwatch].
func (j *Journal) Watch(bell Bell) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.bells = append(j.bells, bell)
}

// Unwatch undoes [Journal.Watch].
func (j *Journal) Unwatch(bell Bell) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.bells = slices.DeleteFunc(j.bells, func(b Bell) bool { return b == bell })
}

// A Bell wakes one goroutine, which receives from it. Rings that come while it
// is busy count as one.
type Bell chan struct{}

// NewBell returns a bell that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
