package main

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/bench/shapes"
)

var long = strings.Repeat

// Each hostile text is a head and then a unit, again and again.
var hostileTexts = []struct{ name, head, unit string }{
	{"open brackets in prose", "", "a [ "},
	{"open braces", "", "{"},
	{"closers", `{"a":1}`, "}"},
	{"closers in prose", "a ", "]"},
	{"deep brackets", "", long("[", 900) + long("]", 900)},
	{"quotes", "", `"`},
	{"quotes in a value", "[", `"`},
	{"inner quotes", `["`, `a "b" `},
	{"apostrophes", `['`, `a'`},
	{"apostrophes in prose", "", `'`},
	{"single-quoted strings", "[", `'a',`},
	{"angle brackets", "", "<"},
	{"tags", "", "<a>"},
	{"near ends of reasoning", "<think>", "</thin"},
	{"backticks", "", "`"},
	{"fences", "", "```\n"},
	{"stray backslashes", `["`, `\d`},
	{"escapes in doubt", `["\d `, `\n`},
	{"strings read again", "[", `"\b\b\d",`},
	{"raw newlines", `["`, "\n"},
	{"invalid UTF-8", `["`, "\xff"},
	{"comments", "[", "/**/"},
	{"stars in a comment", "[/*", "*"},
	{"Python literals", "[", "None,"},
	{"bare keys", "{", "a:1,"},
	{"missing commas", "[", "1\n"},
	{"wrong closers", "[", "[1},"},
	{"full-width marks", "[", "1，"},
	{"citations", "", "a [1] "},
	{"empty candidates", "", "{}"},
	{"repeated answers", "", `{"a":1}`},
	{"broken candidates", "", `a {"a":x} `},
	{"drafts", "", `{"a":1}</think>`},
	{"stray members", "", `"a":1 `},
	{"fixes deep down", long(`{"a":`, 900) + "[", "[1,],"},
	{"fixes under a long key", `{"` + long("k", 4096) + `":[`, "[1,],"},
	{"long bare keys", "{", long("k", 250) + ":1,"},
	{"long unclosed tags", "", "<" + long("a", 250)},
	{"long quotations", "", ` "` + long("a ", 125)},
	{"long gaps", "", "[" + long(" ", 250) + "]"},
}

func hostile() {
	t := table{
		"hostile", "Cost a byte of 64 KB of hostile text, as a multiple of that of records cut the same way:",
		[]string{"Text", "1 byte a write", "4 bytes a write", "One write", "At 256 KB / at 16 KB"},
	}
	cut := func(text []byte, size int) func() { return snapshots(slices.Collect(slices.Chunk(text, size))) }
	valid := shapes.Records.Text(64 << 10)
	for _, h := range hostileTexts {
		t.row(h.name, func() []string {
			text := func(kb int) []byte { return []byte(h.head + long(h.unit, kb<<10/len(h.unit)+1))[:kb<<10] }
			var cells []string
			for _, size := range []int{1, 4, len(valid)} {
				ns := fastest(cut(valid, size), cut(text(64), size))
				cells = append(cells, figure(ns[1]/ns[0]))
			}
			ns := fastest(cut(text(16), 4), cut(text(256), 4))
			return append(cells, figure(ns[1]/ns[0]/16))
		})
	}
}
