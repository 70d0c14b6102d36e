package batch

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// gated runs rows numbered from 1 behind a gate, on a model that takes a second to answer
// unless refuse gives an error. It counts the rows that are done and failed.
func gated(ctx context.Context, gate *Gate, rows int, refuse func(row int) *upstream.Error) (done, failed int) {
	client := stream.Client{Model: upstream.ModelFunc(func(ctx context.Context, r upstream.Request, _ func(upstream.Delta) bool) (upstream.Reply, error) {
		time.Sleep(10 * time.Millisecond)
		row, _ := strconv.Atoi(r.Messages[0].Text)
		if err := refuse(row); err != nil {
			return upstream.Reply{}, err
		}
		time.Sleep(time.Second)
		return upstream.Reply{Message: upstream.Message{Text: "{}"}}, ctx.Err()
	})}
	job := Job{Gate: gate, Prepare: func(input json.RawMessage) (stream.Run, error) {
		return client.Prepare(stream.Request{Model: "m", Prompt: string(input), Options: stream.Options{Host: gate}})
	}}
	for outcome := range job.Run(ctx, Read(strings.NewReader(numbers(rows)))) {
		if outcome.Result != nil {
			done++
		} else {
			failed++
		}
	}
	return done, failed
}

// numbers returns the lines 1 to n.
func numbers(n int) string {
	var lines strings.Builder
	for i := range n {
		lines.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return lines.String()
}

func TestTheJobOutlastsARateLimit(t *testing.T) {
	for _, limit := range []upstream.Error{
		{Status: 429, Temporary: true},
		{Status: 429, Temporary: true, RetryAfter: 20 * time.Second},
		{Status: 429, Temporary: true, RetryAfter: 2 * time.Minute},
		{Status: 503, Temporary: true, RetryAfter: 20 * time.Second},
		{Status: 529, Temporary: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, gate := time.Now(), &Gate{}
			var refused atomic.Int32
			done, failed := gated(t.Context(), gate, 200, func(int) *upstream.Error {
				if at := time.Since(start); at < 5*time.Second || at > 2*time.Minute {
					return nil
				}
				refused.Add(1)
				return &limit
			})
			if done != 200 || failed != 0 || gate.Err() != nil || refused.Load() > 10*DefaultConcurrency || time.Since(start) > 3*time.Minute {
				t.Errorf("%+v: %d done, %d failed and %d refused in %v: %v", limit, done, failed, refused.Load(), time.Since(start), gate.Err())
			}
		})
	}
}

func TestOneRefusalHoldsEveryRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		done, _ := gated(t.Context(), &Gate{}, 20, func(row int) *upstream.Error {
			switch at := time.Since(start); {
			case row == 1 && at < time.Second:
				return &upstream.Error{Status: 429, Temporary: true, RetryAfter: time.Minute}
			case at > time.Second && at < time.Minute:
				t.Errorf("row %d was sent after %v", row, at)
			}
			return nil
		})
		if done != 20 {
			t.Errorf("%d rows are done", done)
		}
	})
}

func TestWhatStopsTheJob(t *testing.T) {
	for _, c := range []struct {
		err   upstream.Error
		stops bool
	}{
		{upstream.Error{Status: 401}, true},
		{upstream.Error{Status: 402}, true},
		{upstream.Error{Status: 429, Code: "insufficient_quota"}, true},
		{upstream.Error{Status: 400, Message: "API key not valid. Please pass a valid API key."}, true},
		{upstream.Error{Status: 400, Message: "Your credit balance is too low to access the Anthropic API."}, true},
		{upstream.Error{Status: 429, Temporary: true, RetryAfter: 24 * time.Hour}, true},
		{upstream.Error{Status: 429, Temporary: true, Message: "Request too large for m on tokens per min"}, false},
		{upstream.Error{Status: 400, Code: "context_length_exceeded"}, false},
		{upstream.Error{Status: 403}, false},
		{upstream.Error{Status: 500, Temporary: true}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			gate := &Gate{}
			done, failed := gated(t.Context(), gate, 100, func(row int) *upstream.Error {
				if row != 3 {
					return nil
				}
				return &c.err
			})
			want := 99
			if c.stops {
				want = DefaultConcurrency - 1 // the answers that were in progress
			}
			if done != want || failed != 1 || errors.Is(gate.Err(), &c.err) != c.stops {
				t.Errorf("%+v: %d done and %d failed: %v", c.err, done, failed, gate.Err())
			}
		})
	}
}

func TestWaitsHaveAnEnd(t *testing.T) {
	limit := &upstream.Error{Status: 429, Temporary: true}
	synctest.Test(t, func(t *testing.T) {
		start, gate := time.Now(), &Gate{}
		_, failed := gated(t.Context(), gate, 100, func(int) *upstream.Error { return limit })
		if took := time.Since(start); failed != DefaultConcurrency || gate.Err() == nil || (DefaultMaxWait-took).Abs() > longestPause {
			t.Errorf("for all rows: %d failed in %v: %v", failed, took, gate.Err())
		}

		gate = &Gate{MaxWait: 10 * time.Second}
		done, failed := gated(t.Context(), gate, 200, func(row int) *upstream.Error { return map[int]*upstream.Error{3: limit}[row] })
		if done != 199 || failed != 1 || gate.Err() != nil {
			t.Errorf("for one row: %d done and %d failed: %v", done, failed, gate.Err())
		}

		start = time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		if gated(ctx, &Gate{}, 100, func(int) *upstream.Error { return limit }); time.Since(start) != 20*time.Second {
			t.Errorf("a cancelled job took %v", time.Since(start))
		}
	})
}
