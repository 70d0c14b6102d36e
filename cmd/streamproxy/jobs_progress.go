package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/streamproxy/streamproxy/stream/batch"
)

// notify tells the user something while a job runs.
func notify(message string) {
	if isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K") // erases the progress bar, which draws itself again
	}
	fmt.Fprintln(os.Stderr, "streamproxy:", message)
}

// showProgress shows the progress of a job, if there is a terminal to show it on. It returns the
// function that removes the bar.
func showProgress(job *batch.Job, rows *rowFile) (remove func()) {
	if !isTerminal(os.Stderr) || isTerminal(rows.file) {
		return func() {}
	}
	bar := newBar(rows.count())
	job.Progress = func() { _ = bar.Add(1) }
	return func() { removeBar(bar) }
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newBar(total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

func removeBar(bar *progressbar.ProgressBar) {
	_ = bar.Exit()
	_ = bar.Clear()
}
