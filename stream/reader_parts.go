package stream

import (
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A partsReader reads the answer to a request with tools: a list of [Part].
//
// A tape grows only at its end, so when calls are interleaved, each is shown once
// the arguments of the one before it have closed.
type partsReader struct {
	*rules
	begin upstream.Delta
	list  []*partReader
	calls []*partReader

	progress
	ended   int  // how many parts the tape has closed
	earlier int  // how many of the invalid pointers are theirs
	paused  bool // one of them is a call or an answer, so nothing more is settled
	current int  // the part that the tape ends in
	start   int  // where that part starts in the tape
	body    int  // where its head ends; zero until it is shown
}

func (a *partsReader) write(text []byte) { a.writeText(text, false) }

func (a *partsReader) add(d upstream.Delta) {
	switch d.Kind {
	case upstream.Begin:
		a.begin = d
	case upstream.CallStart:
		a.addCall(&d)
	case upstream.Arguments:
		a.calls[d.Index].write(d.Text)
	case upstream.Commentary:
		a.writeText(d.Text, true)
	}
}

func (a *partsReader) writeText(text []byte, remark bool) {
	if n := len(a.list); n == 0 || a.list[n-1].prose == nil || a.list[n-1].remark != remark {
		a.addText(remark)
	}
	a.list[len(a.list)-1].write(text)
}

func (a *partsReader) addCall(d *upstream.Delta) {
	head := ordered.AppendQuote([]byte(`{"type":"tool_call","id":`), d.ID)
	head = ordered.AppendQuote(append(head, `,"name":`...), d.Name)
	call := &partReader{head: string(head), member: callMember, schema: a.tools[d.Name], json: a.newValueReader(a.tools[d.Name])}
	if a.tools[d.Name] == nil {
		problem := a.unknownTool(d.Name)
		call.unknown = &problem
	}
	a.list, a.calls = append(a.list, call), append(a.calls, call)
}

func (a *partsReader) addText(remark bool) {
	p := &partReader{head: textHead, member: textMember, prose: []byte{'"'}, remark: remark}
	if a.schema != nil && !remark {
		p.head, p.member, p.json = jsonHead, jsonMember, a.newValueReader(a.schema)
		p.json.add(a.begin)
	}
	a.list = append(a.list, p)
}

func (a *partsReader) update() *progress {
	a.kept, a.reset = len(a.text), false
	for a.current < len(a.list) && a.show(a.list[a.current]) {
		a.current, a.body, a.earlier = a.current+1, 0, len(a.invalid)
	}
	return &a.progress
}

func (a *partsReader) cut(n int) { a.text, a.kept = a.text[:n], min(a.kept, n) }

// show brings the tape up to date with p, the current part, and reports whether that has ended.
func (a *partsReader) show(p *partReader) bool {
	if p.unknown != nil {
		a.noteInvalid("", []string{"/name"})
		return false
	}
	followed := a.current+1 < len(a.list)
	if followed && p.classify() && a.body > 0 {
		a.cut(a.start)
		a.body, a.reset = 0, true
	}
	body := p.update(followed)
	retyped := followed && p.prose != nil && a.body > 0 && body.kept == 0 // closing it removed a repeated key
	if a.reset = a.reset || body.reset || retyped; a.reset {
		a.invalid, a.settled = a.invalid[:a.earlier], min(a.settled, a.start)
	}
	if a.body == 0 && (len(body.text) > 0 || p.prose == nil) {
		a.start = len(a.text)
		a.text = append(append(a.text, separator(a.start)), p.head...)
		a.body = len(a.text)
	}
	ended := followed && p.ended(a.list[a.current+1])
	if a.body == 0 {
		return ended
	}
	if body.kept > 0 {
		a.cut(a.body + len(p.member) + body.kept)
	} else if a.cut(a.body); len(body.text) > 0 {
		a.text = append(a.text, p.member...)
	}
	a.text = append(a.text, body.text[body.kept:]...)
	a.settle(p, body, followed)
	if ended && p.prose == nil && !p.written {
		a.text = append(a.text, p.member+noArguments...)
		empty := a.newValueReader(p.schema)
		empty.write([]byte(noArguments))
		body = empty.update()
	}
	if len(body.invalid) > 0 {
		a.noteInvalid(p.name(), body.invalid)
	}
	if ended {
		a.text, a.ended, a.paused = append(a.text, p.closers()...), a.ended+1, a.paused || p.json != nil
	}
	return ended
}

// noteInvalid takes all the pointers into a member of the current part.
func (a *partsReader) noteInvalid(member string, pointers []string) {
	for _, pointer := range pointers[min(len(a.invalid)-a.earlier, len(pointers)):] {
		a.invalid = append(a.invalid, "/"+strconv.Itoa(a.ended)+member+pointer)
	}
}

// separator returns what precedes an element that starts at offset in a list.
func separator(offset int) byte {
	if offset == 0 {
		return '['
	}
	return ','
}

func (a *partsReader) violation() *schema.Problem {
	if a.current == len(a.list) {
		return nil
	}
	p := a.list[a.current]
	member, problem := "", p.unknown
	if problem == nil && p.prose == nil { // text is not yet known to be the answer
		member, problem = "/arguments", p.json.violation()
	}
	if problem == nil {
		return nil
	}
	path := a.pathOf(a.current) + member + problem.Path
	return &schema.Problem{Path: path, Message: problem.Message, Keyword: problem.Keyword}
}

// pathOf returns the place of a.list[i] in the value, which leaves out blank text.
func (a *partsReader) pathOf(i int) string {
	for _, p := range a.list[:i] {
		if p.blank() {
			i--
		}
	}
	return "/" + strconv.Itoa(i)
}

func (a *partsReader) finish(o *outcome) {
	var value []byte
	count := 0
	if len(a.list) > 0 && a.list[0].dropReasoning() {
		o.fixed("", []partialjson.Fix{{Kind: partialjson.FixReasoning}}, 1)
	}
	a.takeTextCalls(o)
	for _, p := range a.list {
		if p.blank() {
			continue
		}
		if len(a.calls) > 0 {
			p.classify()
		}
		body := p.prose
		switch {
		case p.json == nil:
		case !p.written:
			body = []byte(noArguments)
		default:
			body = p.json.close(o, "/"+strconv.Itoa(count)+p.name())
		}
		value = append(append(value, separator(len(value))), p.head+p.member...)
		value = append(append(value, body...), p.closers()...)
		count++
	}
	if count == 0 {
		o.reject(NoJSON, "", schema.Problem{Message: "the answer is empty"})
	}
	if o.code == "" {
		o.value = append(value, ']')
	}
}
