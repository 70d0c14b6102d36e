package schema

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func newPattern(source string) (*pattern, error) {
	p, err := parsePattern(new(meter), source)
	if err != nil {
		return nil, err
	}
	return p, p.compile()
}

func TestSequencesMatchAsRegexpDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	sequences := 0
	for range 3000 {
		source := "^"
		for range random.IntN(5) {
			source += pick("a", "b", "é", "ab", ".", "[ab]", "[^a]", `\d`, `[\s\S]`, "(a)", "(?:b1)", "(?i:a)") + pick("", "", "?", "*", "+", "{2}", "{1,3}", "{2,}", "+?")
		}
		source += pick("$", "$", "")
		p, err := newPattern(source)
		if err != nil || p.sequence == nil {
			continue
		}
		sequences++
		expr, _ := toRE2(source)
		oracle := regexp.MustCompile(expr)
		for range 40 {
			var text strings.Builder
			for range random.IntN(7) {
				text.WriteString(pick("a", "a", "b", "é", "1", "\n", "A"))
			}
			if got := p.MatchString(text.String()); got != oracle.MatchString(text.String()) {
				t.Fatalf("%s on %q: %v", source, &text, got)
			}
		}
	}
	if sequences < 1000 {
		t.Errorf("only %d were sequences", sequences)
	}
}
