package dropin

import (
	"bytes"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/internal/relay"
)

// A firstSlot finds, in each partial, the answer or else the first call's arguments.
type firstSlot struct {
	inParts bool // the partials are lists of [stream.Part]

	kind  relay.Kind // None until it has been found
	start int        // where it begins, or how far it has been looked for
}

// These cannot occur in a part's strings, where quotes are escaped.
var slotKeys = map[relay.Kind][]byte{relay.Text: []byte(`"type":"json","value":`), relay.Call: []byte(`,"arguments":`)}

const longestKey = len(`"type":"json","value":`)

// settled returns what is certain of it, and how much of that the last partial had.
func (f *firstSlot) settled(e *stream.Event) (kind relay.Kind, text []byte, kept int) {
	settled := e.Value[:e.Settled]
	if !f.inParts {
		return relay.Text, settled, e.Kept
	}
	if e.Kept < f.start || e.Settled < f.start {
		f.kind, f.start = relay.None, 0
	}
	if f.kind == relay.None {
		from, at := max(f.start-longestKey, 0), len(settled)
		f.start = len(settled)
		for kind, key := range slotKeys {
			if i := bytes.Index(settled[from:], key); i >= 0 && from+i < at {
				f.kind, f.start, at = kind, from+i+len(key), from+i
			}
		}
	}
	return f.kind, settled[f.start:], max(e.Kept-f.start, 0)
}
