package fuzz

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/streamproxy/streamproxy/partialjson"
)

// tunedParser takes its settings from the high bits of cuts. The seeds get the defaults.
func tunedParser(cuts uint64) *partialjson.Parser {
	p := new(partialjson.Parser)
	if cuts>>63 == 0 {
		p.Root, p.Strict = partialjson.Root(cuts>>8%3), cuts>>10%8 == 7
		p.MaxDepth, p.MaxBytes = int(cuts>>13%4*2), int(cuts>>15%4*40)
		p.Careful, p.Guide = cuts>>17%2 == 1, guides[cuts>>18%uint64(len(guides))]
	}
	return p
}

// Valid JSON is read exactly, with no fix and no reset, and strict mode takes nothing else.
func FuzzParserValidJSON(f *testing.F) {
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		valid := json.Valid(text)
		for _, p := range []*partialjson.Parser{{}, {Strict: true}, {Root: partialjson.ObjectRoot}, {Root: partialjson.ArrayRoot, Strict: true}, {Guide: guides[cuts%uint64(len(guides))]}} {
			err := drive(p, text, cuts, func(bool) {})
			switch clean := err == nil && p.FixCount() == 0; {
			case errors.Is(err, partialjson.ErrLimit):
			case clean != valid, p.Strict && err == nil && !valid:
				t.Fatalf("%q, strict %v: json.Valid is %v, but got %v and fixes %v", text, p.Strict, valid, err, p.Fixes())
			case valid && (p.Resets() > 0 || !reflect.DeepEqual(exactValue(t, p.Snapshot()), exactValue(t, text))):
				t.Fatalf("%q read as %s after %d resets", text, p.Snapshot(), p.Resets())
			}
		}
	})
}

// No strict prefix of a valid object or array is taken for a result.
func FuzzParserPrefixes(f *testing.F) {
	fuzzTexts(f, func(t *testing.T, text []byte, _ uint64) {
		text = bytes.TrimSpace(text)
		if !json.Valid(text) || text[0] != '{' && text[0] != '[' {
			return
		}
		for n := 1; n < len(text); n++ {
			if value, err := partialjson.Repair(text[:n]); !errors.Is(err, partialjson.ErrTruncated) && !errors.Is(err, partialjson.ErrLimit) {
				t.Fatalf("%q gave %s, %v", text[:n], value, err)
			}
		}
	})
}

// Whatever the bytes, the parser ends, each snapshot is valid, Stable and Open tell
// the truth, and the value only grows.
func FuzzParserSnapshots(f *testing.F) {
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		defer time.AfterFunc(time.Minute, func() { panic(fmt.Sprintf("%q hangs", text)) }).Stop()
		p := tunedParser(cuts)
		var last, lastSnapshot []byte
		resets, lastOpen, reread := 0, "", map[string]bool{}
		err := drive(p, text, cuts, func(closed bool) {
			snapshot := bytes.Clone(p.Snapshot())
			stable, kept := p.Stable()
			if snapshot == nil && len(last) == 0 && len(stable) == 0 {
				return
			}
			if !json.Valid(snapshot) || !utf8.Valid(snapshot) || !bytes.HasPrefix(snapshot, stable) {
				t.Fatalf("%q: snapshot %q, stable %q", text, snapshot, stable)
			}
			if kept > min(len(last), len(stable)) || !bytes.Equal(last[:kept], stable[:kept]) {
				t.Fatalf("%q: %q does not keep %d bytes of %q", text, stable, kept, last)
			}
			open, isOpen := p.Open()
			if want, ok := openPointer(stable, snapshot); open != want || isOpen != ok {
				t.Fatalf("%q: in %s, open is %q, %v; want %q, %v", text, stable, open, isOpen, want, ok)
			}
			switch {
			case p.Resets() > resets:
				clear(reread)
			case kept == len(last) && (kept == 0 || kept == len(stable) || len(lastSnapshot) > kept):
			case closed && !repeatsKey(t, snapshot) && len(stable) == len(snapshot) && kept == 0: // a repeated key may have gone
			case bytes.HasPrefix(lastSnapshot[len(last):], []byte(`"`)) && bytes.HasSuffix(last[:kept], []byte(`"`)) && !reread[lastOpen]:
				reread[lastOpen] = !repeatsKey(t, snapshot)
			default:
				t.Fatalf("%q: %s became %s with no reset", text, lastSnapshot, snapshot)
			}
			last, lastSnapshot, lastOpen, resets = bytes.Clone(stable), snapshot, open, p.Resets()
		})
		if _, open := p.Open(); err == nil && (open || repeatsKey(t, p.Snapshot())) {
			t.Fatalf("%q ended as %s, open %v", text, p.Snapshot(), open)
		}
		var syntax *partialjson.SyntaxError
		if errors.As(err, &syntax) {
			before := text[:syntax.Offset]
			if line := before[1+bytes.LastIndexByte(before, '\n'):]; utf8.Valid(line) && syntax.Character != 1+utf8.RuneCount(line) {
				t.Fatalf("character %d after %q", syntax.Character, line)
			}
			if syntax.Line != 1+bytes.Count(before, []byte("\n")) || syntax.Column != len(before)-bytes.LastIndexByte(before, '\n') {
				t.Fatalf("%q: %+v is not at its offset", text, *syntax)
			}
		}
	})
}

// Nothing depends on where the pieces split, on who looks in between, or on what
// the parser read before its Reset.
func FuzzParserSplits(f *testing.F) {
	state := func(p *partialjson.Parser) string {
		return fmt.Sprintf("%s, %d resets, %d fixes %+v", p.Snapshot(), p.Resets(), p.FixCount(), p.Fixes())
	}
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		whole, split := tunedParser(cuts), tunedParser(cuts)
		_, writeErr := whole.Write(text)
		want := []any{state(whole), writeErr, whole.Close()}
		want = append(want, state(whole))

		_, _ = split.Write(text[len(text)/3 : len(text)*3/4])
		split.Patches()
		split.Snapshot()
		split.Reset()
		_, writeErr = split.Write(nil)
		for piece := range cutUp(text, cuts) {
			_, writeErr = split.Write(piece)
			split.Snapshot()
		}
		got := []any{state(split), writeErr, split.Close()}
		if got = append(got, state(split)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\nsplit: %q\nwhole: %q", text, got, want)
		}
	})
}

// The patches, applied in order to nothing, give the snapshot.
func FuzzParserPatches(f *testing.F) {
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		p, calls := tunedParser(cuts), 0
		root := map[string]any{}
		_ = drive(p, text, cuts, func(closed bool) {
			if calls++; cuts>>63 == 0 && calls%3 == 0 {
				p.Open() // moves the copy on without taking its patches
				if !closed {
					return
				}
			}
			for _, patch := range p.Patches() {
				var value any
				if patch.Op != "remove" {
					value = exactValue(t, patch.Value)
				}
				if _, err := applyPatch(root, patch.Op, strings.Split(patch.Path, "/"), value); err != nil {
					t.Fatalf("%q: %s %q: %v", text, patch.Op, patch.Path, err)
				}
			}
			if snapshot := p.Snapshot(); snapshot != nil && !reflect.DeepEqual(root, map[string]any{"": exactValue(t, snapshot)}) {
				t.Fatalf("%q: patched to %v, but the snapshot is %s", text, root, snapshot)
			}
		})
	})
}

type decoded struct {
	A, Name  *decoded
	B, Items []decoded
	C        map[string]decoded
	D        [2]int8
	E        map[int][]string
	F        float32
	G        []byte
	H        json.RawMessage
	I        int `json:",string"`
	J        json.Number
	K, Text  string
	OK       bool
	*Embedded
}

type Embedded struct {
	N    *uint
	T    time.Time
	X, K any
}

// A Decoder ends with the value and error of json.Unmarshal.
func FuzzParserDecoder(f *testing.F) {
	f.Add([]byte(`{"a":{"k":"x"},"b":[{"ok":true}],"c":{"k":{"d":[1,2,3]}},"e":{"1":["s"]},"f":1.5,"g":"aGk=","h":[1],`+
		`"i":"3","j":1,"n":1,"t":"2020-01-02T03:04:05Z","x":{"y":[null]},"A":{"text":"z"}}`), ^uint64(0))
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		decodesAsUnmarshal[decoded](t, text, cuts, false)
		decodesAsUnmarshal[[]decoded](t, text, cuts, false)
		decodesAsUnmarshal[map[string][]string](t, text, cuts, true)
		decodesAsUnmarshal[any](t, text, cuts, true)
	})
}

func decodesAsUnmarshal[T any](t *testing.T, text []byte, cuts uint64, always bool) {
	var d partialjson.Decoder[T]
	whole := drive(&d.Parser, text, cuts, func(bool) {
		var want T
		if got := d.Value(); always && json.Unmarshal(d.Snapshot(), &want) == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: %s decoded as %#v", text, d.Snapshot(), got)
		}
	}) == nil
	var want T
	wantErr := json.Unmarshal(d.Snapshot(), &want)
	if err := d.Close(); whole && (!reflect.DeepEqual(err, wantErr) || !reflect.DeepEqual(d.Value(), want)) {
		t.Fatalf("%q\n got %+v, %v\nwant %+v, %v", text, d.Value(), err, want, wantErr)
	}
}

// Elements gives those of the final value or fails, and fails on valid JSON only if a key repeats.
func FuzzParserElements(f *testing.F) {
	fuzzTexts(f, func(t *testing.T, text []byte, cuts uint64) {
		value, repairErr := partialjson.Repair(text)
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		arrays := map[string]json.RawMessage{"": value, "/a": nil}
		for key, member := range object {
			arrays["/"+toPointerToken.Replace(key)] = member
		}
		for pointer, array := range arrays {
			var got, want []json.RawMessage
			var failure error
			for element, err := range partialjson.Elements[json.RawMessage](new(partialjson.Parser), cutReader(text, cuts), pointer) {
				got, failure = append(got, element), err
			}
			good := repairErr == nil && json.Unmarshal(array, &want) == nil
			switch {
			case errors.Is(failure, partialjson.ErrRetracted) && (!json.Valid(text) || repeatsKey(t, text)):
			case good != (failure == nil), good && !slices.EqualFunc(got, want, slices.Equal):
				t.Fatalf("%q at %q: got %s, %v; want %s, %v", text, pointer, got, failure, want, repairErr)
			}
		}
	})
}
