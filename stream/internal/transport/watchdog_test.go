package transport

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAWaitPastItsOwnLimitExpires(t *testing.T) {
	for _, last := range []time.Duration{time.Second, time.Minute, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var expired atomic.Bool
			w := &watchdog{expired: func() { expired.Store(true) }}
			for _, pause := range []time.Duration{0, 0, time.Hour, 0} {
				time.Sleep(pause)
				w.wait(time.Minute)
				time.Sleep(40 * time.Second)
				w.rest()
			}
			w.wait(last)
			defer w.stop()
			if time.Sleep(last - time.Nanosecond); expired.Load() {
				t.Fatalf("expired before %v", last)
			}
			time.Sleep(time.Nanosecond)
			if synctest.Wait(); !expired.Load() {
				t.Fatalf("not expired after %v", last)
			}
		})
	}
}
