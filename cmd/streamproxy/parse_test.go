package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	schema := write(t, "s.json", "\ufeff"+`{"type":"object","properties":{"age":{"type":"integer"},"email":{"format":"email"}}}`)
	yaml := write(t, "s.yml", "required: [no]\r\n")
	for name, c := range map[string]struct {
		stdin          string
		args           []string
		stdout, stderr string // a failure has no stdout
	}{
		"valid":                {"{\"z\": 1.50, \"a\": \"<é>\"}\r\n", nil, `{"z":1.50,"a":"<é>"}`, ""},
		"file":                 {"", []string{write(t, "a.txt", "[1]")}, `[1]`, ""},
		"BOM":                  {"\ufeff[1]", []string{"-"}, `[1]`, ""},
		"UTF-16":               {"\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00", nil, `["é"]`, ""},
		"mended":               {`{"a": ['b']}`, nil, `{"a":["b"]}`, `fixed quotes at "/a/0" (byte 7)`},
		"coerced":              {`{"age":"36"}`, []string{"--schema", schema}, `{"age":36}`, `fixed coerced at "/age"`},
		"not coerced":          {`{"age":"36"}`, []string{"--schema", schema, "--no-coerce"}, "", `invalid at "/age"`},
		"every error":          {`{"age":"x","email":"y"}`, []string{"--schema", schema}, "", `invalid at "/email"`},
		"YAML schema":          {`{}`, []string{"--schema", yaml}, "", `invalid at "/no"`},
		"bad schema":           {`{}`, []string{"--schema", write(t, "s.json", "{\n]")}, "", `s.json:2:`},
		"cut off":              {`{"a": [1, 2`, nil, "", "truncated"},
		"column in characters": {"\"é\"\n{größe: \"日本😀\", \"a\": 1 : 2}", nil, "", "line 2, column 23"},
		"malformed":            {"{\n\"a\": 1 : 2}", nil, "", "line 2, column"},
		"empty":                {"", nil, "", "no_json"},
		"Latin-1":              {"[\"caf\xe9\"]", nil, "", "not UTF-8"},
		"BOM + Latin-1":        {"\ufeff[\"caf\xe9\"]", nil, "", "not UTF-8"},
		"too long":             {`["long"]`, []string{"--max-answer", "5"}, "", "too_large"},
		"too deep":             {`[[[1]]]`, []string{"--max-depth", "2"}, "", "too_large"},
		"no file":              {"", []string{"none.txt"}, "", "none.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, status := run(t, c.stdin, append([]string{"parse"}, c.args...)...)
			want, wantStatus := c.stdout+"\n", 0
			if c.stdout == "" {
				want, wantStatus = "", 1
			}
			if stdout != want || status != wantStatus || c.stderr == "" && stderr != "" {
				t.Errorf("status %d, output %q, errors %q", status, stdout, stderr)
			}
			mustHold(t, stderr, c.stderr)
		})
	}
}

func TestParseLargeText(t *testing.T) {
	text := "[" + strings.Repeat(`{"id":1234567,"name":"a name of some length"},`, 230_000) + "0]"
	if stdout, stderr, status := run(t, text, "parse"); status != 0 || stdout != text+"\n" {
		t.Errorf("status %d, %d bytes of %d, errors %q", status, len(stdout), len(text), stderr)
	}
}

func TestParsePartialsComeAsTheTextDoes(t *testing.T) {
	cmd := command(t, "parse", "--partials")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	expect := func(want string) {
		if lines.Scan(); lines.Text() != want {
			t.Errorf("got %q, want %q", lines.Text(), want)
		}
	}
	_, _ = io.WriteString(in, `{"a": "he`)
	expect(`{"a":"he"}`)
	_, _ = io.WriteString(in, `llo"}`)
	expect(`{"a":"hello"}`)
	in.Close()
	expect(`{"a":"hello"}`)
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
