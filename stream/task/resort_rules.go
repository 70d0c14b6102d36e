package task

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
)

// Rules pick the members of an object out of plain text, without asking the model.
//
// Their value is a result only if the model's last answer was complete and held no
// JSON, and the value passes the schema. Nor may a rule have found two different values,
// or only the first line of a longer one.
type Rules struct {
	Input  string // the input to read, such as "text"; by default the model's answers are read
	Fields []Rule
}

// A Rule finds one member: the pattern's first group that matched, or without one its whole
// match. Where the schema wants a list, every match is an element.
type Rule struct {
	Name    string
	Pattern *regexp.Regexp
}

// Labelled returns a rule that reads a line such as "Label: value", in any letter
// case, also as an item of a list or in bold.
func Labelled(name, label string) Rule {
	return Rule{name, regexp.MustCompile(`(?im)^[ \t]*(?:[-*•][ \t]+|\d+[.)][ \t]+)?(?:\*\*)?` + regexp.QuoteMeta(label) +
		`(?:\*\*)?[ \t]*[:：](?:\*\*)?[ \t]*(?:\*\*([^*\n]+)\*\*[ \t]*|(.*))$`)}
}

func (x Rules) check(t *Task) error {
	if len(x.Fields) == 0 || slices.ContainsFunc(x.Fields, func(r Rule) bool { return r.Pattern == nil }) {
		return errors.New("rules need patterns or labels")
	}
	return checkOneSchema(t)
}

func (x Rules) try(_ context.Context, r *failedRun) {
	node, texts := outline.Parse(r.task.answer), x.texts(r)
	for i, text := range slices.Backward(texts) {
		value, ambiguous := x.read(text, node)
		if len(value.Keys) == 0 {
			continue
		}
		prose := x.Input == "" && i == len(texts)-1 && r.failure.Code == stream.NoJSON
		if prose && !ambiguous && r.accept("rules", &stream.Result{Value: value.JSON()}, r.textOptions()) {
			return
		}
		found := value.JSON()
		if compiled, _ := compileOptional(r.task.answer); compiled != nil {
			found, _ = compiled.Coerce(found)
		}
		r.fallBack("rules", found)
		return
	}
}

// texts returns what the rules may read, the best last.
func (x Rules) texts(r *failedRun) []string {
	if x.Input != "" {
		return []string{cmp.Or(lookUp(r.input, x.Input), &ordered.Value{}).Text}
	}
	if r.failure.Code == stream.Refused {
		return nil
	}
	var texts []string
	for _, answer := range r.answers {
		texts = append(texts, reasoning.AfterLast(answer))
	}
	stoppedShort := !answered(r.failure.Code) || r.request.FailFast && r.failure.Code == stream.Invalid
	if n := len(texts) - 1; n >= 0 && stoppedShort { // "Age: 3" may be the start of "Age: 36"
		texts[n] = texts[n][:strings.LastIndexByte(texts[n], '\n')+1]
	}
	return texts
}

// read returns the members that the rules find. They are ambiguous if a rule found two
// values for one, or if a value may go on beyond what its rule read.
func (x Rules) read(text string, node outline.Node) (object *ordered.Value, ambiguous bool) {
	object = ordered.NewObject()
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for _, rule := range x.Fields {
		var found []*ordered.Value
		member := node.Member(rule.Name)
		isList := member.Container() == ordered.Array
		positions := rule.Pattern.FindAllStringIndex(text, -1)
		for i, match := range rule.Pattern.FindAllStringSubmatch(text, -1) {
			words := strings.TrimSpace(cmp.Or(match[min(1, len(match)-1):]...))
			if words != "" {
				found = append(found, ordered.Str(words))
			}
			if mayContinue := words == "" || isList || member.IsFreeText(); mayContinue && x.continues(text[positions[i][1]:]) {
				ambiguous = true
			}
		}
		switch {
		case len(found) == 0:
		case isList:
			object.Set(rule.Name, ordered.NewArray(found...))
		default:
			object.Set(rule.Name, found[0])
			ambiguous = ambiguous || slices.ContainsFunc(found, func(v *ordered.Value) bool { return !v.Equal(found[0]) })
		}
	}
	return object, ambiguous
}

// otherLabel matches a line that begins with a label. The colon of a time or a URL makes none.
var otherLabel = regexp.MustCompile(`^[-*•\s]*\pL[\pL\d -]{0,30}\**(:([\s*]|$)|：)`)

// continues reports whether a value that a rule read to the end of its line may go on in
// the lines after it, as an address does: the next that is not blank has no label.
func (x Rules) continues(after string) bool {
	next, _, _ := strings.Cut(strings.TrimSpace(after), "\n")
	labelled := otherLabel.MatchString(next) || slices.ContainsFunc(x.Fields, func(r Rule) bool { return r.Pattern.MatchString(next) })
	return strings.HasPrefix(after, "\n") && next != "" && !labelled
}
