package fuzz

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/streamproxy/streamproxy/partialjson"
)

// The judges in this file use only the standard library.

// shorthand lets a mutation of one byte write what would otherwise take several.
var shorthand = strings.NewReplacer(
	"\x10", "```", "\x11", "```json\n", "\x12", "<think>", "\x13", "</think>", "\x14", "[TAG]", "\x15", `"a":`, "\x16", "None", "\x17", "true",
	"\x18", "“", "\x19", "’", "\x1a", "，", "\x1b", "｝", "\x1c", `C:\`, "\x1d", `\ud83d`, "\x1e", "/*", "\x1f", "a_rather_long_name",
)

// fuzzTexts runs check on texts that start from the parser's examples. Each bit of
// cuts, in turn, says whether a piece ends after a byte.
func fuzzTexts(f *testing.F, check func(t *testing.T, text []byte, cuts uint64)) {
	files, _ := filepath.Glob("../partialjson/testdata/*.jsonl")
	files = append(files, "../stream/testdata/reading.jsonl")
	if len(files) == 1 {
		f.Fatal("the examples are missing")
	}
	for _, file := range files {
		lines, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for line := range bytes.Lines(lines) {
			var example struct {
				Input        string
				Want, Schema json.RawMessage
			}
			if err := json.Unmarshal(line, &example); err != nil {
				f.Fatal(err)
			}
			f.Add([]byte(example.Input), ^uint64(0))
			if example.Schema != nil {
				for i := range uint64(len(guides)) { // see tunedParser
					f.Add([]byte(example.Input), i<<18|1<<17|0xFF)
				}
			}
			if example.Want != nil {
				f.Add([]byte(example.Want), uint64(0x9249_1122_4489_1245))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, cuts uint64) {
		if text = []byte(shorthand.Replace(string(text))); len(text) > 2048 {
			t.Skip("the judges take quadratic time")
		}
		check(t, text, cuts)
	})
}

// cutUp yields the pieces of text, each in a buffer that is spoilt afterwards.
func cutUp(text []byte, cuts uint64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var piece []byte
		for i, c := range text {
			if piece = append(piece, c); bits.RotateLeft64(cuts, -i)&1 == 0 && i < len(text)-1 {
				continue
			}
			if !yield(piece) {
				return
			}
			clear(piece)
			piece = piece[:0]
		}
	}
}

func cutReader(text []byte, cuts uint64) io.Reader {
	var pieces []io.Reader
	for piece := range cutUp(text, cuts) {
		pieces = append(pieces, strings.NewReader(string(piece)))
	}
	return io.MultiReader(pieces...)
}

// drive writes text to p, and calls look after each piece and after Close.
func drive(p *partialjson.Parser, text []byte, cuts uint64, look func(closed bool)) error {
	for piece := range cutUp(text, cuts) {
		_, _ = p.Write(piece)
		look(false)
	}
	err := p.Close()
	look(true)
	return err
}

// exactValue is what encoding/json reads, with numbers as written.
func exactValue(t *testing.T, text []byte) (v any) {
	t.Helper()
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&v); err != nil || !json.Valid(text) {
		t.Fatalf("%q is not JSON: %v", text, err)
	}
	return v
}

// repeatsKey reports whether an object in valid JSON holds a key twice.
func repeatsKey(t *testing.T, text []byte) bool {
	tokens := func(text []byte) (n int) {
		d := json.NewDecoder(bytes.NewReader(text))
		for d.UseNumber(); ; n++ {
			if _, err := d.Token(); err != nil {
				return n
			}
		}
	}
	once, _ := json.Marshal(exactValue(t, text))
	return tokens(once) < tokens(text)
}

var (
	toPointerToken   = strings.NewReplacer("~", "~0", "/", "~1")
	fromPointerToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// openPointer returns the pointer of the innermost value that is open at the end
// of an unclosed snapshot.
func openPointer(unclosed, snapshot []byte) (pointer string, ok bool) {
	d := json.NewDecoder(bytes.NewReader(snapshot))
	d.UseNumber()
	var visit func(path string)
	visit = func(path string) {
		token, _ := d.Token()
		if opener, container := token.(json.Delim); container {
			for i := 0; d.More(); i++ {
				name := strconv.Itoa(i)
				if opener == '{' {
					key, _ := d.Token()
					name = toPointerToken.Replace(key.(string))
				}
				visit(path + "/" + name)
			}
			_, _ = d.Token()
		}
		if !ok && d.InputOffset() > int64(len(unclosed)) {
			pointer, ok = path, true
		}
	}
	visit("")
	return pointer, ok
}

// applyPatch applies RFC 6902 add, replace and remove, and append, to doc.
func applyPatch(doc any, op string, path []string, value any) (any, error) {
	if len(path) == 0 {
		if op != "append" {
			return value, nil
		}
		text, isText := doc.(string)
		if more, _ := value.(string); isText && more != "" {
			return text + more, nil
		}
		return nil, fmt.Errorf("cannot append %v to %v", value, doc)
	}
	var err error
	name, last := fromPointerToken.Replace(path[0]), len(path) == 1
	switch doc := doc.(type) {
	case map[string]any:
		switch _, exists := doc[name]; {
		case !exists && (op != "add" || !last):
			return nil, fmt.Errorf("no member %q", name)
		case last && op == "remove":
			delete(doc, name)
		default:
			doc[name], err = applyPatch(doc[name], op, path[1:], value)
		}
		return doc, err
	case []any:
		switch i, bad := strconv.Atoi(name); {
		case last && op == "add" && bad == nil && i == len(doc):
			return append(doc, value), nil
		case bad != nil || i < 0 || i >= len(doc) || last && op == "add":
			return nil, fmt.Errorf("cannot %s at index %q", op, name)
		case last && op == "remove":
			return append(doc[:i], doc[i+1:]...), nil
		default:
			doc[i], err = applyPatch(doc[i], op, path[1:], value)
			return doc, err
		}
	}
	return nil, fmt.Errorf("%v has no children", doc)
}
