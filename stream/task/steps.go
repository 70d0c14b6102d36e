package task

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
)

// A Step runs one task of a sequence, on the sequence's input and the values of the
// steps before it. The last step's value is the sequence's. A step that fails ends it.
type Step struct {
	// Name is the input under which later steps get this one's value. It replaces
	// any input of that name from the caller. The last step needs none.
	Name string

	// Task is the task to run. With a Switch it is the default, and optional.
	Task *Task

	// Switch names a value, such as "triage.category", whose text picks the task from Cases.
	Switch string
	Cases  map[string]*Task

	// Show streams this step's value too. The last step is always shown.
	Show bool
}

// tasks lists the tasks that the step may run.
func (s Step) tasks() []*Task {
	tasks := []*Task{s.Task}
	for _, label := range slices.Sorted(maps.Keys(s.Cases)) {
		tasks = append(tasks, s.Cases[label])
	}
	return slices.DeleteFunc(tasks, func(t *Task) bool { return t == nil })
}

func (s Step) needs() (names []string) {
	if s.Switch != "" && s.Task == nil {
		names = append(names, s.Switch)
	}
	for _, t := range s.tasks() {
		names = append(names, t.needs()...)
	}
	return names
}

// reachable returns t and every task that it may lead to.
func (t *Task) reachable() []*Task {
	all := []*Task{t}
	for i := 0; i < len(all); i++ {
		for _, step := range all[i].Steps {
			for _, next := range step.tasks() {
				if !slices.Contains(all, next) {
					all = append(all, next)
				}
			}
		}
	}
	return all
}

func (s Step) leadsTo(target *Task) bool {
	return slices.ContainsFunc(s.tasks(), func(t *Task) bool { return slices.Contains(t.reachable(), target) })
}

func (t *Task) checkSteps() {
	if t.System != "" || t.Prompt != "" || t.Conversation || t.Attachments != nil || t.Schema != nil || t.Tools != nil || t.Params != nil || t.Options.RepairModel != "" {
		t.addMistake(errors.New("system, prompt, conversation, attachments, schema, tools, params and the repair model belong in a step"), "steps")
	}
	for i, s := range t.Steps {
		named := func(other Step) bool { return other.Name == s.Name }
		var err error
		switch last := i == len(t.Steps)-1; {
		case (s.Switch == "") != (len(s.Cases) == 0):
			err = errors.New("switch and cases go together")
		case len(s.tasks()) == 0:
			err = errors.New("the step has no task")
		case !last && (s.Name == "" || strings.Contains(s.Name, ".")):
			err = errors.New("the step needs a name, without dots, by which later steps use its value")
		case !last && slices.ContainsFunc(t.Steps[:i], named):
			err = fmt.Errorf("an earlier step is named %q too", s.Name)
		case s.leadsTo(t):
			err = errors.New("the step leads back to its own task, in a cycle")
		case s.Switch != "":
			err = t.checkSwitch(i)
		}
		t.addMistake(err, "steps", strconv.Itoa(i))
	}
}

// checkSwitch makes sure that a switch reads an earlier step's value, or a declared input.
func (t *Task) checkSwitch(i int) error {
	name, _, _ := strings.Cut(t.Steps[i].Switch, ".")
	inputs, _ := ordered.Parse(t.InputSchema)
	if inputs.At("properties", name) != nil || slices.ContainsFunc(t.Steps[:i], func(s Step) bool { return s.Name == name }) {
		return nil
	}
	return fmt.Errorf("switch: %q is neither an earlier step nor a property of the input schema", name)
}

// prepareStep picks a step's task and prepares it. That sees none of the files that are for other steps.
func (t *Task) prepareStep(s Step, input *ordered.Value, o stream.Options) (stream.Run, error) {
	next := s.Task
	if label := lookUp(input, s.Switch); label.Given() && s.Cases[label.Text] != nil {
		next = s.Cases[label.Text]
	}
	if next == nil {
		return nil, badInput(fmt.Sprintf("there is no case for the value of %q", s.Switch))
	}
	others := t.attachments()
	for name := range next.attachments() {
		delete(others, name)
	}
	return next.prepare(hideFiles(input, maps.Values(others)), o)
}

func (t *Task) prepareSteps(input *ordered.Value, o stream.Options) (stream.Run, error) {
	if input.Kind != ordered.Object {
		return nil, errors.New("the input must be a JSON object")
	}
	// What a later step will lack is refused now, before an earlier one is paid for.
	for _, name := range t.needs() {
		if !lookUp(input, name).Given() {
			return nil, missingInput(name)
		}
	}
	for _, step := range t.Steps[1:] {
		if step.Switch == "" {
			if _, _, err := step.Task.takeFiles(input); err != nil {
				return nil, err
			}
		}
	}
	first, err := t.prepareStep(t.Steps[0], input, o)
	if err != nil {
		return nil, err
	}
	return newRun(func(ctx context.Context, yield sink) ending {
		return t.runSteps(ctx, first, input.Clone(), o, &display{yield: yield})
	}), nil
}

func (t *Task) runSteps(ctx context.Context, run stream.Run, input *ordered.Value, o stream.Options, s *display) (end ending) {
	for i, step := range t.Steps {
		if i > 0 {
			input.Set(t.Steps[i-1].Name, ordered.Trusted(end.result.Value))
			var err error
			if run, err = t.prepareStep(step, input, o); err != nil {
				return ending{failure: refusedStep(i+1, err)}.after(end)
			}
			s.attempts = end.result.Attempts
		}
		if i == len(t.Steps)-1 {
			if !s.reset(nextStep) {
				return ending{}
			}
			return relay(run(ctx), s.pass).after(end)
		}
		if step.Show {
			end = s.show(run(ctx)).after(end)
		} else if end = relay(run(ctx), discard).after(end); end.failure != nil {
			redact(end.failure)
		}
		if end.failure != nil {
			end.failure.Message = fmt.Sprintf("step %s: %s", step.Name, end.failure.Message)
			end.failure.Fallback = nil // it stands in for the step's value, not the task's
		}
		if end.result == nil {
			break
		}
	}
	return end
}
