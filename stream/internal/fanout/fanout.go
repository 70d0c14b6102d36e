// Package fanout does work concurrently and gives the results in order.
package fanout

import (
	"context"
	"iter"
)

const (
	// DefaultWorkers is how many model calls a job makes at once, unless told.
	DefaultWorkers = 8

	// maxHeld bounds the bytes of results that wait behind an unfinished one.
	maxHeld = 64 << 20
	// overhead is what a waiting result is taken to cost beyond its stated size.
	overhead = 1 << 10
)

// Map calls do for each input, at most workers at a time, and yields the results
// in the order of the inputs. A slow call holds up the others only once results
// with a Size of 64 MiB wait behind it.
//
// The calls get ctx. Once stop is closed Map takes no more inputs, but still yields
// the result of every call that it began. It returns only when those calls have. It
// does not wait for inputs, which another goroutine reads and which may be blocked.
func Map[In any, Out interface{ Size() int }](ctx context.Context, stop <-chan struct{}, inputs iter.Seq[In], workers int, do func(context.Context, In) Out) iter.Seq[Out] {
	if workers <= 0 {
		workers = DefaultWorkers
	}
	type result struct {
		out         Out
		index, size int
	}
	return func(yield func(Out) bool) {
		ctx, cancel := context.WithCancel(ctx)
		returned := make(chan struct{})
		feed, finished := channel(inputs, returned), make(chan result)
		waiting := map[int]result{}
		var begun, yielded, running, held int
		defer func() {
			cancel()
			close(returned)
			for range running {
				<-finished
			}
		}()

		for stop := stop; feed != nil || running > 0; {
			take := feed
			if running == workers || held >= maxHeld {
				take = nil
			}
			select {
			case <-stop:
				feed, stop = nil, nil
			case in, ok := <-take:
				if !ok {
					feed = nil
					continue
				}
				go func(index int) {
					out := do(ctx, in)
					finished <- result{out, index, out.Size() + overhead}
				}(begun)
				begun++
				running++
			case r := <-finished:
				running--
				waiting[r.index] = r
				held += r.size
			}
			for r, ok := waiting[yielded]; ok; r, ok = waiting[yielded] {
				delete(waiting, yielded)
				held -= r.size
				yielded++
				if !yield(r.out) {
					return
				}
			}
		}
	}
}

// channel sends the values of seq until they end or stop is closed.
func channel[T any](seq iter.Seq[T], stop <-chan struct{}) <-chan T {
	values := make(chan T)
	go func() {
		defer close(values)
		for value := range seq {
			select {
			case values <- value:
			case <-stop:
				return
			}
		}
	}()
	return values
}
