package schema

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// A wrapper is an object or array in the source that only holds the value that the schema
// wants in its place. An object's key must say nothing about that value, as "error" and
// "example" would. No list of such words is complete, so the harmless ones are listed.
type wrapper struct {
	start   int  // in the cursor's text
	content int  // likewise, of the value inside; 0 if this is no wrapper
	call    bool // it holds the arguments of a call
	waits   bool // the text does not tell yet
}

var (
	callWrappers  = wordSet("arguments args parameters params input")
	plainWrappers = wordSet("arguments args parameters params properties fields attributes items item elements " +
		"entries records rows list array object json data payload content value values result results output response answer")
	keywords = wordSet("type $ref title description properties items additionalProperties anyOf oneOf allOf enum const default format")

	functionName = regexp.MustCompile(`^"[a-z][\w.-]*"$`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// findWrapper returns the wrapper that the object v begins as, if any.
func (f *Filter) findWrapper(c *cursor, v *frame) wrapper {
	p := c.peek(v.start, v.start+1)
	token, named := p.skipLabels(v.shape)
	if token == tape.None || token == tape.End {
		return wrapper{waits: p.waits}
	}
	key := p.key()
	word := string(fold(nil, string(key)))
	w := wrapper{start: v.start, content: v.start + p.From, call: callWrappers[word]}
	holds := !v.shape.declares(key) && (named && w.call || !named && (plainWrappers[word] || f.isNameOf(v, word)))
	if holds && v.shape.kinds.has(ordered.Object) {
		holds = p.holdsMembers(v.shape, token, word)
	}
	if !holds || c.text[w.content] == 'n' {
		return wrapper{waits: p.waits}
	}
	return w
}

// holdsMembers reports whether the content of a wrapper called word, which has just begun
// with token, is an object of shape s.
func (p *peek) holdsMembers(s *shape, token tape.Token, word string) bool {
	if token == tape.String {
		p.waits = p.Pos == len(p.text)
		return !p.waits && p.text[p.Pos] == '{'
	}
	for token == tape.Object {
		if token = p.next(); token == tape.None || token == tape.End {
			return token == tape.End && callWrappers[word]
		}
		if s.declares(p.key()) {
			return word != "properties" || token != tape.Object || !p.beginsAsSchema()
		}
		if word = string(fold(nil, string(p.key()))); !plainWrappers[word] {
			break
		}
	}
	return false
}

// beginsAsSchema reports whether the object that has just begun may be a copy of a subschema.
func (p *peek) beginsAsSchema() bool {
	token := p.next()
	return token == tape.None || token == tape.End || keywords[string(p.key())]
}

// skipLabels passes over the members of a wrapper that say nothing: those that repeat a
// keyword of the schema, and a call's type and name. It returns the token after them, and
// whether it passed a name.
func (p *peek) skipLabels(s *shape) (token tape.Token, named bool) {
	for {
		if token = p.next(); token == tape.None || token == tape.End {
			return token, named
		}
		key := string(p.key())
		stated := s.keyword(key)
		if key != "name" && key != "type" && stated == nil || plainWrappers[key] || s.declares(p.key()) {
			return token, named
		}
		switch text := p.value(); {
		case text == nil:
			return tape.None, named
		case key == "name" && s.mayBeCalled(text):
			named = true
		case key == "type" && string(text) == `"function"`:
		default:
			if _, repeats := lookup(new(meter), identify(stated), text); !repeats {
				return tape.None, named
			}
		}
	}
}

// maxDescribed is how many forms of a shape are searched for a keyword or a title.
const maxDescribed = 8

// keyword returns the values that the subschemas of s give a keyword.
func (s *shape) keyword(name string) (values []any) {
	for _, form := range s.forms[:min(len(s.forms), maxDescribed)] {
		for _, n := range form.nodes {
			if v, ok := n.source[name]; ok {
				values = append(values, v)
			}
		}
	}
	return values
}

// titles returns the names that the schema gives s, as a title or as a definition, folded.
func (s *shape) titles() (titles []string) {
	for _, form := range s.forms[:min(len(s.forms), maxDescribed)] {
		for _, n := range form.nodes {
			if title, ok := n.source["title"].(string); ok {
				titles = append(titles, string(fold(nil, title)))
			}
			if dir, name := path.Split(n.lib.Location); strings.HasSuffix(dir, "/$defs/") || strings.HasSuffix(dir, "/definitions/") {
				titles = append(titles, string(fold(nil, name)))
			}
		}
	}
	return titles
}

// mayBeCalled reports whether text may be the name of a function whose arguments have shape s.
func (s *shape) mayBeCalled(text []byte) bool {
	if titles := s.titles(); titles != nil && text[0] == '"' {
		return slices.Contains(titles, string(fold(nil, unquote(text))))
	}
	return functionName.Match(text)
}

// isNameOf reports whether a folded word is, in the singular or plural, what the schema itself
// calls the open value v or its elements.
func (f *Filter) isNameOf(v *frame, word string) bool {
	names := v.shape.titles()
	if list := v.shape.list(); list != nil {
		names = append(names, list.rest.titles()...)
		if one, plural := strings.CutSuffix(word, "s"); plural && list.rest.declares([]byte(one)) {
			return true
		}
	}
	for i := len(f.stack) - 1; i > 1; i-- { // the nearest key at or around v
		if member := &f.stack[i]; member.at <= v.at && f.stack[i-1].kind == ordered.Object {
			names = append(names, string(fold(nil, string(f.key(member)))))
			break
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return name == word || pluralOf(name, word) || pluralOf(word, name) })
}

func pluralOf(one, many string) bool {
	return many == one+"s" || many == one+"es" || many == strings.TrimSuffix(one, "y")+"ies"
}

// findListOfOne returns the array v as a wrapper, if it begins as a list of only the value wanted.
func findListOfOne(c *cursor, v *frame) wrapper {
	p := c.peek(v.start, v.start+1)
	token := p.next()
	w, holds := wrapper{start: v.start, content: v.start + p.From}, false
	switch token {
	case tape.Object:
		token = p.next()
		holds = token != tape.None && token != tape.End && v.shape.declares(p.key())
	case tape.String, tape.Scalar: // most lists of these show at once that they are longer
		holds = c.text[w.content] != 'n' && v.shape.kinds&scalars != 0 &&
			(p.value() == nil || slices.Contains([]tape.Token{tape.End, tape.None}, p.next()))
	}
	if !holds || p.waits {
		return wrapper{waits: p.waits}
	}
	return w
}

// leaveWrappers moves the cursor from the end of v to the end of its wrappers, which
// must hold nothing more. It reports false while they are open.
func (f *Filter) leaveWrappers(c *cursor, v *frame) bool {
	pos := c.Pos
	for _, w := range slices.Backward(v.wrappers) {
		p := c.peek(w.start, pos)
		token, named := p.skipLabels(v.shape)
		if p.waits {
			return false
		}
		if token != tape.End || named && !w.call {
			f.giveUp()
		}
		pos = w.start + p.Pos
	}
	c.skipTo(pos)
	v.wrappers = nil
	return true
}
