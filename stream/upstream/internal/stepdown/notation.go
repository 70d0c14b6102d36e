package stepdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// A small model copies whatever in its prompt looks like an answer: a JSON Schema, a
// choice such as "a" or "b", or a note such as kg: more than 0. So a prompt has a form
// with nothing but names and types, and sentences for all else:
//
//	"speed" must be standard or express. "kg" in "parcels" must be more than 0.
//	{"town": string, "speed": string, "parcels": [{"kg": number}]}

// maxNotation is the size in bytes beyond which a schema is shown as it is.
const maxNotation = 256 << 10

// notation returns the form of a schema's values, and the sentences about it. They call
// the value as a whole by the given name.
func notation(schema *ordered.Value, whole string) (form, sentences string) {
	n := notationWriter{flattener: loosener{root: schema}, targets: map[*ordered.Value]*target{}}
	form = n.referTo(schema, place{subject: whole})
	if n.size > maxNotation || n.flattener.failed {
		return "A value that fits this JSON Schema: " + string(schema.JSON()), ""
	}
	return strings.Join(append([]string{form}, n.definitions...), "\n"), strings.Join(n.sentences, " ")
}

// A notationWriter collects the sentences and definitions while it builds a form.
type notationWriter struct {
	flattener   loosener
	targets     map[*ordered.Value]*target
	definitions []string
	sentences   []string
	names, size int
}

// A place is where a value stands in the answer.
type place struct {
	subject  string // as a sentence names it
	within   string // what follows the name of one of its members
	optional bool
	inBranch bool // of a union, which no sentence can name: its rules stand beside its type
}

func (p place) member(name string, optional bool) place {
	subject := string(ordered.AppendQuote(nil, name)) + p.within
	return place{subject, " in " + subject, optional, p.inBranch}
}

func (p place) element(which string) place {
	return place{which + " of " + p.subject, p.within, false, p.inBranch}
}

// A target is a schema that is referred to. It is written out where it is first used,
// and gets a name if it is then used inside itself, or is long and used again.
type target struct{ form, name, subject string }

func (n *notationWriter) referTo(s *ordered.Value, at place) string {
	t, known := n.targets[s]
	define := func() { n.definitions = append(n.definitions, t.name+" is "+t.form) }
	switch {
	case !known:
		t = &target{subject: at.subject}
		n.targets[s] = t
		if t.form = n.form(s, at); t.name != "" {
			define()
		} else if !strings.Contains(t.form, "{") {
			delete(n.targets, s) // it is short, and its sentences are needed at each use
		}
		return t.form
	case t.name == "":
		n.names++
		if t.name = "Type" + strconv.Itoa(n.names); t.form != "" {
			define()
		}
	}
	if !at.inBranch {
		n.say(len(n.sentences), at.subject+" is like "+t.subject)
	}
	return t.name
}

// form returns the form of the values at a place, and adds the sentences about them.
func (n *notationWriter) form(s *ordered.Value, at place) string {
	if n.size > maxNotation {
		return ""
	}
	if s.IsBool(false) {
		return "nothing"
	}
	s = n.flattener.flatten(s.With())
	rules, first := rulesOf(s), len(n.sentences)
	forms := slices.Compact(n.choices(s, place{at.subject, at.within, false, at.inBranch}))
	if len(forms) > 1 && slices.Contains(forms, "null") || s.Get("nullable").IsBool(true) {
		forms, rules = slices.DeleteFunc(forms, func(form string) bool { return form == "null" }), append(rules, "may be null")
	}
	if at.optional {
		rules = append(rules, "may be left out")
	}
	form, rule, about := strings.Join(forms, " or "), strings.Join(rules, " and "), strings.Join(strings.Fields(s.Str("description")), " ")
	n.size += len(form) + len(at.subject) + len(rule) + len(about)
	if at.inBranch {
		if note := strings.Trim(about+"; "+rule, "; "); note != "" {
			form += " (" + note + ")"
		}
		return form
	}
	if rule != "" {
		n.say(first, at.subject+" "+rule)
	}
	if about != "" {
		n.say(first, "about "+at.subject+": "+strings.TrimSuffix(about, "."))
	}
	return form
}

// say makes words the sentence at index i.
func (n *notationWriter) say(i int, words string) {
	n.sentences = slices.Insert(n.sentences, i, strings.ToUpper(words[:1])+words[1:]+".")
}

// choices returns the forms of which a value must have one.
func (n *notationWriter) choices(s *ordered.Value, at place) (forms []string) {
	values := valuesOf(s)
	for _, value := range values {
		if value.Is(ordered.String) && isChoice(s) {
			forms = append(forms, "string")
		} else {
			forms = append(forms, string(value.JSON()))
		}
	}
	if forms != nil {
		return forms
	}
	if to := outline.Resolve(n.flattener.root, s.Str("$ref")); to != nil {
		return []string{n.referTo(to, at)}
	}
	if isUnion(s) {
		branches := slices.Concat(s.List("anyOf"), s.List("oneOf"))
		isNull := func(branch *ordered.Value) bool { return branch.Str("type") == "null" }
		at.inBranch = at.inBranch || len(slices.DeleteFunc(slices.Clone(branches), isNull)) > 1
		for _, branch := range branches {
			forms = append(forms, n.form(branch, at))
		}
		return forms
	}
	for _, kind := range typesOf(s) {
		switch kind {
		case "object":
			kind = n.object(s, at)
		case "array":
			kind = n.array(s, at)
		}
		forms = append(forms, kind)
	}
	return forms
}

// isUnion reports whether s is its branches. Beside properties, they only refine those.
func isUnion(s *ordered.Value) bool {
	return cmp.Or(s.Get("anyOf"), s.Get("oneOf")) != nil && cmp.Or(s.Get("properties"), s.Get("items")) == nil
}

func typesOf(s *ordered.Value) (names []string) {
	for _, name := range append(s.List("type"), s.Get("type")) {
		if name.Is(ordered.String) {
			names = append(names, name.Text)
		}
	}
	switch {
	case names != nil:
		return names
	case cmp.Or(s.Get("properties"), s.Get("required")) != nil:
		return []string{"object"}
	case cmp.Or(s.Get("items"), s.Get("prefixItems")) != nil:
		return []string{"array"}
	case cmp.Or(s.Get("format"), s.Get("pattern")) != nil:
		return []string{"string"}
	}
	return []string{"any value"}
}

func (n *notationWriter) object(s *ordered.Value, at place) string {
	required, properties := map[string]bool{}, s.Get("properties").With()
	for _, name := range s.List("required") {
		required[name.Text] = true
		properties.Set(name.Text, cmp.Or(properties.Get(name.Text), ordered.NewObject()))
	}
	var members []string
	for i, name := range properties.Keys {
		if !properties.Items[i].IsBool(false) {
			members = append(members, string(ordered.AppendQuote(nil, name))+": "+n.form(properties.Items[i], at.member(name, !required[name])))
		}
	}
	if others := s.Get("additionalProperties"); others.Is(ordered.Object) && len(members) == 0 {
		members = append(members, "any name: "+n.form(others, at.element("each member")))
	} else if len(members) == 0 && !others.IsBool(false) {
		return "object"
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (n *notationWriter) array(s *ordered.Value, at place) string {
	var elements []string
	for i, element := range slices.Concat(s.List("prefixItems"), s.List("items")) {
		elements = append(elements, n.form(element, at.element("item "+strconv.Itoa(i+1))))
	}
	if rest := s.Get("items"); rest.Is(ordered.Object) {
		elements = append(elements, n.form(rest, at.element("each item")))
	} else if elements == nil {
		return "list"
	}
	if len(elements) == 1 && s.Get("items").Is(ordered.Object) && slices.Contains(scalarTypes, elements[0]) {
		return "list of " + elements[0] + "s" // a small model answers [string] with just that
	}
	return "[" + strings.Join(elements, ", ") + "]"
}
