package batch

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// describe gives "line:value" or "line!error" for each row.
func describe(t *testing.T, r io.Reader) string { return describeRows(t, Read(r)) }

func describeRows(t *testing.T, inputs iter.Seq[Input]) string {
	var rows []string
	for in := range inputs {
		if in.Row != len(rows)+1 {
			t.Errorf("row %d is numbered %d", len(rows)+1, in.Row)
		}
		if in.Err != nil {
			rows = append(rows, fmt.Sprintf("%d!%v", in.Line, in.Err))
		} else {
			rows = append(rows, fmt.Sprintf("%d:%s", in.Line, ordered.Trusted(in.Value).JSON()))
		}
	}
	return strings.Join(rows, " | ")
}

func TestRead(t *testing.T) {
	const rest = "; the rest of the file was not read"
	long := strings.Repeat("长", 100_000)
	for name, c := range map[string]struct{ text, want string }{
		"empty":       {"", ""},
		"blank":       {" \n\n", ""},
		"lines":       {"{\"a\":1}\n{\"a\":\"汉\"}", `1:{"a":1} | 2:{"a":"汉"}`},
		"blank lines": {"\n{\"a\":1}\n \t\n  {\"a\":2} \n\n", `2:{"a":1} | 4:{"a":2}`},
		"CR":          {"{}\r\r{\r  \"a\": 1\r}\r{}", `1:{} | 3:{"a":1} | 6:{}`},
		"long line":   {`{"a":"` + long + "\"}\n{}", `1:{"a":"` + long + `"} | 2:{}`},
		"every digit": {`{"a":12345678901234567890.10}`, `1:{"a":12345678901234567890.10}`},
		"bad line":    {"{}\n{\"a\" 1}\n{}", `1:{} | 2!not JSON: invalid character '1' after object key | 3:{}`},
		"bad first":   {"a,b\nc,d\n{}", `1!not JSON: invalid character 'a' looking for beginning of value | 2!not JSON: invalid character 'c' looking for beginning of value | 3:{}`},
		"strings":     {"\"a\"\n\"b\"", `1:"a" | 2:"b"`},
		"cut line":    {"{\"a\":\n{}", `1!not JSON: unexpected end of JSON input | 2:{}`},
		"lone brace":  {"{\n{}", `1!not JSON: unexpected end of JSON input | 2:{}`},
		"jq":          {"{\n  \"a\": {\n    \"b\": 1\n  }\n}\n{\n  \"a\": 2\n}\n", `1:{"a":{"b":1}} | 6:{"a":2}`},

		"array":          {`[{"a":1},{"a":2}]`, `1:{"a":1} | 1:{"a":2}`},
		"empty array":    {"[\n]\n", ""},
		"indented array": {"\n[\n  {\n    \"a\": 1\n  },\n\n  {\n    \"a\": \"" + long + "\"\n  }\n]\n", `3:{"a":1} | 7:{"a":"` + long + `"}`},
		"bad element":    {"[\n{},\n{a},\n{}]", "2:{} | 3!invalid character 'a' looking for beginning of object key string" + rest},
		"missing comma":  {"[\n{}\n{}]", "2:{} | 3!expected comma after array element" + rest},
		"cut array":      {"[\n{},\n{\"a\":", "2:{} | 3!the array is not closed" + rest},
		"unclosed array": {"[{}", "1:{} | 1!the array is not closed" + rest},
		"after array":    {"[{}]\n{}\n", "1:{} | 2!more text follows the array" + rest},
	} {
		t.Run(name, func(t *testing.T) {
			windows := strings.ReplaceAll(c.text, "\n", "\r\n")
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
			for form, r := range map[string]io.Reader{
				"clean":        strings.NewReader(c.text),
				"bytewise":     iotest.OneByteReader(strings.NewReader(c.text)),
				"BOM and CRLF": strings.NewReader("\uFEFF" + windows),
				"UTF-16":       strings.NewReader(wide),
			} {
				if got := describe(t, r); got != c.want {
					t.Errorf("%s:\n got %.200s\nwant %.200s", form, got, c.want)
				}
			}
		})
	}
}

func TestReadError(t *testing.T) {
	for _, text := range []string{"{}\n", "{}\n{\"a\":", "[{},\n"} {
		got := describe(t, io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("disk"))))
		if want := "1:{} | 2!disk; the rest of the file was not read"; got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestReadTooLong(t *testing.T) {
	row := `{"a":"` + strings.Repeat("x", maxRow+5000) + `"}`
	if got := describe(t, strings.NewReader(row+"\n{}")); got != "1!the row is longer than 32 MiB | 2:{}" {
		t.Errorf("lines: %.200s", got)
	}
	if got := describe(t, strings.NewReader("["+row+"]")); !strings.HasPrefix(got, "1!the row is longer than 32 MiB;") {
		t.Errorf("array: %.200s", got)
	}
}

func TestReadStreams(t *testing.T) {
	for _, start := range []string{"{}\n", "[{},"} {
		r := strings.NewReader(start + strings.Repeat(" ", 1<<20))
		for range Read(r) {
			break
		}
		if r.Len() < 1<<19 {
			t.Errorf("%q: read far beyond the first row", start)
		}
	}
}

func TestReadRefusesLatin1(t *testing.T) {
	got := describe(t, strings.NewReader("{}\n{\"a\":\"caf\xe9\"}\n{}"))
	if !strings.HasPrefix(got, "1:{} | 2!the text is not UTF-8") || !strings.HasSuffix(got, ErrUnread.Error()) {
		t.Errorf("got %s", got)
	}
}

func TestRowsThatAreArraysAndFilesJoinedWithTheirMarks(t *testing.T) {
	if got := describe(t, strings.NewReader("[\"a\",1]\n\uFEFF[\"b\",2]\n[3]\n")); got != describe(t, strings.NewReader("[\"a\",1]\n[\"b\",2]\n[3]\n")) || !strings.Contains(got, `2:["b",2]`) {
		t.Errorf("got %s", got)
	}
}
