package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/conversation"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An inputError says what is wrong with a task's input.
type inputError struct {
	message string

	// redacted quotes none of the input's keys or values, which a model may have written in
	// an earlier step. It names only the input itself, which a caller or the task's author chose.
	redacted string
}

func (e inputError) Error() string { return e.message }

// badInput returns an error whose message needs no redaction.
func badInput(message string) error { return inputError{message, message} }

// describeInput names an input in a message. The whole input has no name.
func describeInput(name string) string {
	if name == "" {
		return "the input"
	}
	return fmt.Sprintf("the input %q", name)
}

func missingInput(name string) error { return badInput(describeInput(name) + " is missing or null") }

// wrongInput is the error for an input that a prompt could not use.
func wrongInput(name string) error {
	if name == "" {
		return badInput("the input has the wrong type")
	}
	return badInput(describeInput(name) + " is missing or has the wrong type")
}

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
	var faults []string
	for _, p := range problems[:min(len(problems), 10)] {
		faults = append(faults, strings.TrimPrefix(p.Path+": "+p.Message, ": "))
	}
	name := ""
	if path := ordered.Split(problems[0].Path); len(path) > 0 {
		name = path[0]
	}
	return inputError{
		message:  "the input does not fit the task: " + strings.Join(faults, "; "),
		redacted: fmt.Sprintf("%s fails %q in the task's input schema", describeInput(name), problems[0].Keyword),
	}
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
