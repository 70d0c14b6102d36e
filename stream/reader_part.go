package stream

import (
	"bytes"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/reasoning"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A partReader reads one text or call.
type partReader struct {
	head     string         // its JSON up to the member that grows
	member   string         // that member's key, as it follows the head
	json     *valueReader   // nil for plain text
	schema   *schema.Schema // of a call
	prose    []byte         // the text as an open JSON string; nil for a call
	written  bool           // it has had more than whitespace
	remark   bool           // it is text that is known not to be the answer
	unknown  *schema.Problem
	progress progress // of prose
	begun    bool     // more than whitespace of its prose is shown
	noCall   bool     // it is text that is known not to be a call as a whole
}

const (
	textHead, textMember = `{"type":"text"`, `,"text":`
	jsonHead, jsonMember = `{"type":"json"`, `,"value":`
	callMember           = `,"arguments":`
	noArguments          = "{}" // what a call without any text means
)

func (p *partReader) write(text []byte) {
	p.written = p.written || len(bytes.TrimSpace(text)) > 0
	if p.prose != nil {
		p.prose = ordered.AppendEscaped(p.prose, text)
	}
	if p.json != nil {
		p.json.write(text)
	}
}

// classify decides, for ended text beside calls, whether it is the answer to the
// schema or a remark. It reports whether it turned out to be a remark.
func (p *partReader) classify() bool {
	if p.prose == nil || p.json == nil || p.json.parser.Close() == nil && p.json.parser.Alone() {
		return false
	}
	p.head, p.member, p.json = textHead, textMember, nil
	return true
}

// update leaves out of the last part, which is not followed, what may turn out to be a call.
func (p *partReader) update(followed bool) *progress {
	if p.json != nil {
		return p.json.update()
	}
	if shown := len(p.progress.text); p.written {
		if p.progress.text, p.progress.kept = p.prose, shown; !followed {
			p.progress.text = withoutCall(p.prose, shown)
		}
	}
	return &p.progress
}

// name returns the pointer of the member that grows, within the part.
func (p *partReader) name() string { return memberPointers[p.member] }

var memberPointers = map[string]string{textMember: "/text", jsonMember: "/value", callMember: "/arguments"}

// ended reports whether p has all its text, given the part after it.
func (p *partReader) ended(next *partReader) bool {
	if p.prose != nil {
		return p.json == nil || !p.json.stopped()
	}
	return p.json.closed() || !p.written && next.written
}

func (p *partReader) closers() string {
	if p.json == nil {
		return `"}`
	}
	return "}"
}

// plain returns the text of a part that is no call.
func (p *partReader) plain() string { return string(ordered.AppendUnescaped(nil, p.prose[1:])) }

func (p *partReader) blank() bool { return p.prose != nil && !p.written }

// dropReasoning removes from ended text the block of reasoning at its start.
func (p *partReader) dropReasoning() bool {
	if p.prose == nil {
		return false
	}
	rest, found := reasoning.Cut(p.plain())
	if !found {
		return false
	}
	rest = strings.TrimSpace(rest)
	p.prose, p.written = ordered.AppendEscaped([]byte{'"'}, rest), rest != ""
	return p.json == nil // or else its parser reports it
}
