package task_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/stream/task"
)

func TestAReviewAfterATornRecordIsWhole(t *testing.T) {
	main, _ := load(t, person+"[{review: queue.jsonl}]", say("no")...)
	path := main.LastResorts[0].(task.Review).Path
	const torn = `{"version":1,"time":"20`
	if err := os.WriteFile(path, []byte(torn), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, "ending", watch(t, main, `{"text":"x"}`).ending(), "no_json review")
	text, _ := os.ReadFile(path)
	if first, rest, _ := strings.Cut(string(text), "\n"); first != torn || !json.Valid([]byte(rest)) {
		t.Errorf("the queue is %q", text)
	}
}
