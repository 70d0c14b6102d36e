package ordered_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

func value(text string) *ordered.Value { return ordered.Trusted([]byte(text)) }

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		` {"b": 1.50, "a": [true, null, {}], "b": 1e400} `: `{"b":1e400,"a":[true,null,{}]}`,
		`"\u00e9\/\u0001\n<\ud800"`:                        "\"é/\\u0001\\n<\uFFFD\"",
		"\"\xff\"":                                         "\"\uFFFD\"",
		`-0`:                                               `-0`,
	} {
		if v, err := ordered.Parse([]byte(text)); err != nil || string(v.Clone().JSON()) != want {
			t.Errorf("%s gave %+v, %v", text, v, err)
		}
	}
	for _, text := range []string{``, `{"a"}`, `1 2`} {
		if _, err := ordered.Parse([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestStringsRoundTrip(t *testing.T) {
	for r := range rune(0x300) {
		s := "a" + string(r) + `\`
		quoted := ordered.AppendQuote(nil, s)
		var decoded string
		err := json.Unmarshal(quoted, &decoded)
		end := ordered.StringEnd(quoted, 1)
		if err != nil || decoded != s || string(ordered.AppendUnescaped(nil, quoted[1:end])) != s {
			t.Errorf("%q became %s", s, quoted)
		}
	}
}

func TestMembers(t *testing.T) {
	for _, size := range []int{4, 17, 40} { // searched, and indexed
		v := value(`{}`)
		for i := range size {
			v.Set(strconv.Itoa(i), ordered.Str(strconv.Itoa(i)))
		}
		v.Delete("1")
		v.Delete("absent")
		v.Set("2", ordered.Str("two"))
		got := fmt.Sprintf("%d %v %s %s %v", size-len(v.Keys), v.Keys[:3], v.Get("2").Text, v.Get("3").Text, v.Get("1").Get("x"))
		if got != "1 [0 2 3] two 3 <nil>" {
			t.Errorf("with %d members: %s", size, got)
		}
	}
}

func TestManyChangesKeepOrder(t *testing.T) {
	v, random := value(`{}`), rand.New(rand.NewPCG(1, 2))
	var want []string
	for step := range 6000 {
		key := strconv.Itoa(random.IntN(60))
		i := slices.Index(want, key)
		if got := v.Get(key); (got != nil) != (i >= 0) || got != nil && got.Text != key {
			t.Fatalf("step %d: %s is %v", step, key, got)
		}
		if emptying := step/500%3 == 2; emptying || random.IntN(3) == 0 {
			v.Delete(key)
			want = slices.DeleteFunc(want, func(k string) bool { return k == key })
		} else if v.Set(key, ordered.Str(key)); i < 0 {
			want = append(want, key)
		}
		if v = v.Copy(); !slices.Equal(v.Keys, want) {
			t.Fatalf("step %d: got %v, want %v", step, v.Keys, want)
		}
	}
}

func TestDeleteRebuildsNothing(t *testing.T) {
	v := value(`{}`)
	for i := range 1000 {
		v.Set(strconv.Itoa(i), nil)
	}
	if n := testing.AllocsPerRun(100, func() { v.Delete(v.Keys[len(v.Keys)/2]) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDelete(b *testing.B) {
	full := value(`{}`)
	for i := range 6000 {
		full.Set(strconv.Itoa(i), nil)
	}
	for b.Loop() {
		v := full.Copy()
		for _, key := range full.Keys {
			v.Delete(key)
		}
	}
}

func TestEqual(t *testing.T) {
	for other, want := range map[string]bool{
		`{"b":[1,2],"a":"1"}`: true,
		`{"a":1,"b":[1,2]}`:   false, `{"a":"1","b":[2,1]}`: false, `{"a":"1","c":[1,2]}`: false, `{"a":"1","b":[1.0,2]}`: false,
	} {
		if value(`{"a":"1","b":[1,2]}`).Equal(value(other)) != want {
			t.Errorf("%s: want %v", other, want)
		}
	}
}

func TestPointers(t *testing.T) {
	if pointer := ordered.Join(ordered.Join("", "~1/"), ""); pointer != "/~01~1/" || !slices.Equal(ordered.Split(pointer), []string{"~1/", ""}) {
		t.Errorf("%s splits into %q", pointer, ordered.Split(pointer))
	}
	v := value(`{"a/b":[0,{"":true}]}`)
	for pointer, found := range map[string]bool{
		"": true, "/a~1b/1/": true,
		"/a~1b/2": false, "/a~1b/01": false, "/a~1b/-": false, "/a~1b/0/x": false, "/x/y": false,
	} {
		if got := v.At(ordered.Split(pointer)...); (got != nil) != found {
			t.Errorf("%q leads to %v", pointer, got)
		}
	}
}

// Strings are read and written eight bytes at a time, so each kind of byte is tried at every place.
func TestLongStringsAgreeWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "word ", "a longer run", "\x7f", "é", "語", "😀", "\uFFFD", "\xff", "\xe8\xaa", `\n`, `\"`, `\\`, `\/`, `\u0000`, `\u00e9`, `\ud83d`, `\\u`}
	for range 5000 {
		text := `"`
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		text += `"`
		var want, again string
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		for _, padding := range []string{"", strings.Repeat(" ", 5000)} { // the strings of a short text share its memory
			if got := value(text + padding).Text; got != want {
				t.Fatalf("read %q as %q, want %q", text, got, want)
			}
		}
		quoted := ordered.AppendQuote(nil, text)
		if err := json.Unmarshal(quoted, &again); err != nil || again != string([]rune(text)) || !utf8.Valid(quoted) {
			t.Fatalf("wrote %q as %q: %v", text, quoted, err)
		}
		if fromBytes := ordered.AppendQuote(nil, []byte(want)); value(string(fromBytes)).Text != want {
			t.Fatalf("wrote %q as %q", want, fromBytes)
		}
	}
}
