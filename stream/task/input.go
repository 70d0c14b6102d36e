package task

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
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

func absent(v *ordered.Value) bool { return v == nil || v.Kind == ordered.Null }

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
	return errors.New("the input does not fit the task: " + strings.Join(faults, "; "))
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

// conversation reads the input's messages. It leaves out every role but the user's
// and the assistant's, since the system prompt is the task's and not the caller's.
func conversation(input *ordered.Value) ([]upstream.Message, error) {
	list := input.Get("messages")
	if absent(list) {
		return nil, missingInput("messages")
	}
	var turns []upstream.Message
	for i, message := range list.Items {
		role := message.Get("role")
		if list.Kind != ordered.Array || role == nil {
			return nil, errors.New(`the input "messages" must be a list of {"role", "content"}`)
		}
		if role.Text != "user" && role.Text != "assistant" {
			continue
		}
		text, ok := messageText(message.Get("content"))
		if !ok {
			return nil, fmt.Errorf(`the input "messages.%d.content" must be text`, i)
		}
		if text != "" {
			turns = append(turns, upstream.Message{Role: role.Text, Text: text})
		}
	}
	if len(turns) == 0 {
		return nil, errors.New(`the input "messages" must be a list with text from the user`)
	}
	return turns, nil
}

// messageText reads a string, or a list of text parts.
func messageText(content *ordered.Value) (text string, ok bool) {
	if absent(content) {
		return "", true
	}
	if content.Kind != ordered.Array {
		return content.Text, content.Kind == ordered.String
	}
	var parts []string
	for _, part := range content.Items {
		if absent(part.Get("text")) {
			return "", false
		}
		parts = append(parts, part.Get("text").Text)
	}
	return strings.Join(parts, "\n"), true
}
