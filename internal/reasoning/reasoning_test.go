package reasoning_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/reasoning"
)

func TestSplitterWhereverThePiecesEnd(t *testing.T) {
	space := strings.Repeat(" ", 300)
	for text, want := range map[string][2]string{
		"\n<think>a<b</think>\n\n[1, <think>]":     {"a<b", "[1, <think>]"},
		"<think>a</think> <Thinking>b</THINKING>1": {"ab", "1"},
		"[THINK]é[/THINK][1]":                      {"é", "[1]"},
		"◁think▷a◁/think▷ 1":                       {"a", "1"},
		"<think>{}</thi":                           {"{}</thi", ""},
		" <three>":                                 {"", " <three>"},
		"<th":                                      {"", "<th"},
		"<|channel>thought\na<channel|>1":          {"\na", "1"},
		"<|START_THINKING|>a<|END_THINKING|>1":     {"a", "1"},
		"<｜begin▁of▁thought｜>a<｜end▁of▁thought｜>1":        {"a", "1"},
		"<|channel|>analysis<|message|>a<|end|>1":         {"a", "1"},
		"<mm:think>a</reflection></mm:think>1":            {"a</reflection>", "1"},
		"<|channel|>final<|message|>1":                    {"", "<|channel|>final<|message|>1"},
		"<thought_experiment>A cat.</thought_experiment>": {"", "<thought_experiment>A cat.</thought_experiment>"},
		"[Thinking] aloud":                                {"", "[Thinking] aloud"},
		"<channel>News</channel>":                         {"", "<channel>News</channel>"},
		"[true]":                                          {"", "[true]"},
		"<analysis>The text asked for.</analysis> 1":      {"", "<analysis>The text asked for.</analysis> 1"},
		space + "<think>a</think>":                        {"", space + "<think>a</think>"},
	} {
		for size := 1; size <= len(text); size++ {
			var s reasoning.Splitter
			var got [2]string
			for _, piece := range append(slices.Collect(slices.Chunk([]byte(text), size)), nil) {
				thought, answer := s.Split(piece, piece == nil)
				got[0], got[1] = got[0]+string(thought), got[1]+string(answer)
			}
			if got != want {
				t.Fatalf("%q in pieces of %d: got %q, want %q", text, size, got, want)
			}
		}
	}
}

func TestCutAndAfterLast(t *testing.T) {
	for _, c := range []struct{ text, cut, afterLast string }{
		{"plain", "plain", "plain"},
		{"draft<channel|>real", "real", "real"},
		{"<|channel|>analysis<|message|>a<|end|>b", "b", "b"},
		{"<inner_monologue>a</inner_monologue>b", "<inner_monologue>a</inner_monologue>b", "b"},
		{"draft</think>real", "real", "real"},
		{" <THOUGHT>draft</thought>real", "real", "real"},
		{"Use <think>this</think> tag", "Use <think>this</think> tag", " tag"},
		{"<reasoning>a</reasoning>b<|end|>", "<reasoning>a</reasoning>b<|end|>", "b<|end|>"},
	} {
		if cut, found := reasoning.Cut(c.text); cut != c.cut || found != (cut != c.text) {
			t.Errorf("Cut(%q) = %q, %v", c.text, cut, found)
		}
		if after := reasoning.AfterLast(c.text); after != c.afterLast {
			t.Errorf("AfterLast(%q) = %q", c.text, after)
		}
	}
}
