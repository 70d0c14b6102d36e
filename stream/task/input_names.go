package task

import (
	"regexp"
	"slices"
)

var action = regexp.MustCompile(`(?s){{.*?}}`)

// Inputs returns the names of the inputs that the task's prompts cannot do without, and
// of the others that it may use, such as "dish" and "address.city". It leaves out what
// only the input schema names. A task with mistakes has none.
func (t *Task) Inputs() (required, optional []string) {
	if t.Check() != nil {
		return nil, nil
	}
	required = slices.Compact(slices.Sorted(slices.Values(t.needs())))
	optional = slices.Compact(slices.Sorted(slices.Values(t.mentions())))
	return required, slices.DeleteFunc(optional, func(name string) bool { return name == "" || slices.Contains(required, name) })
}

// mentions lists the names in the templates, switches and attachments of the task and its steps.
func (t *Task) mentions() (names []string) {
	for _, t := range t.reachable() {
		for _, text := range action.FindAllString(t.System+t.Prompt, -1) {
			for _, match := range reference.FindAllStringSubmatch(text, -1) {
				names = append(names, match[1]+match[2])
			}
		}
		for _, step := range t.Steps {
			names = append(names, step.Switch)
		}
		for _, attachment := range t.Attachments {
			names = append(names, attachment.Input)
		}
	}
	return names
}
