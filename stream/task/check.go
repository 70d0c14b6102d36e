package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A mistake is a fault in a task's definition.
type mistake struct {
	at  []string // the keys that lead to it in the task's YAML
	err error
}

// Check reports the mistakes in the task and in those that it leads to. It calls no
// model. [Load] has already checked its tasks.
func (t *Task) Check() error {
	var errs []error
	for _, m := range t.compile() {
		errs = append(errs, fmt.Errorf("task %s: %w", strings.TrimSpace(t.Name+" "+strings.Join(m.at, ".")), m.err))
	}
	if errs != nil { // go no further, since the steps may form a cycle
		return errors.Join(errs...)
	}
	for _, step := range t.Steps {
		for _, next := range step.tasks() {
			errs = append(errs, next.Check())
		}
	}
	return errors.Join(errs...)
}

// compile readies the task's own templates and schemas, once.
func (t *Task) compile() []mistake {
	t.once.Do(func() {
		var err error
		t.system, err = parsePrompt(t.System)
		t.addMistake(err, "system")
		t.prompt, err = parsePrompt(t.Prompt)
		t.addMistake(err, "prompt")
		t.input, err = compileOptional(t.InputSchema)
		t.addMistake(err, "input_schema")
		t.key, err = conversation.NewKey(t.StateKey, t.api(), t.Name)
		t.addMistake(err)
		t.checkAttachments()
		if len(t.Steps) > 0 {
			t.checkSteps()
		} else {
			t.checkRequest()
		}
		for i, resort := range t.LastResorts {
			t.addMistake(resort.check(t), "last_resorts", strconv.Itoa(i))
		}
		if t.Moderation != nil {
			t.addMistake(checkUpstream(t.Moderation.Upstream), "moderation")
		}
	})
	return t.mistakes
}

func (t *Task) addMistake(err error, at ...string) {
	if err != nil {
		t.mistakes = append(t.mistakes, mistake{at, err})
	}
}

func compileOptional(doc json.RawMessage) (*schema.Schema, error) {
	if doc == nil {
		return nil, nil
	}
	return schema.Compile(doc)
}

func checkUpstream(m upstream.Model) error {
	switch u, isAPI := m.(*upstream.Upstream); {
	case m == nil || isAPI && u == nil:
		return errors.New("name the upstream to use")
	case isAPI:
		return u.Check()
	}
	return nil
}

// checkRequest finds what would make every request of the task fail. Its parts are
// checked one by one first, so that each mistake has its place in the file.
func (t *Task) checkRequest() {
	t.addMistake(checkUpstream(t.Upstream), "upstream")
	for i, f := range t.Fallbacks {
		t.addMistake(checkUpstream(f.Upstream), "fallbacks", strconv.Itoa(i))
	}
	_, err := compileOptional(t.Schema)
	t.addMistake(err, "schema")
	for i, tool := range t.Tools {
		_, err := upstream.Decode(nil, upstream.Request{Tools: t.Tools[i : i+1]})
		t.addMistake(err, "tools", strconv.Itoa(i))
		_, err = compileOptional(tool.Schema)
		t.addMistake(err, "tools", strconv.Itoa(i), "schema")
	}
	t.answer = t.Schema

	// Only the dialect knows whether Params has a model or turns, so it is asked.
	client := stream.Client{Upstream: cmp.Or(t.api(), new(upstream.Upstream))}
	lacks := func(model, prompt string) bool {
		_, without := client.Decode(stream.Request{Body: t.Params, Model: model, Prompt: prompt})
		_, with := client.Decode(stream.Request{Body: t.Params, Model: "?", Prompt: "?"})
		return without != nil && with == nil
	}
	if t.Prompt == "" && !t.Conversation && lacks("?", "") {
		t.addMistake(errors.New("a task needs a prompt, steps or conversation: true"))
	}
	if ownModel := t.api() == nil && checkUpstream(t.Upstream) == nil; t.Model == "" && !ownModel && lacks("", "?") {
		t.addMistake(errors.New("a task needs a model"))
	}
	if len(t.mistakes) > 0 {
		return
	}
	request := t.request(t.Options)
	request.Prompt = "?"
	_, err = t.client().Prepare(request)
	t.addMistake(err)
	if whole, err := t.client().Decode(request); err == nil {
		t.answer, t.hasTools = whole.Schema, len(whole.Tools) > 0
	}
}
