package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/nohost"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// XML asks the model once more, for XML tags in place of JSON. The task needs a schema.
type XML struct{}

const xmlInstructions = `Answer in XML tags, not in JSON. Put the whole answer inside <answer></answer>.
Write each property as a tag of its name, and each element of a list as <item>.
For a name that cannot be a tag, write <field name="the name">. For null, write <tag null="true"/>.
In text, write &lt; for < and &amp; for &. The content must follow this JSON Schema:
`

// xmlRequest ends the user's turn, around a form: the answer's own tags with a blank in each.
// Small models fill that in. Given an example they copy its tags, and given types, those
// words. If nothing follows the form, they leave out its last character.
const xmlRequest = "Answer in XML, in this form:\n%s\nReplace each " + blank + " with its value, and give a list as many items as it needs."

const blank = "..."

// maxForm is the bytes of a form after which no more objects in it are spelled out.
const maxForm = 4 << 10

// xmlMemoryPerByte is the most bytes of memory that a byte of the reply takes, once each of
// its smallest elements is a node of a tree.
const xmlMemoryPerByte = 32

func (XML) check(t *Task) error {
	if err := checkOneSchema(t); err != nil || t.Schema != nil {
		return err
	}
	return errors.New("xml needs the task to have a schema")
}

func (XML) try(ctx context.Context, r *failedRun) {
	if !r.beginAttempt() {
		return
	}
	node, request := outline.Parse(r.task.Schema), r.request
	request.Schema, request.System = nil, strings.TrimSpace(request.System+"\n\n"+xmlInstructions+string(r.task.Schema))
	request.Prompt = strings.TrimSpace(request.Prompt + "\n\n" + fmt.Sprintf(xmlRequest, appendForm(nil, "answer", node, nil)))
	request = attach(request, r.files)
	client, limits := r.task.client(), request.Limits.Or(stream.DefaultLimits())
	question, _ := client.Decode(request) // it passed with the schema
	model, room := client.Model, limits.Answer
	if model == nil {
		model = client.Upstream
	}
	host := cmp.Or[stream.Host](request.Host, nohost.Host{})
	reply, err := host.Call(ctx, model, question, func(d upstream.Delta) bool {
		if d.Kind == upstream.Text {
			room -= len(d.Text)
		}
		return room >= 0 && host.Reserve(len(d.Text)*xmlMemoryPerByte)
	})
	r.failure.Attempts, r.failure.Calls, r.failure.Model = r.failure.Attempts+1, r.failure.Calls+reply.Requests, reply.Model
	r.failure.Usage.Add(reply.Usage)
	r.failure.Answers = append(r.failure.Answers, reply.Text)
	if r.mayAsk = err == nil && reply.Finish == upstream.Stop; !r.mayAsk {
		return
	}
	if value, err := readXML(reply.Text, node, limits.Depth); err == nil {
		r.accept("xml", &stream.Result{Value: value.JSON()}, r.textOptions())
	}
}

var tagName = regexp.MustCompile(`^[\pL_][\pL\d_.-]*$`)

// appendForm appends the element for a value that is yet to be written. Around has the
// schemas of the elements that hold it, so that a recursive one ends.
func appendForm(form []byte, name string, node outline.Node, around []*ordered.Value) []byte {
	start, end := name, name
	if !tagName.MatchString(name) {
		start, end = `field name="`+html.EscapeString(name)+`"`, "field"
	}
	form = fmt.Appendf(form, "<%s>", start)
	inside := slices.Concat(node.Keyword("properties"), node.Keyword("items"))
	switch names := node.Names(); {
	case len(form) > maxForm || len(inside) > 0 && slices.Contains(around, inside[0]):
		form = append(form, blank...)
	case len(names) > 0:
		for _, name := range names {
			form = appendForm(form, name, node.Member(name), slices.Concat(around, inside))
		}
	case node.Container() == ordered.Array:
		for range 2 { // shown one element, a small model gives only the first
			form = appendForm(form, "item", node.Element(), slices.Concat(around, inside))
		}
	default:
		form = append(form, blank...)
	}
	return fmt.Appendf(form, "</%s>", end)
}
