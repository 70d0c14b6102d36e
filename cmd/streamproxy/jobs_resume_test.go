package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/streamproxy/streamproxy/stream/eval"
	"github.com/streamproxy/streamproxy/stream/replay"
)

// scriptedJob returns the arguments that run a task on a model which gives these answers in
// turn, and then the last for ever.
func scriptedJob(t *testing.T, answers []replay.Answer, args ...string) ([]string, *atomic.Int32) {
	calls := new(atomic.Int32)
	model := httptest.NewServer(replay.Func(func([]byte) replay.Answer { return answers[min(int(calls.Add(1)), len(answers))-1] }))
	t.Cleanup(model.Close)
	return append(args, "--upstream", model.URL, "--config", write(t, "tasks.yaml", jobTasks)), calls
}

var named = replay.Answer{Text: `{"name":"a"}`}

func TestASignalLosesNoFinishedRow(t *testing.T) {
	for _, c := range []struct {
		signal                syscall.Signal
		command, flag, output string
	}{
		{syscall.SIGKILL, "batch", "-o", "out.jsonl"},
		{syscall.SIGKILL, "batch", "-o", "out.csv"},
		{syscall.SIGHUP, "batch", "-o", "out.jsonl"},
		{syscall.SIGKILL, "eval", "--details", "out.jsonl"},
	} {
		if signal.Ignored(c.signal) { // under nohup
			continue
		}
		input := write(t, "rows.jsonl", rowsSaying("hang", named.Text, named.Text, "refuse", "hang", "never"))
		output := filepath.Join(t.TempDir(), c.output)
		heard := make(chan string, 10)
		cmd := command(t, parrot(t, heard, c.command, "say", input, c.flag, output, "--concurrency", "2")...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for range 5 {
			<-heard
		}
		_ = cmd.Process.Signal(c.signal)
		_ = cmd.Wait()
		if c.signal == syscall.SIGHUP && cmd.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("%+v: status %d", c, cmd.ProcessState.ExitCode())
		}

		args, calls := scriptedJob(t, []replay.Answer{named}, c.command, "say", c.flag, output)
		_, stderr, _ := run(t, contents(t, input), args...)
		mustHold(t, stderr, "--resume", "--overwrite")
		stdout, stderr, _ := run(t, contents(t, input), append(args, "--resume")...)
		if c.command == "eval" { // which keeps the refusal
			mustHold(t, strings.Join(strings.Fields(stdout), " "), "Trials 6 Valid 5", "refused 1")
			if calls.Load() != 3 || endings(t, contents(t, output)) != "1:done: 2:done: 3:done: 4:failed:refused 5:done: 6:done:" {
				t.Errorf("%+v: %d calls: %s%s", c, calls.Load(), stderr, contents(t, output))
			}
			continue
		}
		if calls.Load() != 4 {
			t.Errorf("%+v: %d calls: %s", c, calls.Load(), stderr)
		}
		args, _ = scriptedJob(t, []replay.Answer{named}, "batch", "say", input, "--format", filepath.Ext(output)[1:])
		if whole, _, _ := run(t, "", args...); contents(t, output) != whole {
			t.Errorf("%+v: got\n%swant\n%s", c, contents(t, output), whole)
		}
	}
}

func TestJobsWaitFor429AndStopAt401(t *testing.T) {
	limited := replay.Answer{Status: http.StatusTooManyRequests}
	for _, job := range []string{"batch", "eval", "extract"} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			args, _ := scriptedJob(t, []replay.Answer{limited, named}, job, "say", "--retries", "0")
			if _, stderr, status := run(t, rowsSaying("a"), args...); status != 0 || !strings.Contains(stderr, "waiting") {
				t.Errorf("429: status %d: %s", status, stderr)
			}
			args, calls := scriptedJob(t, []replay.Answer{{Status: http.StatusUnauthorized}}, job, "say", "--concurrency", "1")
			if _, stderr, status := run(t, strings.Repeat(rowsSaying("a"), 1000), args...); status != 1 || calls.Load() != 1 || !strings.Contains(stderr, "401") {
				t.Errorf("401: status %d after %d calls: %s", status, calls.Load(), stderr)
			}
		})
	}
}

func TestModerationsBadKeyStopsTheJob(t *testing.T) {
	moderator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer moderator.Close()
	config := write(t, "tasks.yaml", fmt.Sprintf("upstreams: {judge: {url: %q}}\ntasks: {say: {model: m, prompt: p, moderation: {upstream: judge}}}", moderator.URL))
	args, calls := scriptedJob(t, []replay.Answer{named}, "batch", "say", "--concurrency", "1")
	if _, stderr, _ := run(t, strings.Repeat("{}\n", 100), append(args, "--config", config)...); calls.Load() != 1 {
		t.Errorf("%d calls: %s", calls.Load(), stderr)
	}
}

func TestWhatResumeTakesForAnotherJob(t *testing.T) {
	input, output := write(t, "rows.jsonl", rowsSaying("a")), filepath.Join(t.TempDir(), "out")
	first, _ := scriptedJob(t, []replay.Answer{named}, "batch", "say", input, "-o", output, "--resume")
	run(t, "", first...)
	before := contents(t, output)
	edit := func(old, new string) string { return write(t, "tasks.yaml", strings.Replace(jobTasks, old, new, 1)) }
	for want, args := range map[string][]string{
		"written: prompt;":   append(slices.Clone(first), "--config", edit("{{.text}}", "{{.text}}!")),
		"written: schema;":   append(slices.Clone(first), "--config", edit("integer", "number")),
		"written: upstream;": {"batch", "say", input, "-o", output, "--resume", "--config", edit("", "")},
		"written: command;":  append([]string{"eval", "say", input, "--details"}, first[4:]...),
		"1 of 1 results":     append(slices.Clone(first), "--config", edit("tasks:", "tasks: # all"), "--max-answer", "1MiB", "--upstream", "http://127.0.0.1:1"),
	} {
		_, stderr, _ := run(t, "", args...)
		if mustHold(t, stderr, want); contents(t, output) != before {
			t.Errorf("%s: the output has changed", want)
		}
	}
}

func TestResumeTakesALargerLimitOnAttachments(t *testing.T) {
	input, output := write(t, "rows.jsonl", `{"scan":"data:text/plain,abcd"}`+"\n"+`{"scan":"data:text/plain,a"}`), filepath.Join(t.TempDir(), "out")
	args, calls := scriptedJob(t, []replay.Answer{named}, "batch", "say", input, "-o", output, "--resume")
	for _, size := range []string{"2", "4"} {
		config := write(t, "tasks.yaml", "tasks: {say: {model: m, prompt: p, attachments: [{input: scan, types: [text/plain], max: "+size+"}]}}")
		run(t, "", append(slices.Clone(args), "--config", config)...)
	}
	if got := endings(t, contents(t, output)); got != "1:done: 2:done:" || calls.Load() != 2 {
		t.Errorf("%d calls gave %s", calls.Load(), got)
	}
}

// The checkpoints in testdata were written by this release. Every later one must resume them.
func TestCheckpointsOfVersion1(t *testing.T) {
	for job, flag := range map[string]string{"batch": "-o", "eval": "--details"} {
		stored := filepath.Join("testdata", "version1")
		output := strings.TrimSuffix(write(t, "out.checkpoint", contents(t, filepath.Join(stored, job+".checkpoint"))), ".checkpoint")
		args, calls := scriptedJob(t, []replay.Answer{named}, job, "all", filepath.Join(stored, "rows.csv"), flag, output, "--resume")
		if _, stderr, status := run(t, "", append(args, "--config", filepath.Join(stored, "tasks.yaml"))...); status != 0 || calls.Load() != 0 {
			t.Errorf("%s: status %d after %d calls: %s", job, status, calls.Load(), stderr)
		}
		mustHold(t, contents(t, output), `"input":{"text":"Zoë"},"value":{"echo":"Say Zoë"},"attempts":2`)
	}
}

func TestJobsReadASpreadsheet(t *testing.T) {
	config := write(t, "tasks.yaml", `
tasks:
  sheet:
    model: m
    prompt: '{"name":"{{.first_name}}{{with .suffix}} {{.}}{{end}}","n":{{.n}}}'
    input_schema: {properties: {n: {type: number}}}
    schema: {properties: {name: {type: string}, n: {type: number}}}`)
	const sheet = "\uFEFFGuests;;;\r\n;;;\r\nFirst Name;Suffix;N;expected.n\r\nAda;Jr;1,5;1,50\r\nBo;;2;3\r\n"
	stdout, _, _ := run(t, sheet, append(parrot(t, nil, "batch", "sheet"), "--config", config)...)
	mustHold(t, stdout, `"line":4`, `"value":{"name":"Ada Jr","n":1.5}`, `"value":{"name":"Bo","n":2}`)

	stdout, stderr, _ := run(t, "", append(parrot(t, nil, "eval", "sheet", write(t, "sheet.csv", sheet), "--format", "json"), "--config", config)...)
	var report eval.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || fmt.Sprint(report.Accuracy.Trials, report.Accuracy.Correct.Count) != "2 1" {
		t.Errorf("%v: %s%s", err, stdout, stderr)
	}
}

func TestAnOutputThatIsNoFileHasNoCheckpoint(t *testing.T) {
	if _, stderr, status := run(t, rowsSaying(named.Text), parrot(t, nil, "batch", "say", "-o", os.DevNull)...); status != 0 {
		t.Errorf("status %d: %s", status, stderr)
	}
}
