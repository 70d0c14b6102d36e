package fuzz

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
)

// A damage is one way in which models break JSON.
type damage string

// leastRead is, for each damage alone, the share of documents that must be read.
var leastRead = map[damage]float64{
	"fence": 1, "prose": 1, "reasoning": 1, "tags": 1, "repeat": 1, "bom": 1,
	"single quotes": 1, "curly quotes": 1, "full-width": 1, "python": 1, "comments": 1, "bare keys": 1,
	"trailing commas": 1, "raw newlines": 1, "stray backslashes": 1, "inner quotes": 1,
	"missing commas": .7, "wrong closer": .8, "missing closer": .5, "extra closer": .8,
	"spaced keys": 0, // never mended, but a piece of the value must not be taken for it
}

// A vandal writes a random value with some damages.
type vandal struct {
	*rand.Rand
	damages map[damage]bool
	indent  bool
	closers int // until the one that is damaged
}

func (v *vandal) pick(choices ...string) string { return choices[v.IntN(len(choices))] }

// does reports whether to do a damage at this chance.
func (v *vandal) does(d damage) bool { return v.damages[d] && v.IntN(3) > 0 }

var phrases = []string{
	"", "plain", "two words", "a, b and c", "note: see [1]", "it's the cooks' turn", "use {name} here", "42", "true", "None",
	"https://example.org/a//b#c", "/* not a comment */", "line one\nline two", "Dear Jo,\nthanks,\nAl", "tab\there", "温度：21，晴", "🦊 café",
	`the "best" one`, `"Go" she said`, `he said "stop"`, `say "a", then go`, `<a href="x">y</a>`, `f("x")`, `a 5" nail`, `他说"好"就走了`, "“curly” text",
	`^\d+\.\w*$`, `C:\Users\Ann\notes.txt`, `$\alpha + \frac{1}{2}$`, "```go\nx := 1\n```", "<think>no</think>", "a} b]",
}

func (v *vandal) string(s string) string {
	quote, inside := [2]string{`"`, `"`}, []string{"\n", `\n`, "\t", `\t`, `\`, `\\`, `"`, `\"`}
	switch {
	case v.does("single quotes"):
		quote, inside[6], inside[7] = [2]string{"'", "'"}, "'", v.pick(`\'`, "'")
	case v.does("curly quotes"):
		quote = [2]string{"“", "”"}
	case v.does("inner quotes"):
		inside[7] = `"`
	}
	if v.does("raw newlines") {
		inside[1], inside[3] = "\n", "\t"
	}
	if v.does("stray backslashes") {
		inside[5] = `\`
	}
	return quote[0] + strings.NewReplacer(inside...).Replace(s) + quote[1]
}

func (v *vandal) mark(ascii, wide string) string {
	if v.does("full-width") {
		return wide
	}
	return ascii
}

// value returns a value, and its damaged text.
func (v *vandal) value(depth int, inObject bool) (any, string) {
	switch kind := v.IntN(10); {
	case depth == 0 || depth < 3 && kind < 3:
		return v.container(depth, inObject)
	case kind < 7:
		s := v.pick(phrases...)
		return s, v.string(s)
	case kind < 9:
		n := v.pick("0", "7", "-12", "3.25", "1e9", "1024")
		return json.Number(n), n
	}
	i := v.IntN(3)
	words := []string{"true", "false", "null"}
	if v.does("python") {
		words = []string{"True", "False", "None"}
	}
	return []any{true, false, nil}[i], words[i]
}

func (v *vandal) container(depth int, inObject bool) (any, string) {
	isObject, size := v.IntN(3) > 0, v.IntN(5)
	if depth == 0 {
		size += 3 // not something that a citation could be
	}
	object, list, text := map[string]any{}, []any{}, ""
	for i := range size {
		text += v.layout(depth + 1)
		value, written := v.value(depth+1, isObject)
		if key := fmt.Sprintf("%s%d%d", v.pick("id", "name", "due_date", "名字"), depth, i); isObject {
			if v.does("spaced keys") {
				key = "the " + key
			}
			if object[key] = value; !v.does("bare keys") && !v.does("spaced keys") {
				key = v.string(key)
			}
			written = key + v.mark(": ", "：") + written
		}
		list, text = append(list, value), text+written
		if last := i == size-1; last && v.does("trailing commas") || !last && !v.does("missing commas") {
			text += v.mark(",", "，")
		}
		if v.does("comments") {
			comments := []string{" // it's \"so\", [1]\n", "  # why not\n", " /* a, b: } */"}
			if i == size-1 { // where a block comment may stand for what was left out
				comments = comments[:2]
			}
			text += v.pick(comments...)
		}
	}
	// Inside its own kind, a closer too many or too few only writes another value.
	shows := depth == 0 || isObject != inObject
	if text += v.layout(depth); isObject {
		return object, v.mark("{", "｛") + text + v.closer(v.mark("}", "｝"), "]", shows)
	}
	return list, v.mark("[", "［") + text + v.closer(v.mark("]", "］"), "}", shows)
}

func (v *vandal) layout(depth int) string {
	if v.indent {
		return "\n" + strings.Repeat("  ", depth)
	}
	return " "
}

func (v *vandal) closer(right, wrong string, shows bool) string {
	switch v.closers--; {
	case v.closers != 0:
	case v.damages["wrong closer"]:
		return wrong
	case !shows:
	case v.damages["missing closer"]:
		return ""
	case v.damages["extra closer"]:
		return right + right
	}
	return right
}

// surround puts text among what models write around an answer.
func (v *vandal) surround(text string) string {
	if v.damages["repeat"] {
		text += v.pick("", "\n", "\n\n") + text
	}
	for _, around := range []struct {
		damage
		before, after string
	}{
		{"fence", v.pick("```json\n", "```\n", "```JSON\r\n", "```sh\nls {a,b} [x]\n```\n```json\n"), "\n```"},
		{"tags", v.pick("<answer>", "<answer>\n"), v.pick("</answer>", "\n</answer>")},
		{
			"prose", v.pick("Here you go:\n", "As [1] and [2, 3] say, it's this: ", "I filled in {name} for \"you\".\n\n", "结果如下：\n", "See [the docs](x).\n"),
			v.pick("", "\nDone.", "\n\nSee [4], or {ask} me.", "\nIt's \"complete\" (I think)."),
		},
		{"reasoning", v.pick("<think>{\"a\": [1</think>", "<think>\nMaybe {\"a\": 1}?\n</think>\n\n", "So {\"a\": 1}.\n</think>\n"), ""},
		{"bom", "\uFEFF", ""},
	} {
		if v.damages[around.damage] {
			text = around.before + text + around.after
		}
	}
	return text
}

// readDamaged reports whether a damaged document was read, and fails if it was misread.
func readDamaged(t *testing.T, seed uint64, damages ...damage) bool {
	t.Helper()
	v := vandal{Rand: rand.New(rand.NewPCG(seed, 0)), damages: map[damage]bool{}}
	for _, d := range damages {
		v.damages[d] = true
	}
	v.indent, v.closers = v.IntN(2) == 0, 1+v.IntN(3)
	want, text := v.value(0, false)
	text = v.surround(text)
	got, err := partialjson.Repair([]byte(text))
	if err == nil && !reflect.DeepEqual(exactValue(t, got), want) {
		meant, _ := json.Marshal(want)
		t.Errorf("seed %d, %q:\n%s\n got %s\nwant %s", seed, damages, text, got, meant)
	}
	return err == nil
}

// Damaged text is read right or refused, and most of it is read.
func TestParserDamage(t *testing.T) {
	const documents = 500
	for d, least := range leastRead {
		read := 0
		for seed := range uint64(documents) {
			if readDamaged(t, seed, d) {
				read++
			}
		}
		if t.Logf("%s: %d of %d read", d, read, documents); float64(read) < least*documents {
			t.Errorf("%s: too many were refused", d)
		}
	}
}

// The same holds for two damages at once, of the kinds that are mended.
func FuzzParserDamage(f *testing.F) {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(leastRead)), func(d damage) bool { return leastRead[d] == 0 })
	for seed := range uint64(200) {
		f.Add(seed, uint8(seed), uint8(seed/3))
	}
	f.Fuzz(func(t *testing.T, seed uint64, a, b uint8) {
		readDamaged(t, seed, kinds[int(a)%len(kinds)], kinds[int(b)%len(kinds)])
	})
}
