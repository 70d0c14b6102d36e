package gemini

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/stream/internal/dialect"
)

// arguments writes the JSON text of a call whose values come one at a time, each with
// its path. They come in the order of the text, so it is enough to close what the new
// path has left and to open what it has entered:
//
//	$.a[0].b  "Bos"…     {"a":[{"b":"Bos
//	$.a[0].b  "ton"      ton"
//	$.c       1          }],"c":1
type arguments struct {
	answer *dialect.Answer
	call   *dialect.ToolCall

	path     string      // of the last value
	open     []container // outermost first
	inString bool        // the last value is a string that goes on
}

// A container is an object or an array that is open.
type container struct {
	latest step // leads to its last child
	names  map[string]bool
}

// A step leads to a member, or to an element if index is not negative.
type step struct {
	name  string
	index int
}

func (c container) closer() string {
	if c.latest.index >= 0 {
		return "]"
	}
	return "}"
}

// add reads one entry of partialArgs.
func (s *arguments) add(entry dialect.Field) {
	var at, str, number, boolean, null, continues dialect.Field
	s.answer.Pick(entry.Object(), "jsonPath", "stringValue", "numberValue", "boolValue", "nullValue", "willContinue").
		Into(&at, &str, &number, &boolean, &null, &continues)
	path, text := at.String(), str.Text()
	switch {
	case s.inString && path == s.path:
	case text != nil:
		s.moveTo(path, `"`)
	case !number.Empty() || !boolean.Empty():
		s.moveTo(path, string(number.Data)+string(boolean.Data))
		return
	case null.Data != nil:
		s.moveTo(path, "null")
		return
	default:
		return
	}
	if s.write(string(text)); string(continues.Data) == "true" { // still escaped, as it must be here
		s.inString = true
	} else {
		s.write(`"`)
		s.inString = false
	}
}

func (s *arguments) write(text string) { s.answer.AddPlain(&s.call.Arguments, text) }

// moveTo writes what stands between the last value and the one at path, and then start.
// A path that goes back, or skips an element, fails the answer.
func (s *arguments) moveTo(path, start string) {
	steps := parsePath(path)
	shared := 0 // the outermost container in which the path is new
	for shared < min(len(steps), len(s.open)) && steps[shared] == s.open[shared].latest {
		shared++
	}
	if shared == len(steps) || shared > 0 && shared == len(s.open) || steps[0].index >= 0 || !s.answer.Charge(len(path)) {
		s.answer.Broken()
		return
	}
	var text []byte
	if s.inString {
		text = append(text, '"')
	}
	for ; len(s.open) > shared+1; s.open = s.open[:len(s.open)-1] {
		text = append(text, s.open[len(s.open)-1].closer()...)
	}
	for depth := shared; depth < len(steps); depth++ {
		next, separator := steps[depth], byte(',')
		if depth == len(s.open) {
			if separator = '{'; next.index >= 0 {
				separator = '['
			}
			s.open = append(s.open, container{step{index: -1}, map[string]bool{}})
		}
		c := &s.open[depth]
		if next.index >= 0 && (next.index != c.latest.index+1 || len(c.names) > 0) || next.index < 0 && (c.latest.index >= 0 || c.names[next.name]) {
			s.answer.Broken()
			return
		}
		if c.latest, text = next, append(text, separator); next.index < 0 {
			c.names[next.name], text = true, append(ordered.AppendQuote(text, next.name), ':')
		}
	}
	s.path, s.inString = path, false
	s.write(string(text) + start)
}

// close ends the text, unless a string is unfinished: that stays cut off.
func (s *arguments) close() {
	for _, c := range slices.Backward(s.open) {
		if !s.inString {
			s.write(c.closer())
		}
	}
}

var pathStep = regexp.MustCompile(`^(?:\.([^.\[]+)|\[(\d{1,9})\]|\['((?:[^'\\]|\\.)*)'\]|\["((?:[^"\\]|\\.)*)"\])`)

// parsePath reads a JSONPath (RFC 9535) to one value, such as $.a[0]['b c']. It is nil for any other.
func parsePath(path string) (steps []step) {
	rest, ok := strings.CutPrefix(path, "$")
	for ok && rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil
		}
		next := step{match[1], -1}
		if index, err := strconv.Atoi(match[2]); err == nil {
			next.index = index
		} else if next.name == "" {
			name, err := ordered.Parse([]byte(`"` + singleQuoted.Replace(match[3]) + match[4] + `"`))
			next.name, ok = name.Str(), err == nil
		}
		steps, rest = append(steps, next), rest[len(match[0]):]
	}
	if !ok {
		return nil
	}
	return steps
}

// singleQuoted turns the inside of a string in single quotes into that of a JSON string.
var singleQuoted = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `"`, `\"`)
