package fanout

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type item struct{ n, size int }

func (i item) Size() int { return i.size }

func endless(yield func(int) bool) {
	for n := 0; yield(n); n++ {
	}
}

func TestOrderAndWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		next := 0
		for got := range Map(t.Context(), nil, endless, 3, func(_ context.Context, n int) item {
			if now := running.Add(1); now > 3 {
				t.Errorf("%d calls at once", now)
			}
			defer running.Add(-1)
			time.Sleep(time.Duration(n*7%11) * time.Second)
			return item{n: n}
		}) {
			if got.n != next {
				t.Fatalf("got %d, want %d", got.n, next)
			}
			if next++; next == 100 {
				break
			}
		}
		if running.Load() != 0 {
			t.Error("a call outlived the loop")
		}
	})
}

func TestSlowCallHoldsOthersOnlyAtTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1<<20 - overhead
		var finished atomic.Int32
		for range Map(t.Context(), nil, endless, 2, func(_ context.Context, n int) item {
			if n == 0 {
				time.Sleep(time.Hour)
				if got := finished.Load(); got != maxHeld>>20 {
					t.Errorf("%d calls finished behind the slow one, want %d", got, maxHeld>>20)
				}
			}
			finished.Add(1)
			return item{n, size}
		}) {
			break
		}
	})
}

func TestCancelKeepsWhatFinishedWhileInputsBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		inputs := func(yield func(int) bool) {
			_ = yield(0) && yield(1) && yield(2)
			<-t.Context().Done()
		}
		got := slices.Collect(Map(ctx, ctx.Done(), inputs, 2, func(ctx context.Context, n int) item {
			if n == 0 {
				<-ctx.Done()
			}
			return item{n: n}
		}))
		if want := []item{{n: 0}, {n: 1}, {n: 2}}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
