package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A missingInput is the name of an input that a task needs and did not get.
type missingInput string

func (name missingInput) Error() string {
	if name == "" {
		return "the input is missing or null"
	}
	return fmt.Sprintf("the input %q is missing or null", string(name))
}

func (name missingInput) plain() string { return name.Error() }

// lookUp follows a dotted name, such as triage.category.
func lookUp(v *ordered.Value, name string) *ordered.Value { return v.At(strings.Split(name, ".")...) }

// validate holds an input to the input schema.
func (t *Task) validate(input *ordered.Value) error {
	if t.input == nil {
		return nil
	}
	problems, err := t.input.Validate(input.JSON())
	if err != nil || len(problems) == 0 {
		return err
	}
	return unfitInput(problems[:min(len(problems), 10)])
}

// An unfitInput is how an input fails the input schema.
type unfitInput []schema.Problem

func (problems unfitInput) Error() string {
	var faults []string
	for _, p := range problems {
		faults = append(faults, strings.TrimPrefix(p.Path+": "+p.Message, ": "))
	}
	return "the input does not fit the task: " + strings.Join(faults, "; ")
}

func (problems unfitInput) plain() string {
	name := ""
	if path := ordered.Split(problems[0].Path); len(path) > 0 {
		name = fmt.Sprintf(" %q", path[0])
	}
	return fmt.Sprintf("the input%s fails %q in the task's input schema", name, problems[0].Keyword)
}

// needs lists the inputs without which the task, or a task that it may lead to, cannot run.
func (t *Task) needs() []string {
	names := slices.Concat(t.system.needs, t.prompt.needs)
	if t.Conversation {
		names = append(names, "messages")
	}
	given := map[string]bool{}
	for _, step := range t.Steps {
		for _, name := range step.needs() {
			if first, _, _ := strings.Cut(name, "."); !given[first] {
				names = append(names, name)
			}
		}
		given[step.Name] = true
	}
	return names
}

// turns reads the input's messages.
func (t *Task) turns(input *ordered.Value) ([]upstream.Message, error) {
	list := input.Get("messages")
	if !list.Given() {
		return nil, missingInput("messages")
	}
	turns, err := conversation.Read(list.JSON(), t.key, t.hasTools)
	if err != nil {
		return nil, fmt.Errorf("the input %w", err)
	}
	return turns, nil
}
