package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
)

const jobTasks = `
tasks:
  say:
    model: m
    prompt: "{{.text}}"
    schema: &schema
      type: object
      required: [name]
      properties: {name: {type: string}, n: {type: integer}, list: {type: array}}
  signed:
    model: m
    prompt: "{{.text}}"
    system: "Sign as {{.who}}."
    schema: *schema
  twice:
    steps: [{name: first, task: say}, {task: fixed}]
  fixed:
    model: m
    prompt: '{"name":"last"}'
`

// parrot returns the arguments that run a task on a model which answers with the
// first line of its prompt, and with a valid value when asked again. It never ends
// its answer to "hang". It tells heard of each line, if that is not nil.
func parrot(t testing.TB, heard chan<- string, args ...string) []string {
	model := httptest.NewServer(replay.Func(func(body []byte) replay.Answer {
		var request struct {
			Messages []struct{ Content string }
		}
		_ = json.Unmarshal(body, &request)
		line, _, _ := strings.Cut(request.Messages[len(request.Messages)-1].Content, "\n")
		if heard != nil {
			heard <- line
		}
		switch {
		case line == "hang":
			return replay.Answer{Finish: "hang"}
		case line == "refuse":
			return replay.Answer{Refusal: "No."}
		case len(request.Messages) > 2:
			line = `{"name":"again"}`
		}
		return replay.Answer{Text: line}
	}))
	t.Cleanup(model.Close)
	return append(args, "--upstream", model.URL, "--config", write(t, "tasks.yaml", jobTasks))
}

// rowsSaying returns JSON Lines on which the parrot gives those answers.
func rowsSaying(answers ...string) (lines string) {
	for _, answer := range answers {
		lines += fmt.Sprintf("{\"text\":%q}\n", answer)
	}
	return lines
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestJobsRefuseBeforeTouchingAFile(t *testing.T) {
	input := write(t, "rows.jsonl", "{}\n")
	for want, args := range map[string][]string{
		"is the input":     {"batch", "say", input, "-o", input},
		"to another file":  {"eval", "say", input, "--details", input},
		"is not empty":     {"batch", "say", "-o", input},
		"there is no":      {"eval", "say", "--details", input, "--resume"},
		"needs --output":   {"batch", "say", "--resume"},
		"used together":    {"batch", "say", "-o", input, "--resume", "--overwrite"},
		"save the sheet":   {"batch", "say", write(t, "rows.xlsx", "PK\x03\x04"), "-o", input, "--overwrite"},
		"the tasks are":    {"batch", "sya", "-o", input},
		"is a directory":   {"batch", "say", filepath.Dir(input), "-o", input},
		"no such file":     {"extract", "say", input + "x"},
		"--min-success is": {"eval", "say", "--min-success", "99.5", "--details", input},
	} {
		stdout, stderr, status := run(t, "", parrot(t, nil, args...)...)
		if status == 0 || stdout != "" || contents(t, input) != "{}\n" {
			t.Errorf("%v: status %d, output %q", args, status, stdout)
		}
		mustHold(t, stderr, want)
	}
}

func TestJobsNeverOverwriteTheConfiguration(t *testing.T) {
	config := write(t, "tasks.yaml", jobTasks)
	_, stderr, _ := run(t, "{}", "batch", "say", "--config", config, "-o", config, "--overwrite")
	if mustHold(t, stderr, "is the configuration"); contents(t, config) != jobTasks {
		t.Error("the configuration has changed")
	}
}
