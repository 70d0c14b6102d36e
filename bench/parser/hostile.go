package main

import (
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream/schema"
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
	{"clauses", "", "a, "},
	{"lead-ins", "", "if an example: [] "},
	{"keys in prose", "", "a: b\n"},
	{"calls", "", "f("},
	{"near reasoning tags", "", "<inner_thing>"},
	{"near ends of a channel", "<|channel>thought", "<|end"},
	{"quotations of the answer", `{"a":{"b":1},"c":"` + long("{", 900) + `"}` + "\n", `a {"b":1} `},
	{"comments before a closer", "[1", "\n//"},
	{"quotes in triple quotes", `["""`, `a""`},
	{"concatenations", `["`, `a" + "`},
	{"doubled quotes", "[", `"a"",`},
	{"rows without closers", "[", `{"a":1,`},
}

// These are read with the guide of guidedSchema, and with Careful.
var guidedTexts = []struct{ name, head, unit string }{
	{"bare strings", `[{"tags":[`, "a,"},
	{"long bare strings", `[{"tags":[`, long("a", 250) + ","},
	{"thousands", "[", `{"n":1,000},`},
	{"objects in a row", "", `{"n":1}`},
	{"misplaced members", "[", `{"u":{"a":1,"n":2},`},
	{"lists without closers", "[", `{"tags":["a"},`},
	{"candidates that do not fit", "", "[1,2,3]\n[4,5,6]\n"},
	{"LaTeX", `[{"tags":[`, `"\times\frac",`},
	{"near LaTeX", `[{"tags":["`, `\f` + long("a", 250)},
}

const guidedSchema = `{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer"},
	"tags":{"type":"array","items":{"type":"string"}},"u":{"type":"object","properties":{"a":{}}}}}}`

func hostile() {
	t := table{
		"hostile", "Cost a byte of 64 KB of hostile text, as a multiple of that of records cut the same way:",
		[]string{"Text", "1 byte a write", "4 bytes a write", "One write", "At 256 KB / at 16 KB"},
	}
	s, err := schema.Compile([]byte(guidedSchema))
	check(err)
	valid := shapes.Records.Text(64 << 10)
	for i, h := range slices.Concat(hostileTexts, guidedTexts) {
		cut := func(text []byte, size int) func() {
			p := new(partialjson.Parser)
			if i >= len(hostileTexts) {
				p.Guide, p.Careful = s.Guide(true), true
			}
			return snapshotsBy(p, slices.Collect(slices.Chunk(text, size)))
		}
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
