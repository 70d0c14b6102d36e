package stream

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/internal/outline"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
	"github.com/streamproxy/streamproxy/stream/schema"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// An engine that does not know its model's template leaves a call in the text:
//
//	<tool_call>{"name": "find", "arguments": {"q": "kettles"}}</tool_call>
//	<tool_call><function=find><parameter=q>kettles</parameter></function></tool_call>
//	{"name": "find", "parameters": {"q": "kettles"}}
//
// The last form counts only as the whole text. But a model also quotes such text, and a
// page that it has fetched may hold some; so anything doubtful stays text.

const callOpen, callClose = "<tool_call>", "</tool_call>"

var (
	callAtLineStart = regexp.MustCompile(`(?m)^[ \t]*` + callOpen)
	envelopeStart   = regexp.MustCompile(`^\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"`)
	function        = regexp.MustCompile(`(?s)^\s*<function=([^>]+)>(.*)</function>\s*$`)
	parameter       = regexp.MustCompile(`(?s)^\s*<parameter=([^>]+)>\n?(.*?)\n?</parameter>\s*`)
)

// A textCall is a call that was read from text.
type textCall struct {
	name      string
	arguments *ordered.Value
	read      outcome // its fixes
}

// textCalls returns the calls with which text ends, and what stands before them. If one
// is cut off or broken, it says so in o.
func (c *rules) textCalls(o *outcome, text string) (before string, calls []textCall) {
	if c.Strict || c.question.NoCalls {
		return text, nil
	}
	var bodies []string
	if at := callAtLineStart.FindStringIndex(text); at != nil && strings.Count(text[:at[0]], "```")%2 == 0 && !strings.Contains(text[:at[0]], "~~~") {
		before = strings.TrimRightFunc(text[:at[0]], unicode.IsSpace)
		for rest := text[at[0]:]; strings.TrimSpace(rest) != ""; {
			inside, opened := strings.CutPrefix(strings.TrimSpace(rest), callOpen)
			body, after, closed := strings.Cut(inside, callClose)
			if !opened {
				return text, nil
			} else if !closed {
				o.reject(Truncated, "", schema.Problem{Message: "the tool call is not complete"})
				return text, nil
			}
			bodies, rest = append(bodies, body), after
		}
	} else if c.mayBeEnvelope(text) {
		bodies = []string{text}
	}
	if bodies == nil || !c.memory.reserve(2*ordered.TreeBytes([]byte(text))+perWordByte*len(text)+2*ordered.TreeBytes(c.question.Body)) {
		return text, nil
	}
	sources := c.quotable()
	for _, body := range bodies {
		call := c.readCall(body)
		if call.read.code != "" {
			o.reject(call.read.code, "", call.read.problems...)
		}
		if !c.declares(call.name) || !call.arguments.Is(ordered.Object) || call.quotes(sources) {
			return text, nil
		}
		calls = append(calls, call)
	}
	return before, calls
}

// mayBeEnvelope reports whether text is an object that names a tool, or the start of one,
// and is not what the answer's own schema asks for.
func (c *rules) mayBeEnvelope(text string) bool {
	var whole *ordered.Value
	if b := []byte(text); json.Valid(b) && strings.Contains(text, `"name"`) && c.memory.reserve(ordered.TreeBytes(b)) {
		whole = ordered.Outer(b, 1)
	}
	start := envelopeStart.FindStringSubmatch(text)
	if whole.Get("name") == nil && (start == nil || !c.declares(start[1])) {
		return false
	}
	names := outline.Parse(c.question.Schema).Names()
	return !slices.Contains(names, "arguments") && !slices.Contains(names, "parameters")
}

// readCall reads one call. What is no call has no name.
func (c *rules) readCall(body string) (call textCall) {
	if match := function.FindStringSubmatch(body); match != nil {
		call.name, call.arguments = match[1], ordered.NewObject()
		node := outline.Parse(c.toolSource(call.name))
		for rest := match[2]; strings.TrimSpace(rest) != ""; {
			p := parameter.FindStringSubmatch(rest)
			if p == nil || call.arguments.Get(p[1]) != nil || strings.Contains(p[2], "<parameter=") {
				call.read.reject(Malformed, "", schema.Problem{Message: "the parameters of the tool call cannot be read"})
				break
			}
			value, err := ordered.Parse([]byte(p[2]))
			if err != nil || node.Member(p[1]).Allows(ordered.String) {
				value = ordered.Str(p[2])
			}
			call.arguments.Set(p[1], value)
			rest = rest[len(p[0]):]
		}
		return call
	}
	r := c.newValueReader(nil)
	r.write([]byte(body))
	value := r.close(&call.read, "")
	if value == nil || !r.parser.Alone() {
		return call
	}
	envelope := ordered.Trusted(value).With("type", nil, "id", nil)
	for _, key := range []string{"arguments", "parameters"} {
		if arguments := envelope.Get(key); arguments != nil && len(envelope.Keys) == 2 {
			if call.name, call.arguments = envelope.Str("name"), arguments; arguments.Is(ordered.String) {
				call.arguments, _ = ordered.Parse([]byte(arguments.Text))
			}
		}
	}
	return call
}

// takeTextCalls turns the calls that the last part has as text into parts of their own.
func (a *partsReader) takeTextCalls(o *outcome) {
	last := len(a.list) - 1
	if len(a.calls) > 0 || last < 0 || a.list[last].remark {
		return
	}
	before, calls := a.textCalls(o, a.list[last].plain())
	if calls == nil {
		return
	}
	a.list, o.reply.Text = a.list[:last], before
	a.write([]byte(before))
	for i, call := range calls {
		made := upstream.Call{ID: relay.NewID(), Name: call.name, Arguments: string(call.arguments.JSON())}
		a.add(upstream.Delta{Kind: upstream.CallStart, ID: made.ID, Name: made.Name})
		a.add(upstream.Delta{Kind: upstream.Arguments, Index: i, Text: []byte(made.Arguments)})
		o.reply.Calls = append(o.reply.Calls, made)
		o.fixed(a.pathOf(len(a.list)-1), append([]partialjson.Fix{{Kind: "text_call"}}, call.read.fixes...), 1+call.read.fixCount)
	}
}

// withoutCall returns the start of a part's prose that cannot turn out to be a call.
// The first shown bytes are known not to.
func withoutCall(prose []byte, shown int) []byte {
	const envelope = `{\"name\"`
	start := prose[1:min(len(prose), 32)]
	start = bytes.ReplaceAll(bytes.ReplaceAll(start, []byte(`\n`), nil), []byte(" "), nil)
	if shown == 0 && (bytes.HasPrefix(start, []byte(envelope)) || bytes.HasPrefix([]byte(envelope), start)) {
		return nil
	}
	for i := shown; i < len(prose); i++ {
		if rest := prose[i:]; prose[i] == '<' && (bytes.HasPrefix(rest, []byte(callOpen)) || bytes.HasPrefix([]byte(callOpen), rest)) {
			if prose = prose[:i]; i == len(`"`) {
				return nil
			}
		}
	}
	return prose
}
