package extract

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for name, c := range map[string]struct {
		size  int
		parts string
	}{
		"fits":             {20, "One. Two."},
		"heading":          {30, "# A\n\nOne two three.\n|## B\n\nFour five six seven."},
		"paragraph":        {20, "One\ntwo\n \n|three\nfour\nfive six"},
		"line":             {20, "a, b.\n|c, d. e, f. g, h. i"},
		"sentence":         {24, `He said "go on." |She, too, went away.`},
		"address":          {24, "Write to me, |at a.example.com today"},
		"Chinese":          {36, "他说：“你好。”|我们明天，再见吧。"},
		"Chinese clause":   {24, "我们明天，|再见一面吧"},
		"wide number":      {24, "价格是，|３．１４元整"},
		"Hindi":            {30, "यह घर है। |वह पेड़ है।"},
		"word":             {12, "alpha beta |gamma delta"},
		"endless":          {7, "汉字|汉字|汉"},
		"accent":           {5, "e\u0301|e\u0301|e\u0301"},
		"longer than size": {4, "👩‍👩‍👧|👩‍👩‍👧"},
	} {
		want := strings.Split(c.parts, "|")
		if got := split(strings.Join(want, ""), c.size); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestSplitKeepsEveryCharacterWhole(t *testing.T) {
	characters := []string{"a", " ", "\n", "\r\n", ".", "。", "”", "汉", "e\u0301", "👩‍👩‍👧", "🇯🇵", "\f", "#", "1"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text, ends := "", map[int]bool{}
		kinds := characters[random.IntN(len(characters)):]
		for range 100 {
			text += kinds[random.IntN(len(kinds))]
			ends[len(text)] = true
		}
		size, joined := 20+random.IntN(50), ""
		for _, part := range split(text, size) {
			if joined += part; part == "" || len(part) > size || !ends[len(joined)] {
				t.Fatalf("size %d: bad part %q of %q", size, part, text)
			}
		}
		if joined != text {
			t.Fatalf("got %q, want %q", joined, text)
		}
	}
}
