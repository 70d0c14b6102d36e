package task

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// A prompt is a template in which every value that is printed or ranged over passes
// a guard first. Unlike the option missingkey=error, that also catches null, and it
// leaves if, with and or free to test for an optional input.
type prompt struct {
	template *template.Template // nil for no text
	needs    []string           // the inputs that it uses whatever the others are
}

func parsePrompt(text string) (*prompt, error) {
	p := &prompt{}
	if text == "" {
		return p, nil
	}
	t, err := template.New("").Parse(text)
	if err != nil {
		return p, err
	}
	p.template = t
	for _, part := range t.Templates() {
		err = errors.Join(err, p.guardList(part.Root, part == t))
	}
	return p, err
}

// guardList guards the actions of a list. Certain says that they run for every input, and
// that their dot is the whole input, so that the task needs what they print.
func (p *prompt) guardList(list *parse.ListNode, certain bool) (err error) {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				p.guard(n.Pipe, "_show", certain)
			} else {
				p.guardPrinters(n.Pipe, certain)
			}
		case *parse.RangeNode:
			p.guard(n.Pipe, "_list", certain)
			branch = n.BranchNode
		case *parse.IfNode:
			p.guardPrinters(n.Pipe, certain)
			branch = n.BranchNode
		case *parse.WithNode:
			p.guardPrinters(n.Pipe, certain)
			branch = n.BranchNode
		case *parse.TemplateNode:
			if p.template.Lookup(n.Name) == nil {
				return fmt.Errorf("template %q is not defined", n.Name)
			}
			p.guardPrinters(n.Pipe, certain)
		}
		err = errors.Join(err, p.guardList(branch.List, false), p.guardList(branch.ElseList, false))
	}
	return err
}

// printers are the functions that would turn a missing value into text such as <nil>.
var printers = []string{"print", "printf", "println", "html", "js", "urlquery"}

// guard sends the result of a pipeline through a function of [templateData].
func (p *prompt) guard(pipe *parse.PipeNode, function string, certain bool) {
	name := inputName(pipe.String())
	if field, ok := pipe.Cmds[0].Args[0].(*parse.FieldNode); ok && certain && len(pipe.Cmds) == 1 {
		p.needs = append(p.needs, strings.Join(field.Ident, "."))
	}
	p.guardPrinters(pipe, certain)
	pipe.Cmds = append(pipe.Cmds, call(function, name))
}

// guardPrinters guards the arguments of each printer in a pipeline, and in those nested in it.
func (p *prompt) guardPrinters(pipe *parse.PipeNode, certain bool) {
	if pipe == nil {
		return
	}
	name := inputName(pipe.String())
	var commands []*parse.CommandNode
	for _, c := range pipe.Cmds {
		prints := slices.Contains(printers, c.Args[0].String())
		if prints && len(commands) > 0 {
			commands = append(commands, call("_show", name))
		}
		for i, arg := range c.Args {
			inner, _ := arg.(*parse.PipeNode)
			if !prints || i == 0 {
				p.guardPrinters(inner, false) // "and" and "or" may skip it
				continue
			}
			if inner == nil {
				inner = &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(arg)}}
			}
			p.guard(inner, "_show", certain)
			c.Args[i] = inner
		}
		commands = append(commands, c)
	}
	pipe.Cmds = commands
}

func command(args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: args}
}

func call(function, name string) *parse.CommandNode {
	return command(parse.NewIdentifier(function), &parse.StringNode{NodeType: parse.NodeString, Quoted: strconv.Quote(name), Text: name})
}

// reference finds index . "name" or .name, and skips other strings, which are the prompt's own words.
var reference = regexp.MustCompile(`index [.$] "([^"]*)"|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|\.([\pL_][\pL\pN_.]*)`)

// inputName returns the first input that an action refers to.
func inputName(action string) string {
	for _, match := range reference.FindAllStringSubmatch(action, -1) {
		if name := match[1] + match[2]; name != "" {
			return name
		}
	}
	return ""
}

var failedAction = regexp.MustCompile(`(?s) at <(.*?)>: `)

func (p *prompt) render(input *ordered.Value) (string, error) {
	if p.template == nil {
		return "", nil
	}
	d := templateData{}
	t := template.Must(p.template.Clone()).Funcs(template.FuncMap{"_show": d.show, "_list": d.list, "printf": printf})
	var text strings.Builder
	err := t.Execute(&text, d.from(input))
	if err == nil {
		return text.String(), nil
	}
	// The template's own errors quote the prompt, which is not the caller's to see.
	if cause, ok := errors.AsType[inputError](err); ok {
		return "", cause
	}
	if action := failedAction.FindStringSubmatch(err.Error()); action != nil {
		return "", wrongInput(inputName(action[1]))
	}
	return "", wrongInput("")
}
