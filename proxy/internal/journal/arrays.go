package journal

import "sync/atomic"

// Grow makes room for n more bytes. A small array doubles and a large one grows by half,
// which keeps the sum of all that it has outgrown within twice its size.
func Grow(data []byte, n int) []byte {
	if n <= cap(data)-len(data) {
		return data
	}
	return append(make([]byte, 0, max(len(data)+n, cap(data)+max(cap(data)/2, min(cap(data), 32<<10)), 1<<10)), data...)
}

// Arrays counts the memory behind a slice that grows while others read it. It is safe for
// concurrent use.
type Arrays struct{ size, ever atomic.Int64 }

// MovedTo notes that the slice is now data, in a new array.
func (a *Arrays) MovedTo(data []byte) {
	a.size.Store(int64(cap(data)))
	a.ever.Add(int64(cap(data)))
}

// Footprint returns the size of the slice's array, and that of all the arrays it has
// had. A reader that stalls keeps the one that it was reading.
func (a *Arrays) Footprint() (now, ever int) { return int(a.size.Load()), int(a.ever.Load()) }
