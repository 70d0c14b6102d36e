package batch

import (
	"slices"
	"strings"
	"unicode"

	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// inputNames are those that a task knows, with dots between the levels of a nested one.
type inputNames struct{ required, all []string }

func (c Columns) names() (n inputNames) {
	inputs := outline.Parse(c.Schema)
	required := slices.Clone(c.Required)
	for _, schema := range inputs.Schemas {
		for _, name := range schema.List("required") {
			required = append(required, name.Text)
		}
	}
	n.all = slices.Concat(required, c.Optional)
	for _, path := range columnsOf(inputs, nil) {
		if path != nil {
			n.all = append(n.all, strings.Join(path, "."))
		}
	}
	if c.Expected != nil {
		for _, path := range columnsOf(outline.Parse(c.Expected), nil) {
			n.all = append(n.all, strings.Join(append([]string{expected}, path...), "."))
		}
	}
	for _, name := range required {
		if first, _, _ := strings.Cut(name, "."); !slices.Contains(n.required, first) {
			n.required = append(n.required, first)
		}
	}
	return n
}

// none reports whether no input is known. The columns of an expected answer do not count.
func (n inputNames) none() bool {
	return !slices.ContainsFunc(n.all, func(name string) bool { return !strings.HasPrefix(name+".", expected+".") })
}

// path returns the input for which a header's cell stands, in the task's own spelling,
// and whether the task knows it. A name that it does not know stays as it is written.
func (n inputNames) path(cell string) (path []string, known bool) {
	cell = strings.TrimSpace(cell)
	written := strings.Split(cell, ".")
	for depth := len(written); depth > 0; depth-- {
		for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, sameName} {
			for _, name := range n.all {
				if levels := strings.Split(name, "."); len(levels) >= depth && slices.EqualFunc(levels[:depth], written[:depth], same) {
					return slices.Concat(levels[:depth], written[depth:]), true
				}
			}
		}
	}
	return []string{cell}, false
}

// sameName reports whether two names differ only in letter case and in what joins their words.
func sameName(a, b string) bool {
	squeeze := func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(squeeze, a), strings.Map(squeeze, b))
}

// match counts the inputs that cells name, and lists the required ones that they do not.
func (n inputNames) match(cells []string) (count int, missing []string) {
	missing = slices.Clone(n.required)
	for _, cell := range cells {
		if path, known := n.path(cell); known {
			count++
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == path[0] })
		}
	}
	return count, missing
}
