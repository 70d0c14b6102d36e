package schema

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
)

// maxOverlapSteps bounds the work of comparing one schema's patterns with its formats.
const maxOverlapSteps = 1 << 18

// An overlaps finds out whether two patterns have a string in common.
type overlaps struct {
	steps  int
	memory *meter
	known  map[[2]*pattern]bool
}

// disjoint reports whether it is certain that no string matches both patterns.
func (o *overlaps) disjoint(p, q *pattern) bool {
	pair := [2]*pattern{p, q}
	disjoint, ok := o.known[pair]
	if !ok {
		defer o.memory.releaseTo(o.memory.held)
		a, b := o.automaton(p), o.automaton(q)
		disjoint = a != nil && b != nil && !o.mayMatchBoth(a, b)
		o.known[pair] = disjoint
	}
	return disjoint
}

// lookaround matches the opening of such a group, and the escapes and classes in
// which the same characters are only text.
var lookaround = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]`)

// automaton returns a program that accepts every whole string in which p finds a
// match. It ignores lookaround, so it may accept more. It is nil if there is none.
func (o *overlaps) automaton(p *pattern) *syntax.Prog {
	expr, ok := toRE2(p.source)
	expr = lookaround.ReplaceAllStringFunc(expr, func(s string) string {
		if s[0] == '(' {
			return `(?P<_lookaround>`
		}
		return s
	})
	tree, err := syntax.Parse(`(?s:.*)(?:`+expr+`)(?s:.*)`, syntax.Perl)
	if !ok || err != nil {
		return nil
	}
	dropLookaround(tree)
	if o.steps += instructions(tree); o.steps > maxOverlapSteps {
		return nil
	}
	o.memory.hold(programBytes(tree))
	prog, _ := syntax.Compile(tree.Simplify()) // never fails
	return prog
}

func dropLookaround(re *syntax.Regexp) {
	if re.Name == "_lookaround" {
		*re = syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	for _, sub := range re.Sub {
		dropLookaround(sub)
	}
}

// mayMatchBoth searches the pairs of states that two programs can reach on the same
// text, for one in which both accept. It also says yes if it runs out of steps.
func (o *overlaps) mayMatchBoth(a, b *syntax.Prog) bool {
	type state struct {
		pc           [2]uint32
		begun, ended bool // a character has been read; a $ has been passed
	}
	seen := map[state]bool{}
	for todo := []state{{pc: [2]uint32{uint32(a.Start), uint32(b.Start)}}}; len(todo) > 0; {
		s := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[s] {
			continue
		}
		seen[s] = true
		o.memory.hold(entryInMap)
		x, y := &a.Inst[s.pc[0]], &b.Inst[s.pc[1]]
		o.steps += 1 + (len(x.Rune)+len(y.Rune))/16
		side, inst := 0, x // the one to move without reading
		if x.Op == syntax.InstMatch || x.Rune != nil {
			side, inst = 1, y
		}
		next := s
		next.pc[side] = inst.Out
		switch {
		case o.steps > maxOverlapSteps, x.Op == syntax.InstMatch && y.Op == syntax.InstMatch:
			return true
		case inst.Op == syntax.InstFail, inst.Op == syntax.InstMatch:
		case inst.Rune != nil:
			if !s.ended && shareRune(x, y) {
				todo = append(todo, state{pc: [2]uint32{x.Out, y.Out}, begun: true})
			}
		case inst.Op == syntax.InstAlt:
			s.pc[side] = inst.Arg
			todo = append(todo, s, next)
		case inst.Op != syntax.InstEmptyWidth:
			todo = append(todo, next)
		case syntax.EmptyOp(inst.Arg) != syntax.EmptyBeginText || !s.begun: // a word boundary is assumed
			next.ended = s.ended || syntax.EmptyOp(inst.Arg) == syntax.EmptyEndText
			todo = append(todo, next)
		}
	}
	return false
}

// shareRune reports whether two instructions read a character in common. If their
// ranges overlap, an end of one lies in the other.
func shareRune(x, y *syntax.Inst) bool {
	both := func(r rune) bool { return x.MatchRune(r) && y.MatchRune(r) }
	return slices.ContainsFunc(slices.Concat(x.Rune, y.Rune), func(r rune) bool { return both(r) || both(unicode.SimpleFold(r)) })
}
