package partialjson_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamproxy/streamproxy/partialjson"
)

func bytewise(text string) io.Reader { return iotest.OneByteReader(strings.NewReader(text)) }

// transcript lists all that a loop is given.
func transcript[T ~[]byte](seq iter.Seq2[T, error]) string {
	var all []string
	for v, err := range seq {
		if err != nil {
			v = T("! " + strings.TrimPrefix(err.Error(), "partialjson: "))
		}
		all = append(all, string(v))
	}
	return strings.Join(all, " ")
}

func TestSnapshots(t *testing.T) {
	broken := func(err error) io.Reader { return io.MultiReader(bytewise(`[1,`), iotest.ErrReader(err)) }
	for want, r := range map[string]io.Reader{
		`[] [1] [1,""] [1,"a"] [1,"a"]`:           bytewise(`[1, "a"] Done.`),
		`12`:                                      bytewise(`12`),
		`{"a":1,"a":2} {"a":2}`:                   iotest.DataErrReader(strings.NewReader(`{"a":1,"a":2}`)),
		`[] [1] ! the text was cut off`:           bytewise(`[1,`),
		`! the text holds no JSON`:                bytewise(`Sorry.`),
		`[] [1] ! unexpected EOF`:                 broken(io.ErrUnexpectedEOF),
		`[] [1] ! the connection ended with: EOF`: broken(fmt.Errorf("the connection ended with: %w", io.EOF)),
	} {
		if got := transcript(new(partialjson.Parser).Snapshots(r)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestElements(t *testing.T) {
	const retracted = "! the text took back an element"
	for _, c := range []struct{ text, pointer, want string }{
		{`[1, "a", {"b": [2]}, []]`, "", `1 "a" {"b":[2]} []`},
		{`{"x": [0], "a/b": [[9], {"": [1, 2]}], "y": [3]}`, "/a~1b/1/", `1 2`},
		{`{"a": null}`, "/a", ``},
		{`[{"k": 1, "k": 2}, 3]`, "", `{"k":2} 3`},
		{`[{"x": 1}], {"x": 2}]`, "", `{"x":1} {"x":2}`},
		{`["a"]</think>["a", "b"]`, "", `"a" "b"`},
		{`["a"]</think>["b"]`, "", `"a" ` + retracted},
		{`["a", "b"]</think>["a"]`, "", `"a" "b" ` + retracted},
		{`{"a": [1], "a": [2]}`, "/a", `1 ` + retracted},
		{`{"a": [1], "a": 5}`, "/a", `1 ` + retracted},
		{`[1, 2, 3`, "", `1 2 ! the text was cut off`},
		{`{"a": {"b": 1}}`, "/a", `! the value has no array at "/a"`},
		{`{"a": [1]}`, "a", `! the pointer "a" does not start with /`},
	} {
		if got := transcript(partialjson.Elements[json.RawMessage](new(partialjson.Parser), bytewise(c.text), c.pointer)); got != c.want {
			t.Errorf("%s at %q\n got %s\nwant %s", c.text, c.pointer, got, c.want)
		}
	}
}

func TestIteratorsStop(t *testing.T) {
	r := strings.NewReader(`[1, 2, 3, "x"]`)
	for _, err := range partialjson.Elements[int](new(partialjson.Parser), iotest.OneByteReader(r), "") {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if r.Len() != len(` 2, 3, "x"]`) {
		t.Errorf("%d bytes are unread", r.Len())
	}
	for _, err := range new(partialjson.Decoder[[]int]).Partials(bytewise(`[1, 2`)) {
		if err != nil {
			t.Fatal(err)
		}
		break // and yielding again would panic
	}
}

func TestMisfitsEndTheLoop(t *testing.T) {
	var misfit *json.UnmarshalTypeError
	var last error
	for _, last = range partialjson.Elements[int](new(partialjson.Parser), bytewise(`[1, "x", 3]`), "") {
	}
	if !errors.As(last, &misfit) {
		t.Errorf("Elements ended with %v", last)
	}
	for _, last = range new(partialjson.Decoder[[]int]).Partials(bytewise(`[1, "x", 3]`)) {
	}
	if !errors.As(last, &misfit) {
		t.Errorf("Partials ended with %v", last)
	}
}

func TestDecoderResetLeavesTheLastValue(t *testing.T) {
	var d partialjson.Decoder[map[string][]string]
	var values []map[string][]string
	for _, text := range []string{`{"a": ["one"]}`, `{"a": ["two"]}`, `Sorry.`} {
		d.Reset()
		_, _ = d.WriteString(text)
		_ = d.Close()
		values = append(values, d.Value())
	}
	if got := fmt.Sprint(values); got != "[map[a:[one]] map[a:[two]] map[]]" {
		t.Error(got)
	}
}
