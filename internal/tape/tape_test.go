package tape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/internal/tape"
)

func TestWalker(t *testing.T) {
	text := []byte(`{"a\"/":[1,"x\"y",{}],"~":"z`)
	var w tape.Walker
	var got []string
	for _, size := range []int{1, 13, len(text)} { // the tape grows, once inside a string
		for token := w.Next(text[:size]); token != tape.None; token = w.Next(text[:size]) {
			got = append(got, fmt.Sprintf("%c:%s", "OASVTE"[token], text[w.From:w.Pos]))
		}
	}
	if want := `O:{ A:[ V:1 S:" T:x T:\"y E:" O:{ E:} E:] S:" T:z`; strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	open, _ := w.Open(text)
	if closers := w.Closers(); open != "/~0" || string(w.Key(text)) != "~" || string(closers) != `"}` {
		t.Errorf("open %s, key %s, closers %s", open, w.Key(text), closers)
	}
	for i, kept := range []int{len(text), len(text) - 1, len(text) - 2} {
		if rewind := w.Keep(kept); rewind != []tape.Rewind{tape.Stayed, tape.ToString, tape.ToStart}[i] {
			t.Errorf("keeping %d bytes gave rewind %d", kept, rewind)
		}
	}
}

func changes(d *tape.Doc, mode tape.Strings) string {
	var all []string
	d.Changes(mode, func(c tape.Change) {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Op, c.Path, c.Value)))
	})
	return strings.Join(all, "; ")
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		before, after string
		mode          tape.Strings
		want          string
	}{
		{``, `{"a":["x`, tape.AppendStrings, `add  {"a":["x"]}`},
		{`{"a":["x`, `{"a":["xy",1],"b/":{`, tape.AppendStrings, `append /a/0 "y"; add /a/1 1; add /b~1 {}`},
		{`["x`, `["xy`, tape.ReplaceStrings, `replace /0 "xy"`},
		{`["x`, `["x"]`, tape.AppendStrings, ``},
		{`[1`, `[12]`, tape.AppendStrings, `replace /0 12`},
		{`{"a":[1,2,3],"b":1,"c":"x`, `{"c":"xy","a":[0]}`, tape.AppendStrings, `remove /b; append /c "y"; remove /a/2; remove /a/1; replace /a/0 0`},
		{`[1]`, `{}`, tape.AppendStrings, `replace  {}`},
	} {
		var d tape.Doc
		d.Set([]byte(c.before))
		changes(&d, c.mode)
		d.Set([]byte(c.after))
		if got := changes(&d, c.mode); got != c.want {
			t.Errorf("%s to %s\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func TestRewinds(t *testing.T) {
	var d tape.Doc
	d.Edit(0, []byte(`{"a\"":"x\t`))
	changes(&d, tape.AppendStrings)
	d.Edit(len(`{"a\"":"`), []byte(`x\\t`))
	if got := changes(&d, tape.AppendStrings); got != `replace /a\" "x\\t"` || string(d.AppendOpen(nil)) != `"/a\""` {
		t.Errorf("a string read again gave %s, open %s", got, d.AppendOpen(nil))
	}
	d.Restart()
	d.Edit(0, []byte(`{"b":1}`))
	if got := changes(&d, tape.AppendStrings); got != `replace  {"b":1}` || string(d.AppendOpen(nil)) != `null` {
		t.Errorf("a restart gave %s, open %s", got, d.AppendOpen(nil))
	}
}

func TestChangeAppend(t *testing.T) {
	got := tape.Change{Op: "remove", Path: []byte("/a")}.Append(tape.Change{Op: "add", Value: []byte("1")}.Append(nil))
	if string(got) != `{"op":"add","path":"","value":1}{"op":"remove","path":"/a"}` {
		t.Errorf("%s", got)
	}
}

func TestExtends(t *testing.T) {
	for after, want := range map[string]bool{
		`{"a":["x"]}`: true, `{"b":1,"a":["xy",2]}`: true,
		`{"a":["y"]}`: false, `{"a":[]}`: false, `{}`: false, `[]`: false,
	} {
		if tape.Extends([]byte(`{"a":["x"]}`), []byte(after)) != want {
			t.Errorf("%s: want %v", after, want)
		}
	}
}
