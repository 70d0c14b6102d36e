package checkpoint

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/streamproxy/streamproxy/stream/internal/fanout"
)

// A State says what becomes of a result.
type State int

// The states of a result.
const (
	Unsaved State = iota // it cost nothing, or did not finish
	Retry                // it is saved, but a later run tries again
	Final                // a later run takes it as it is
)

// Work is what [Map] does with each input. A result R is saved as its JSON, which
// must have the members of an [Ending].
type Work[In any, R interface{ Size() int }] struct {
	Workers int
	Input   func(In) json.RawMessage // what tells one input from another
	Do      func(context.Context, In) (R, State)
	Stopped func() bool // no more work may begin
	Done    func()      // if set, called concurrently as each input gets its result
}

// Map does the work for each input, and yields the inputs in order with their results.
// With an output, which may be nil, it saves each result as soon as there is one, and
// takes those of earlier runs in place of work.
//
// No more work begins once ctx is done, the work has stopped, or a result could not be
// saved. Map still yields the results of all that had begun, and reads on to the end of
// the inputs if earlier runs have results, so that a stopped run drops none of those.
func Map[In any, R interface{ Size() int }](ctx context.Context, o *Output, inputs iter.Seq[In], work Work[In, R]) iter.Seq2[In, R] {
	return func(yield func(In, R) bool) {
		active, stop := context.WithCancel(ctx)
		defer stop()
		m := mapper[In, R]{work, active, stop, o, &checkpoint{}}
		if o != nil {
			m.checkpoint = o.checkpoint
		}
		stopReading := active.Done()
		if len(m.checkpoint.saved) > 0 {
			stopReading = nil
		}
		for it := range fanout.Map(ctx, stopReading, m.items(inputs), work.Workers, m.do) {
			if it.ended && !yield(it.input, it.result) {
				return
			}
		}
		if o != nil {
			o.complete = true
		}
	}
}

type mapper[In any, R interface{ Size() int }] struct {
	Work[In, R]
	active     context.Context // done once no more work may begin
	stop       func()
	output     *Output     // may be nil
	checkpoint *checkpoint // its checkpoint, or an empty one
}

// An item is an input on its way to a result.
type item[In any, R interface{ Size() int }] struct {
	input  In
	size   int    // of the input
	key    string // empty if the result is not to be saved
	result R
	ended  bool // there is a result
}

func (it item[In, R]) Size() int {
	if !it.ended {
		return it.size
	}
	return it.size + it.result.Size()
}

func (m mapper[In, R]) items(inputs iter.Seq[In]) iter.Seq[item[In, R]] {
	return func(yield func(item[In, R]) bool) {
		seen := keys{}
		for input := range inputs {
			text := m.Input(input)
			it := item[In, R]{input: input, size: len(text)}
			if m.output != nil {
				it.key = seen.next(text)
			}
			if !yield(it) {
				return
			}
		}
	}
}

func (m mapper[In, R]) do(ctx context.Context, it item[In, R]) item[In, R] {
	at, saved := m.checkpoint.saved[it.key]
	switch {
	case !at.final && !m.stopped():
		var state State
		it.result, state = m.Do(ctx, it.input)
		if it.ended = true; state != Unsaved && it.key != "" {
			m.output.save(it.key, it.result, state == Final)
		}
	case saved:
		it.ended = m.checkpoint.read(at, &it.result) == nil
	}
	m.stopped() // this result may be the reason to stop
	if it.ended && m.Done != nil {
		m.Done()
	}
	return it
}

// stopped reports whether no more work may begin, and passes that on to the reading of inputs.
func (m mapper[In, R]) stopped() bool {
	if m.Stopped() || m.checkpoint.failure() != nil {
		m.stop()
	}
	return m.active.Err() != nil
}
