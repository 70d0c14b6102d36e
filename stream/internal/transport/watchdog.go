package transport

import (
	"sync"
	"time"
)

// A watchdog calls a function when a wait lasts too long. A stream waits once for each
// token, so the timer is not moved for each: when it fires early, it is set again.
type watchdog struct {
	expired func()
	began   time.Time // the times below are since then, which spares reading the wall clock

	mu     sync.Mutex
	timer  *time.Timer
	fires  time.Duration // zero if the timer is not set
	latest time.Duration // by which the wait must end; zero if there is none
}

// wait begins a wait that may last so long.
func (w *watchdog) wait(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		w.began, w.timer = time.Now(), time.AfterFunc(limit, w.check)
	}
	if w.latest = time.Since(w.began) + limit; w.fires == 0 || w.latest < w.fires {
		w.fires = w.latest
		w.timer.Reset(limit)
	}
}

// rest ends the wait.
func (w *watchdog) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = 0
}

// stop frees the timer, after the last wait.
func (w *watchdog) stop() {
	w.rest()
	w.timer.Stop()
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	left := w.latest - time.Since(w.began)
	switch w.fires = w.latest; {
	case w.latest == 0:
	case left > 0:
		w.timer.Reset(left)
	default:
		w.expired()
	}
}
