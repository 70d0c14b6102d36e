package task_test

import (
	"fmt"
	"testing"

	"github.com/streamproxy/streamproxy/stream/task"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

func TestInputNames(t *testing.T) {
	model := &upstream.Upstream{URL: "http://127.0.0.1:1"} // never called
	sequence := task.Task{Steps: []task.Step{
		{Name: "first", Task: &task.Task{Upstream: model, Model: "m", Prompt: "See example.com. {{.home.city}}{{with .diet}} {{.}}{{end}}"}},
		{Task: &task.Task{Upstream: model, Model: "m", System: "{{.tone}}", Prompt: "Go on.", Attachments: []task.Attachment{{Input: "photo"}}}},
	}}
	required, optional := sequence.Inputs()
	equal(t, "names", fmt.Sprint(required, optional), "[home.city tone] [diet photo]")
}
