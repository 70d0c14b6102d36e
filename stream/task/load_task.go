package task

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/bytesize"
	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A definition is a task and where the file defines it.
type definition struct {
	task *Task
	at   *ordered.Value
	name string
}

// task reads a task, or a step that is written in place. More has the other keys that it may have.
func (l *loader) task(t *Task, v *ordered.Value, name string, more fields) {
	coerce, formats, api := true, true, t.api()
	var steps []*ordered.Value
	var fallbacks *ordered.Value // read once the upstream is known
	known := fields{
		"upstream":     l.namedUpstream(&api),
		"model":        &t.Model,
		"fallbacks":    func(list *ordered.Value) { fallbacks = list },
		"system":       &t.System,
		"prompt":       &t.Prompt,
		"conversation": &t.Conversation,
		"attachments":  eachElement(func(v *ordered.Value) { t.Attachments = append(t.Attachments, l.attachment(v)) }),
		"schema":       l.schema(&t.Schema),
		"formats":      &formats,
		"input_schema": l.schema(&t.InputSchema),
		"tools":        eachElement(func(v *ordered.Value) { t.Tools = append(t.Tools, l.tool(v)) }),
		"params":       func(string, *ordered.Value) { t.Params = v.Get("params").JSON() },
		"repair":       fields{"attempts": &t.Options.Attempts, "fail_fast": &t.Options.FailFast, "model": &t.Options.RepairModel, "coerce": &coerce, "strict": &t.Options.Strict},
		"steps":        eachElement(func(v *ordered.Value) { steps = append(steps, v) }),
		"last_resorts": eachElement(func(v *ordered.Value) { t.LastResorts = append(t.LastResorts, l.resorts(v)...) }),
		"moderation":   func(v *ordered.Value) { t.Moderation = l.moderation(v) },
	}
	maps.Copy(known, more)
	l.read(name, v, known)
	t.Options.NoCoercion, t.Options.NoFormats, t.Options.Limits = !coerce, !formats, l.defaults.Limits
	t.StateKey = l.defaults.StateKey
	if api != nil {
		t.Upstream = api
	}
	if fallbacks != nil {
		t.Fallbacks = l.fallbacks(fallbacks, api, true)
	}
	if t.Moderation != nil {
		t.Moderation.Upstream = cmp.Or(t.Moderation.Upstream, api)
	}
	for _, v := range steps {
		t.Steps = append(t.Steps, l.step(t, v))
	}
	l.defined = append(l.defined, definition{t, v, name})
}

// fallbacks reads a list of fallbacks. One that names no upstream uses owner, with another model.
func (l *loader) fallbacks(list *ordered.Value, owner *upstream.Upstream, ofTask bool) (all []upstream.Fallback) {
	l.read("fallbacks", list, eachElement(func(v *ordered.Value) {
		var f upstream.Fallback
		u := owner
		known := fields{"upstream": l.namedUpstream(&u), "model": &f.Model}
		if ofTask {
			known["params"] = func(params *ordered.Value) { f.Body = params.JSON() }
		}
		l.read("a fallback", v, known)
		f.Upstream = u
		all = append(all, f)
	}))
	return all
}

func (l *loader) tool(v *ordered.Value) (tool upstream.Tool) {
	l.read("a tool", v, fields{"name": &tool.Name, "description": &tool.Description, "schema": l.schema(&tool.Schema)})
	return tool
}

func (l *loader) attachment(v *ordered.Value) (a Attachment) {
	l.read("an attachment", v, fields{
		"input": &a.Input,
		"types": eachElement(func(v *ordered.Value) { a.Types = append(a.Types, v.Text) }),
		"max": func(v *ordered.Value) {
			var err error
			if a.Max, err = bytesize.Parse(v.Text); err != nil {
				l.fail(v, "max: %v", err)
			}
		},
	})
	return a
}

func (l *loader) moderation(v *ordered.Value) *Moderation {
	m := &Moderation{}
	if v.Kind != ordered.Bool {
		l.read("moderation", v, fields{"upstream": l.namedUpstream(&m.Upstream), "model": &m.Model, "timeout": &m.Timeout})
	} else if v.Text == "false" {
		return nil
	}
	return m
}

func (l *loader) step(parent *Task, v *ordered.Value) (s Step) {
	known := fields{"name": &s.Name, "show": &s.Show}
	switch {
	case v.Get("switch") != nil || v.Get("cases") != nil:
		s.Cases = map[string]*Task{}
		known["switch"], known["default"] = &s.Switch, l.namedTask(&s.Task)
		known["cases"] = func(label string, v *ordered.Value) {
			var t *Task
			l.namedTask(&t)(v)
			s.Cases[label] = t
		}
		l.read("a step with a switch", v, known)
	case v.Get("task") != nil:
		s.Name, known["task"] = v.Get("task").Text, l.namedTask(&s.Task)
		l.read("a step that names a task", v, known)
	default:
		s.Task = &Task{Name: parent.Name, Upstream: parent.Upstream, Model: parent.Model, Fallbacks: parent.Fallbacks}
		l.task(s.Task, v, "a step of "+parent.Name, known)
	}
	return s
}

// resorts reads one entry of last_resorts. It gives none if the entry is a mistake.
func (l *loader) resorts(v *ordered.Value) (list []Resort) {
	if v.Text == "xml" {
		return []Resort{XML{}}
	}
	if len(v.Keys) != 1 {
		l.fail(v, "a last resort is xml, or one of relaxed:, rules:, default: and review: with its value")
		return nil
	}
	l.read("last_resorts", v, fields{
		"default": func(v *ordered.Value) { list = append(list, Default{v.JSON()}) },
		"rules":   func(v *ordered.Value) { list = append(list, l.rules(v)) },
		"relaxed": func(v *ordered.Value) {
			var relaxed Relaxed
			l.schema(&relaxed.Schema)(v)
			list = append(list, relaxed)
		},
		"review": func(v *ordered.Value) {
			var path string
			l.read("review", v, &path)
			list = append(list, Review{l.resolvePath(path)})
		},
	})
	return list
}

func (l *loader) rules(v *ordered.Value) (rules Rules) {
	l.read("rules", v, fields{
		"input": &rules.Input,
		"labels": func(name string, v *ordered.Value) {
			var label string
			l.read(name, v, &label)
			rules.Fields = append(rules.Fields, Labelled(name, label))
		},
		"patterns": func(name string, v *ordered.Value) {
			var text string
			l.read(name, v, &text)
			pattern, err := regexp.Compile(text)
			if err != nil {
				l.fail(v, "%v", err)
				pattern = regexp.MustCompile("")
			}
			rules.Fields = append(rules.Fields, Rule{name, pattern})
		},
	})
	return rules
}

var templateLine = regexp.MustCompile(`^template: :(\d+): `)

// report gives each of a task's mistakes its line.
func (l *loader) report(d definition) {
	for _, m := range d.task.compile() {
		at, message := d.at, strings.TrimPrefix(m.err.Error(), "schema: ")
		for _, key := range m.at {
			at = cmp.Or(at.At(key), at)
		}
		line := l.Lines[failingPart(at, m.err)]
		if match := templateLine.FindStringSubmatch(message); match != nil {
			message = message[len(match[0]):]
			if n, _ := strconv.Atoi(match[1]); l.Blocks[at] != 0 {
				line = l.Blocks[at] + n - 1
			}
		}
		where := strings.Join(append([]string{d.name}, m.at[:min(1, len(m.at))]...), ": ")
		l.faults = append(l.faults, lineError{line, where + ": " + message})
	}
}
