package schema

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	matchTimeout = 100 * time.Millisecond
	maxBacktrack = 1 << 21 // stack slots
)

// A pattern is an ECMAScript regular expression. It runs in linear time unless
// it needs backtracking, as lookaround and backreferences do.
type pattern struct {
	source       string
	expr         string // in Go's syntax, if linear is to be compiled from it
	sequence     *sequence
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	instructions int
	bytes        int // an estimate of the memory that it holds once compiled
}

// parsePattern checks a pattern, and leaves what may be costly to [pattern.compile].
func parsePattern(m *meter, source string) (*pattern, error) {
	const perByte, perClass = 256, 16 << 10 // a class such as \p{L} has hundreds of ranges
	p := &pattern{source: source, instructions: len(source)}
	p.bytes = perByte*len(source) + perClass*(strings.Count(source, `\p`)+strings.Count(source, `\P`))
	defer m.releaseTo(m.held)
	m.hold(p.bytes)
	if expr, ok := toRE2(source); ok {
		if tree, err := syntax.Parse(expr, syntax.Perl); err == nil {
			if p.sequence = newSequence(tree); p.sequence != nil {
				p.bytes = p.sequence.bytes()
			} else {
				p.expr, p.instructions, p.bytes = expr, instructions(tree), programBytes(tree)
			}
			return p, nil
		}
	}
	var err error
	for _, mode := range []regexp2.RegexOptions{regexp2.Unicode, regexp2.None} { // the second forgives needless escapes
		p.backtracking, err = regexp2.Compile(source, regexp2.ECMAScript|mode, regexp2.OptionMaxBacktrackingStackSize(maxBacktrack))
		if err == nil {
			p.backtracking.MatchTimeout, p.bytes = matchTimeout, p.bytes+8<<10
			return p, nil
		}
	}
	return nil, err
}

func (p *pattern) compile() (err error) {
	if p.sequence == nil && p.backtracking == nil {
		p.linear, err = regexp.Compile(p.expr)
	}
	return err
}

// programBytes estimates the memory that package regexp takes for re. It may
// make a second program, in which each instruction has a copy of the classes that may follow.
func programBytes(re *syntax.Regexp) int {
	const base, perInstruction, perRune = 1024, 192, 24
	return base + perInstruction*instructions(re) + perRune*classRunes(re)
}

// classRunes counts the ends of ranges in re, once for each repetition.
func classRunes(re *syntax.Regexp) int {
	n := len(re.Rune)
	for _, sub := range re.Sub {
		n += classRunes(sub)
	}
	return n * max(1, re.Min, re.Max)
}

// instructions estimates the size of the program for re.
func instructions(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += instructions(sub)
	}
	return n * max(1, re.Min, re.Max)
}

func (p *pattern) String() string { return p.source }

// MatchString completes jsonschema.Regexp.
func (p *pattern) MatchString(s string) bool { return p.match(&meter{size: len(s)}, s) }

func (p *pattern) match(m *meter, s string) bool {
	if p.sequence != nil {
		m.charge(1 + len(s)/64)
		return p.sequence.match(s)
	}
	if p.linear != nil {
		m.charge(1 + len(s)*p.instructions/128)
		return p.linear.MatchString(s)
	}
	start := time.Now()
	matched, err := p.backtracking.MatchString(s)
	if err != nil { // the clock also runs while a busy machine does other work, so make sure
		matched, err = p.backtracking.MatchString(s)
	}
	if err != nil {
		stop("the pattern %s backtracks too much", quote(p.source))
	}
	m.charge(1 + int(min(time.Since(start), matchTimeout)/time.Microsecond))
	return matched
}

// spaceClass is ECMAScript's \s as part of a class. It begins and ends with a class
// escape so that a hyphen beside it makes no range.
const spaceClass = `\s\v\p{Zs}\x{2028}\x{2029}\x{feff}\s`

var (
	// patternToken matches the next part of a pattern that toRE2 treats as one.
	patternToken = regexp.MustCompile(`(?s)\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}|\\.|\[\^?\]?|\(\?[a-zA-Z-]*|.`)
	// sameInRE2 matches the escapes that mean in RE2 what their author meant.
	sameInRE2 = regexp.MustCompile(`^\\[dDwWbBfnrtvxpPAz[:punct:] ]$`)
)

// toRE2 rewrites an ECMAScript pattern with the same meaning in Go's syntax, if
// it can. What Go's parser refuses anyway, such as lookaround, is left to it.
func toRE2(source string) (string, bool) {
	var expr strings.Builder
	inClass := false
	for _, s := range patternToken.FindAllString(source, -1) {
		switch {
		case s == `\s` && inClass:
			s = spaceClass
		case s == `\s`:
			s = "[" + spaceClass + "]"
		case s == `\S` && !inClass:
			s = "[^" + spaceClass + "]"
		case s == `\S`:
			s = `\d\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
				`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}\d`
		case s == `\Z` && !inClass: // Python's end of text
			s = `\z`
		case strings.HasPrefix(s, `\u`) && len(s) > 2:
			code := strings.ToLower(strings.Trim(s[2:], "{}"))
			if len(code) == 4 && code >= "d800" && code <= "dfff" {
				return "", false
			}
			s = `\x{` + code + `}`
		case s[0] == '\\':
			if !sameInRE2.MatchString(s) {
				return "", false
			}
		case inClass:
			inClass = !strings.HasSuffix(s, "]")
			if s[0] == '[' { // never the start of a POSIX class
				s = `\` + s
			}
		case s == "[]" || s == "[^]":
			return "", false
		case s[0] == '[':
			inClass = true
		case s == ".":
			s = `[^\n\r\x{2028}\x{2029}]`
		case strings.HasPrefix(s, "(?") && s != "(?" && s != "(?i" && s != "(?P":
			return "", false
		}
		expr.WriteString(s)
	}
	return expr.String(), true
}
