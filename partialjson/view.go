package partialjson

import (
	"bytes"
	"encoding/json"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/tape"
)

// A Patch is an RFC 6902 add, replace or remove, or an append to a string.
type Patch struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// A view follows the value for Open and Patches, so that it costs nothing to
// callers of neither.
type view struct {
	tape.Doc
	resets int
}

// Stable returns the snapshot without its closers, and how many of those bytes are
// as they were at its last call. That is all that it then returned, unless there
// was a reset, the open string's backslashes turned out to be literal, or Close
// removed a repeated key. The text is compact, and escapes only quotes,
// backslashes and control characters. It is valid until the next write to p.
func (p *Parser) Stable() (text []byte, kept int) { return p.f.since(forStable) }

// Open returns the JSON Pointer of the innermost value that is still growing, if
// there is one. Nothing off that path grows any more.
func (p *Parser) Open() (pointer string, ok bool) { return p.follow().Open() }

// Patches returns what turns the value at its last call, at first nothing, into
// the snapshot. After a reset they replace the root. The result is new memory.
func (p *Parser) Patches() []Patch {
	var patches []Patch
	p.follow().Changes(tape.AppendStrings, func(c tape.Change) {
		patches = append(patches, Patch{c.Op, string(ordered.AppendUnescaped(nil, c.Path)), bytes.Clone(c.Value)})
	})
	return patches
}

func (p *Parser) follow() *tape.Doc {
	f, v := &p.f, &p.view
	if v.resets != f.chooser.resets {
		v.resets = f.chooser.resets
		v.Restart()
	}
	text, kept := f.since(forView)
	v.Edit(kept, text[kept:])
	return &v.Doc
}

// since returns the shown tape, and how many of its bytes are unchanged since reader last asked.
func (f *finder) since(reader int) (text []byte, kept int) {
	text = f.tape()
	kept, f.chooser.seen[reader] = f.chooser.seen[reader], len(text)
	return text, kept
}

func (f *finder) tape() []byte {
	if f.chooser.live {
		return f.mender.out[:f.mender.safe:f.mender.safe]
	}
	return f.chooser.saved[:f.chooser.stable:f.chooser.stable]
}
