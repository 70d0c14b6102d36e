package main

import (
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/replay"
)

func TestTheFirstJobOfTheManualGivesItsOutput(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(readDoc(t, "docs/workflows.md"), 4)
	model := httptest.NewServer(replay.Script(replay.Answer{Text: `{"mood":"glad"}`}, replay.Answer{Text: `{"mood":"sad"}`}))
	defer model.Close()
	output := filepath.Join(t.TempDir(), "moods.csv")
	local := strings.NewReplacer("tasks.yaml", write(t, "tasks.yaml", blocks[0][1]), "reviews.csv", write(t, "reviews.csv", blocks[1][1]),
		"moods.csv", output, "https://api.openai.com/v1", model.URL)
	args := strings.Fields(blocks[2][1])[1:]
	for i := range args {
		args[i] = local.Replace(args[i])
	}
	_, stderr, _ := run(t, "", append(args, "--concurrency", "1")...)
	if got := contents(t, output); got != "\uFEFF"+strings.ReplaceAll(blocks[3][1], "\n", "\r\n") {
		t.Errorf("%s%s", stderr, got)
	}
}

func TestEveryJobFlagIsDocumentedWithItsDefault(t *testing.T) {
	pages := readDoc(t, "docs/workflows.md") + readDoc(t, "docs/configuration.md")
	for _, job := range []string{"batch", "eval", "extract"} {
		mustListFlags(t, pages, job, "task")
	}
}
