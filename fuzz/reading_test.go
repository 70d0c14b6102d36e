package fuzz

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/schema"
)

// A shop has a name at two levels, so that a member can fall into the wrong object and still pass.
const shopSchema = `{"type": "object", "properties": {
	"name": {"type": "string"}, "town": {"type": "string"}, "n": {"type": "integer"}, "t": {"type": "integer"},
	"level": {"enum": ["low", "very high"]}, "tags": {"type": "array", "items": {"type": "string"}},
	"u": {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}}}}}`

const shopsSchema = `{"type": "array", "items": ` + shopSchema + `}`

// guides are those that the parser's own targets try.
var guides = []partialjson.Guide{nil, guideOf(shopSchema), guideOf(shopsSchema), guideOf(`{"enum": ["low", "very high"]}`)}

func guideOf(doc string) partialjson.Guide {
	s, err := schema.Compile([]byte(doc))
	if err != nil {
		panic(err)
	}
	return s.Guide(true)
}

// shop writes a random value of shopSchema.
func (v *vandal) shop() string {
	text := func() string {
		quoted, _ := json.Marshal(v.pick("Ely", "Little Marsh", "St. Ives", "北京", "2031-03-03", "a/b.md", v.pick(phrases...)))
		return string(quoted)
	}
	number := func() string { return v.pick("7", "-12", "1024", "75000", "-8300250") }
	object := func(members ...string) string {
		v.Shuffle(len(members), reflect.Swapper(members))
		return "{" + strings.Join(members[:len(members)-v.IntN(len(members)/2+1)], ", ") + "}"
	}
	return object(`"name": `+text(), `"town": `+text(), `"n": `+number(), `"t": `+number(), `"level": `+v.pick(`"low"`, `"very high"`),
		`"tags": [`+text()+", "+text()+"]", `"u": `+object(`"name": `+text(), `"age": `+number()))
}

// replace rewrites one random match of pattern in text.
func (v *vandal) replace(text, pattern, template string) string {
	re := regexp.MustCompile(pattern)
	matches := re.FindAllStringSubmatchIndex(text, -1)
	if matches == nil {
		return text
	}
	m := matches[v.IntN(len(matches))]
	return text[:m[0]] + string(re.ExpandString(nil, template, text, m)) + text[m[1]:]
}

// A harm is a known way to damage the text of a shop, or of a list of them.
type harm struct {
	least  float64 // the share that must be read with the schema; if negative, none may be
	guided bool    // without the schema, the text is just as well that of another value
	apply  func(v *vandal, text string) string
}

func rewriting(least float64, pattern string, templates ...string) harm {
	return harm{least: least, apply: func(v *vandal, text string) string { return v.replace(text, pattern, v.pick(templates...)) }}
}

// among puts the text in place of @, and another value in place of %.
func among(least float64, forms ...string) harm {
	return harm{least: least, apply: func(v *vandal, text string) string {
		other := `{"n": 0}`
		if text[0] == '[' {
			other = "[" + other + "]"
		}
		return strings.NewReplacer("@", text, "%", other).Replace(v.pick(forms...))
	}}
}

const plainString = `"([^"\\]+)"`

var harms = map[string]harm{
	"bare string":    rewriting(.8, `("(?:name|town|level)": )"([^"\\{}\[\]tN4][^"\\{}\[\]]*)"`, "$1$2"), // but not true, None or 42
	"closing quote":  rewriting(.8, `("(?:name|town|level)": )`+plainString+`, "`, `$1"$2, "`),
	"key's quote":    rewriting(.9, `"(name|town|level)": "([A-Za-z])`, `"$1: "$2`),
	"doubled quote":  rewriting(.9, `("(?:name|town|level)": "[^"\\]*[a-z]")([,}])`, `$1"$2`),
	"triple quotes":  rewriting(1, `("(?:name|town)": )`+plainString+`([,}])`, `$1"""$2"""$3`, "$1`$2`$3"),
	"concatenation":  rewriting(1, `"Little Marsh"`, `"Little " + "Marsh"`, "\"Little\" +\n\" Marsh\""),
	"thousands":      rewriting(1, `(: \d\d?)(\d{3})([,}])`, "$1,$2$3", "${1}_$2$3"),
	"list's closer":  rewriting(.9, `"\], "`, `", "`),
	"stray comma":    rewriting(1, `(\{|, )"(name|town|n|t)": `, `$1,"$2": `),
	"variable":       rewriting(-1, `^(\[?\{)`, `$1"x": "Dear "+name+"!", `, `$1"x": "Dear " + name, `),
	"omission":       rewriting(-1, `([}\]])$`, ",\n// more of these\n$1", ", /* 等等 */$1"),
	"discarded list": rewriting(-1, `^(\[?\{)`, `$1"x": [1], "x": [2], `),
	"object's closer": {.4, true, func(v *vandal, text string) string {
		return "```json\n" + v.replace(text, `([\d"])\}(, ["{]|\}|\]|$)`, "$1$2") + "\n```"
	}},
	"rows": {.9, false, func(_ *vandal, text string) string {
		return "<rows>" + strings.TrimSuffix(strings.TrimPrefix(text, "["), "]") + "</rows>"
	}},
	"quoted":       among(1, `"@"`, "\"\n@\n\"", "Here: '@'"),
	"other JSON":   among(1, "You sent:\n{\"n\": \"some\"}\nI get:\n@"),
	"draft":        among(1, "<|channel>thought\n%\nNo.<channel|>@", "<|START_THINKING|>%<|END_THINKING|>@", "<my_scratchpad>%</my_scratchpad>@"),
	"only a draft": among(-1, "<|channel>thought\n@\nBut wait", "<mull>\n@\nBut wait"),
	"illustration": among(-1, "Nothing. It would be @ otherwise.", "Rien, sinon @.", "没有。例如@"),
	"two values":   among(-1, "@\nOr else % perhaps.", "%\nor:\n@", "It is %.\nExample:\n@"),
	"fragment":     among(-1, "a: x\nb: @", "f(a=1, b=@)", "<a>x</a><b>@</b>", "<parameter=b>\n@\n</parameter>"),
}

// readHarmed reports whether a harmed value was read with its schema. It fails if the
// result, with the schema or without, is another value or depends on the pieces.
func readHarmed(t *testing.T, seed uint64, name string) bool {
	t.Helper()
	v, h := &vandal{Rand: rand.New(rand.NewPCG(seed, 0))}, harms[name]
	valid, doc := v.shop(), shopSchema
	if v.IntN(3) == 0 {
		valid, doc = "["+valid+", "+v.shop()+"]", shopsSchema
	}
	text, read := []byte(h.apply(v, valid)), false
	for _, doc := range []json.RawMessage{nil, json.RawMessage(doc)} {
		got := parsed(bytes.NewReader(text), doc)
		if inPieces := parsed(cutReader(text, v.Uint64()), doc); !bytes.Equal(got, inPieces) {
			t.Errorf("%s, seed %d: %s\ngives %s, but in pieces %s", name, seed, text, got, inPieces)
		}
		if read = got != nil; read && (doc != nil || !h.guided) && (h.least < 0 || !reflect.DeepEqual(exactValue(t, got), exactValue(t, []byte(valid)))) {
			t.Errorf("%s, seed %d, schema %v: %s\n got %s\nwant %s", name, seed, doc != nil, text, got, valid)
		}
	}
	return read
}

// parsed returns the value that [stream.Parse] ends with, or nil.
func parsed(text io.Reader, doc json.RawMessage) []byte {
	for event, err := range stream.Parse(text, doc, stream.Options{}) {
		if err == nil && event.Kind == stream.Done {
			return event.Value
		}
	}
	return nil
}

// A harmed value is read as that value or refused, and most are read.
func TestReadingHarmed(t *testing.T) {
	const values = 100
	for name, h := range harms {
		read := 0
		for seed := range uint64(values) {
			if readHarmed(t, seed, name) {
				read++
			}
		}
		if t.Logf("%s: %d of %d read", name, read, values); float64(read) < h.least*values {
			t.Errorf("%s: only %d of %d were read", name, read, values)
		}
	}
}

func FuzzReadingHarmed(f *testing.F) {
	names := slices.Sorted(maps.Keys(harms))
	for i := range names {
		f.Add(uint64(1000+i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, seed uint64, which uint8) { readHarmed(t, seed, names[int(which)%len(names)]) })
}

// A careful parser changes or refuses valid JSON only for LaTeX or a repeated key, and says so.
func FuzzReadingValidJSON(f *testing.F) {
	command := regexp.MustCompile(`\\[bf][a-z]`)
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		if !json.Valid(text) {
			return
		}
		p := partialjson.Parser{Careful: true, Guide: guides[cuts%uint64(len(guides))], MaxDepth: len(text)}
		err := drive(&p, text, cuts, func(bool) {})
		kinds := fmt.Sprint(p.Fixes())
		switch same := err == nil && reflect.DeepEqual(exactValue(t, p.Snapshot()), exactValue(t, text)); {
		case command.Match(text) && (err != nil || strings.Contains(kinds, "latex")):
		case repeatsKey(t, text) && (err != nil || same && strings.Contains(kinds, "repeated_key")):
		case !same || p.FixCount() > 0 || repeatsKey(t, text):
			t.Fatalf("%q read as %s, %v, with the fixes %s", text, p.Snapshot(), err, kinds)
		}
	})
}
