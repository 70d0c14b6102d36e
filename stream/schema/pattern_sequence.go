package schema

import (
	"math"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A sequence is a pattern of the commonest kind, such as ^[A-Z]{2}-\d{1,9}$: it is anchored
// at the start, and is a row of character classes, each repeated, that can match in only one
// way. Counting matches it, whereas package regexp writes out every repetition.
type sequence struct {
	runs     []classRun
	anchored bool // at the end too
}

// A classRun is a class of characters, and how many of them there may be.
type classRun struct {
	ranges []rune // the first and last of each
	span
	leaves int // the characters that it must leave to later runs, whatever their class
}

// newSequence returns nil unless a pattern is one.
func newSequence(tree *syntax.Regexp) *sequence {
	parts := flatten(nil, tree)
	if len(parts) == 0 || parts[0].Op != syntax.OpBeginText {
		return nil
	}
	s := &sequence{anchored: parts[len(parts)-1].Op == syntax.OpEndText}
	if parts = parts[1:]; s.anchored {
		parts = parts[:len(parts)-1]
	}
	for _, part := range parts {
		if !s.add(part) {
			return nil
		}
	}
	// A run of varying length takes all that it can. That is right if the next must begin with
	// another character, or if what is left to the end has a fixed length.
	rest, fixed := 0, s.anchored
	for i, run := range slices.Backward(s.runs) {
		switch {
		case run.min == run.max, i == len(s.runs)-1:
		case s.runs[i+1].min > 0 && !run.overlaps(&s.runs[i+1]):
		case fixed:
			s.runs[i].leaves = rest
		default:
			return nil
		}
		rest, fixed = rest+run.min, fixed && run.min == run.max
	}
	return s
}

// flatten appends the parts that a pattern has one after another.
func flatten(parts []*syntax.Regexp, re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return append(parts, re)
	}
	for _, sub := range re.Sub {
		parts = flatten(parts, sub)
	}
	return parts
}

// add appends the runs of a part, and reports whether it consists of such.
func (s *sequence) add(re *syntax.Regexp) bool {
	count, repeated := span{1, 1}, true
	switch re.Op {
	case syntax.OpStar:
		count = unbounded
	case syntax.OpPlus:
		count = span{1, math.MaxInt}
	case syntax.OpQuest:
		count = span{0, 1}
	case syntax.OpRepeat:
		if count = (span{re.Min, re.Max}); re.Max < 0 {
			count.max = math.MaxInt
		}
	default:
		repeated = false
	}
	if repeated {
		re = re.Sub[0]
	}
	switch {
	case re.Op == syntax.OpCharClass:
		s.runs = append(s.runs, classRun{ranges: slices.Clone(re.Rune), span: count})
	case re.Op == syntax.OpAnyChar:
		s.runs = append(s.runs, classRun{ranges: []rune{0, utf8.MaxRune}, span: count})
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0 && (!repeated || len(re.Rune) == 1):
		for _, r := range re.Rune {
			s.runs = append(s.runs, classRun{ranges: []rune{r, r}, span: count})
		}
	default:
		return false
	}
	return true
}

func (c *classRun) contains(r rune) bool {
	i, found := slices.BinarySearch(c.ranges, r)
	return found || i%2 == 1
}

// overlaps reports whether two classes have a character in common. If so, an end of one lies in the other.
func (c *classRun) overlaps(other *classRun) bool {
	return slices.ContainsFunc(c.ranges, other.contains) || slices.ContainsFunc(other.ranges, c.contains)
}

func (s *sequence) match(text string) bool {
	for i := range s.runs {
		run := &s.runs[i]
		n, most := 0, run.max
		if run.leaves > 0 {
			most = min(most, utf8.RuneCountInString(text)-run.leaves)
		}
		for ; n < most && text != ""; n++ {
			r, size := utf8.DecodeRuneInString(text)
			if !run.contains(r) {
				break
			}
			text = text[size:]
		}
		if n < run.min {
			return false
		}
	}
	return text == "" || !s.anchored
}

// bytes estimates the memory that s holds.
func (s *sequence) bytes() int {
	n := 64 * cap(s.runs)
	for _, run := range s.runs {
		n += 4 * cap(run.ranges)
	}
	return n
}
