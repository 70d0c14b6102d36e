package partialjson_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
)

func read(p *partialjson.Parser, text string) error {
	_, _ = p.WriteString(text)
	return p.Close()
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]partialjson.SyntaxError{
		`{"a": oops}`:                      {6, 1, 7, 7, "/a", "expected a value"},
		"Here:\n{\"a/b\": [1,\n  2/3]}":    {21, 3, 4, 4, "/a~1b/1", "invalid number"},
		`{"é": {"x": 1 2}}`:                {15, 1, 16, 15, "/é", "expected ',' or '}'"},
		`[{"a" 1}]`:                        {6, 1, 7, 7, "/0", "expected ':'"},
		"{\"a\": 1}\r\n{\"a\": 2}":         {10, 2, 1, 1, "", "the text holds more than one JSON value"},
		`{"a": ["ok", "caf\xe9"]}`:         {18, 1, 19, 19, "/a/1", `a backslash has two readings: write a literal one as \\`},
		"{\"a\": [1, // ... and so on\n]}": {10, 1, 11, 11, "/a/1", "a comment stands for data that was left out"},
	} {
		var got *partialjson.SyntaxError
		if err := read(new(partialjson.Parser), text); !errors.As(err, &got) || *got != want {
			t.Errorf("%s\n got %#v\nwant %#v", text, err, want)
		}
	}
}

// Each kind of fix, as kind, path and offset.
func TestFixes(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": [1, 2]}`:                 "",
		"So:\n```json\n[true]\n```":     "prose  0, fence  4",
		"<think>hm</think><a>[true]":    "reasoning  0, tag  17",
		"[true] [true]":                 "repeated_answer  13",
		"\uFEFF[true]":                  "whitespace  0",
		`{"a": [1, /* c */ 2]}`:         "comment /a/1 10",
		`{'a': ['x']}`:                  "quotes /a 1, quotes /a/0 7",
		`{"a"：1}`:                       "punctuation /a 4",
		`{"a": None}`:                   "literal /a 6",
		`{"a": (1, 2)}`:                 "tuple /a 6",
		`{"a": .5}`:                     "number /a 8",
		`{a: 1, b: [2,]}`:               "bare_key /a 1, bare_key /b 7, trailing_comma /b 13",
		`{"a": 1 "b": 2}`:               "missing_comma /b 8",
		"{\"a\": \"x\ny\nz\"}":          "control_character /a 8",
		`{"a": ["\t\d\w"]}`:             "invalid_escape /a/0 11",
		`{"a": "a "b" c"}`:              "inner_quote /a 10",
		"{\"a\": \"x,\n\"b\": 1}":       "missing_quote /a 9",
		`{"a": [1}, "b": 2}`:            "wrong_closer /a 8",
		`{"a": [1}`:                     "missing_closer /a 8",
		`{"a": 1}}`:                     "extra_closer  8",
		`{{"a": 1}`:                     "doubled_brace /a 1",
		`{"k": 1, "k": 2, "a": [3,]}`:   "trailing_comma /a 25",
		"{'a': 0}</think>{\"b\": [1,]}": "reasoning  8, trailing_comma /b 25",
	} {
		var p partialjson.Parser
		err := read(&p, text)
		var got []string
		for _, fix := range p.Fixes() {
			got = append(got, fmt.Sprint(fix.Kind, " ", fix.Path, " ", fix.Offset))
		}
		if err != nil || strings.Join(got, ", ") != want || p.FixCount() != len(got) {
			t.Errorf("%s: %v, %d fixes\n got %q\nwant %s", text, err, p.FixCount(), got, want)
		}
	}
}

func TestManyFixes(t *testing.T) {
	var p partialjson.Parser
	key := strings.Repeat("k", 50_000)
	err := read(&p, `{"`+key+`":[`+strings.Repeat("None,", 150)+`0]}`)
	fixes := p.Fixes()
	if err != nil || len(fixes) != 100 || p.FixCount() != 150 {
		t.Fatalf("%v, %d of %d fixes listed", err, len(fixes), p.FixCount())
	}
	if fixes[1].Path != "/"+key+"/1" || fixes[2].Path != "" {
		t.Errorf("paths of %d and %d bytes", len(fixes[1].Path), len(fixes[2].Path))
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct {
		p    *partialjson.Parser
		text string
		want error
	}{
		{&partialjson.Parser{}, nested(partialjson.DefaultMaxDepth), nil},
		{&partialjson.Parser{}, nested(partialjson.DefaultMaxDepth + 1), partialjson.ErrLimit},
		{&partialjson.Parser{MaxDepth: 2}, `[["a"]]`, nil},
		{&partialjson.Parser{MaxDepth: 2}, `[[(1, 2)]]`, partialjson.ErrLimit},
		{&partialjson.Parser{MaxBytes: 5}, `[1,2]`, nil},
		{&partialjson.Parser{MaxBytes: 5}, `[1,2] `, partialjson.ErrLimit},
		{&partialjson.Parser{}, strings.Repeat("a", partialjson.DefaultMaxBytes+1), partialjson.ErrLimit},
	} {
		_, early := c.p.WriteString(c.text)
		if err := c.p.Close(); !errors.Is(early, c.want) || !errors.Is(err, c.want) {
			t.Errorf("%.20s: Write gave %v and Close %v; want %v", c.text, early, err, c.want)
		}
	}
}

func TestNegativeLimits(t *testing.T) {
	for _, p := range []*partialjson.Parser{{MaxDepth: -1}, {MaxBytes: -1}} {
		n, early := p.WriteString(`[[1]]`)
		if err := p.Close(); n != 0 || err == nil || !errors.Is(early, err) || !strings.Contains(err.Error(), "negative") {
			t.Errorf("Write gave %d, %v and Close %v", n, early, err)
		}
		if p.Reset(); errors.Is(p.Close(), partialjson.ErrNoJSON) {
			t.Error("Close alone did not report the limit")
		}
	}
}

func TestStrictFailsAtOnce(t *testing.T) {
	for _, text := range []string{`So `, "```json\n", `[1,] `, `{'a`, `["a` + "\n", `[1] x`, `[x] `} {
		var syntax *partialjson.SyntaxError
		if _, err := (&partialjson.Parser{Strict: true}).WriteString(text); !errors.As(err, &syntax) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestRootHint(t *testing.T) {
	const both = "[\"a\"]\n{\"b\": 1}"
	for _, c := range []struct {
		root       partialjson.Root
		text, want string
	}{
		{partialjson.ObjectRoot, both, `{"b":1}`},
		{partialjson.ArrayRoot, both, `["a"]`},
		{partialjson.ObjectRoot, `["a"]`, `["a"]`},
	} {
		p := partialjson.Parser{Root: c.root}
		if err := read(&p, c.text); err != nil || string(p.Snapshot()) != c.want {
			t.Errorf("hint %d: %s, %v; want %s", c.root, p.Snapshot(), err, c.want)
		}
	}
}

func TestCertainAndAlone(t *testing.T) {
	manyFixes := "[" + strings.Repeat("None,", 2*partialjson.MaxFixes) + "0]"
	for _, c := range []struct {
		text           string
		certain, alone bool
	}{
		{``, false, true},
		{`{"a": "b`, true, true},
		{`<think>So</think><answer>{"a": "b`, true, true},
		{`Here: {"a": "b`, false, false},
		{"Here:\n```json\n{\"a\": \"b", true, false},
		{"```js\n{\"a\": \"b", false, true},
		{"For example:\n```json\n{\"a\": \"b", false, false},
		{manyFixes, true, true},
		{manyFixes + " Or so I think.", false, false},
	} {
		var p partialjson.Parser
		if _, _ = p.WriteString(c.text); p.Certain() != c.certain || p.Alone() != c.alone {
			t.Errorf("%.40q: certain %v, alone %v", c.text, p.Certain(), p.Alone())
		}
	}
}

func TestResetsAndPatches(t *testing.T) {
	var p partialjson.Parser
	for _, step := range []struct {
		text, patches string
		resets        int
	}{
		{`Perhaps {"a": "dr`, `[{"op":"add","path":"","value":{"a":"dr"}}]`, 0},
		{`aft"}</think>`, `[{"op":"append","path":"/a","value":"aft"}]`, 0},
		{`{"b": [1, "C:\t`, `[{"op":"replace","path":"","value":{"b":[1,"C:\t"]}}]`, 1},
		{`emp\Data", `, `[{"op":"replace","path":"/b/1","value":"C:\\temp\\Data"}]`, 1},
		{`2`, `null`, 1},
		{`]}`, `[{"op":"add","path":"/b/2","value":2}]`, 1},
	} {
		_, _ = p.WriteString(step.text)
		if got, _ := json.Marshal(p.Patches()); string(got) != step.patches || p.Resets() != step.resets {
			t.Fatalf("after %s: %s, %d resets", step.text, got, p.Resets())
		}
	}
}

func TestPartialsFlowThroughDamage(t *testing.T) {
	for text, want := range map[string]string{
		"Sure:\n```json\n{name: 'Ad":        `{"name":"Ad"}`,
		`{“a”：True, // why` + "\n" + `b: [`: `{"a":true,"b":[]}`,
		`{"a": "the "best" o`:               `{"a":"the \"best\" o"}`,
		`["\d+ and m`:                       `["\\d+ and m"]`,
	} {
		var p partialjson.Parser
		if _, _ = p.WriteString(text); string(p.Snapshot()) != want {
			t.Errorf("%s shows %s", text, p.Snapshot())
		}
	}
}

// Whatever the text, a reader of the tape is given a bounded multiple of it.
func TestRewindsAreBounded(t *testing.T) {
	big := `{"a": "` + strings.Repeat("x", 10_000) + `"}`
	for _, text := range []string{
		"I say " + big + " now." + strings.Repeat("\n[[1 x]]", 1000),
		big + strings.Repeat(`, "b": 1}`, 1000),
		big[:len(big)-1] + ",\n" + strings.Repeat("\"b\": \"c,\n", 1000),
	} {
		var p partialjson.Parser
		given := 0
		for piece := range slices.Chunk([]byte(text), 3) {
			_, _ = p.Write(piece)
			tape, kept := p.Stable()
			given += len(tape) - kept
		}
		if given > 10*len(text) {
			t.Errorf("...%q: %d bytes given for %d", text[len(text)-20:], given, len(text))
		}
	}
}

func TestWriteAfterClose(t *testing.T) {
	var p partialjson.Parser
	if err := read(&p, `[true]`); err != nil {
		t.Fatal(err)
	}
	if _, err := p.WriteString("x"); err == nil || p.Close() != nil || string(p.Snapshot()) != `[true]` {
		t.Errorf("Write gave %v, and left %s", err, p.Snapshot())
	}
}

func TestNoAllocationsOnceReused(t *testing.T) {
	for _, text := range []string{
		`{"a": [1.5, true, null, "é\u00e9\n"], "b": {"c": {}}}`,
		"Here:\n```json\n{a: 'x', \"b\": [None,], // c\n\"d\": \"\\d\"}\n```",
	} {
		var p partialjson.Parser
		stream := func() {
			p.Reset()
			for i := range len(text) {
				_, _ = p.WriteString(text[i : i+1])
				p.Snapshot()
			}
			if err := p.Close(); err != nil {
				t.Fatal(err)
			}
		}
		stream()
		if n := testing.AllocsPerRun(10, stream); n > 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}

func TestDotsAreNamedAsAnOmission(t *testing.T) {
	_, err := partialjson.Repair([]byte(`[{"item": "pens"}, ...]`))
	if err == nil || !strings.Contains(err.Error(), "left out") {
		t.Errorf("got %v", err)
	}
}
